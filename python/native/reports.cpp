#include "reports.hpp"

#include "arrays.hpp"
#include "process.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>

#include <utility>

namespace bridle::python {
namespace {

using Limits = Ledger::Limits;

constexpr std::pair<const char*, std::uint64_t Limits::*> limit_names[] = {
    {"element_work", &Limits::element_work},
    {"untrusted_worst_case", &Limits::untrusted_worst_case},
    {"untrusted_job_work", &Limits::untrusted_job_work},
    {"untrusted_job_memory", &Limits::untrusted_job_memory},
    {"untrusted_memory", &Limits::untrusted_memory},
    {"max_jobs", &Limits::max_jobs},
    {"max_untrusted_jobs", &Limits::max_untrusted_jobs},
    {"max_in_flight", &Limits::max_in_flight},
    {"max_untrusted_in_flight", &Limits::max_untrusted_in_flight}};

nb::handle error_maker;  // Kept for ever.

template <class Range, class Convert>
nb::list list_of(const Range& range, const Convert& convert) {
  nb::list list;
  for (const auto& each : range) list.append(convert(each));
  return list;
}

nb::tuple tuple_of(const Shape& shape) {
  return nb::tuple(list_of(shape, [](std::int64_t length) { return length; }));
}

nb::tuple tuple_of(const GpuInfo& gpu) {
  return nb::make_tuple(gpu.memory_total, gpu.memory_budget, gpu.memory_in_use, gpu.workgroup_size,
                        gpu.workgroup_count, gpu.shared_memory, gpu.subgroup_size, gpu.compute_queues,
                        gpu.host_access, gpu.staging_size, nb::tuple(list_of(gpu.extensions, to_text)));
}

}  // namespace

nb::object to_text(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the size.
  nb::object decoded = nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
  if (!decoded) throw nb::python_error();
  return decoded;
}

void set_error_maker(nb::object maker) { error_maker = maker.release(); }

nb::object to_python(const Error& error) {
  nb::dict facts;
  for (const auto& [name, fact] : error.facts()) {
    const auto* text = std::get_if<std::string>(&fact);
    facts[name.c_str()] = text != nullptr ? to_text(*text) : nb::cast(fact);
  }
  return call_python(error_maker, nb::make_tuple(name(error.status()), to_text(error.what()), facts,
                                                 to_text(describe(error))));
}

nb::tuple to_python(const Ledger::Usage& usage) { return nb::make_tuple(usage.jobs, usage.ops, usage.bytes); }

nb::tuple to_python(const Ledger::Stats& stats) {
  return nb::make_tuple(to_python(stats.all), to_python(stats.untrusted), stats.waiting);
}

nb::tuple to_python(const Progress& progress) {
  constexpr const char* phases[] = {"waiting", "running", "ended"};
  return nb::make_tuple(phases[static_cast<std::size_t>(progress.phase)], progress.elements_done,
                        progress.elements, progress.work);
}

nb::dict to_python(const Limits& limits) {
  nb::dict fields;
  for (const auto& [name, member] : limit_names) fields[name] = limits.*member;
  return fields;
}

Limits limits_of(const nb::dict& changes) {
  Limits limits;
  for (const auto& [name, member] : limit_names) {
    if (changes.contains(name)) limits.*member = nb::cast<std::uint64_t>(changes[name]);
  }
  return limits;
}

nb::dict to_python(const Plan& plan) {
  nb::dict fields;
  for (const auto& [key, member] : plan_keys) {
    const Decision& decision = plan.*member;
    nb::dict figures;
    for (const auto& [name, figure] : decision.figures) figures[name.c_str()] = figure;
    fields[to_text(key)] = nb::make_tuple(decision.choice, to_text(decision.reason), figures);
  }
  return fields;
}

nb::dict to_python(const Estimate& estimate) {
  nb::dict results;
  for (const auto& [name, shape] : estimate.results) results[name.c_str()] = tuple_of(shape);
  nb::dict fields;
  fields["shape"] = estimate.shape ? nb::object(tuple_of(*estimate.shape)) : nb::none();
  fields["elements"] = estimate.elements;
  fields["element_worst_case"] = estimate.element_worst_case;
  fields["worst_case"] = estimate.worst_case;
  fields["work_limit"] = estimate.work_limit;
  fields["bytes"] = estimate.bytes;
  fields["results"] = results;
  fields["lines"] = list_of(estimate.lines, [](const Estimate::LineCost& cost) {
    return nb::make_tuple(to_text(cost.source), cost.line, cost.ops);
  });
  fields["missing"] = list_of(estimate.missing, to_text);
  fields["default_limits"] = list_of(estimate.default_limits, [](const Estimate::DefaultLimit& limit) {
    return nb::make_tuple(limit.line, limit.column, limit.limit);
  });
  fields["refusal"] = estimate.refusal ? to_python(*estimate.refusal) : nb::none();
  return fields;
}

nb::dict to_python(Report report) {
  nb::dict results;
  for (auto& [name, array] : report.results) results[name.c_str()] = to_numpy(std::move(array));
  const Seconds& seconds = report.seconds;
  nb::dict fields;
  fields["results"] = results;
  fields["work"] = report.work;
  fields["elements"] = report.elements;
  fields["device"] = report.device;
  fields["seconds"] = nb::make_tuple(seconds.open, seconds.compile, seconds.upload, seconds.run,
                                     seconds.device, seconds.download);
  fields["batches"] = list_of(report.batches, [](const Batch& batch) {
    const auto [pack, wait, upload, compute, download, merge] = batch.seconds;
    return nb::make_tuple(batch.first, batch.elements, batch.bytes, batch.device, to_text(batch.error),
                          batch.start, batch.stage,
                          nb::make_tuple(pack, wait, upload, compute, download, merge));
  });
  fields["trace"] = nb::make_tuple(list_of(report.trace.steps,
                                           [](const Trace::Step& step) {
                                             return nb::make_tuple(to_text(step.source), step.line,
                                                                   step.operation, step.value, step.work);
                                           }),
                                   report.trace.is_whole);
  // Putting the plan into words would take longer than a small job does.
  report.results.clear();
  fields["plan"] = nb::cast(std::move(report));
  return fields;
}

nb::list to_python(const std::vector<Declaration>& declarations) {
  return list_of(declarations, [](const Declaration& declared) {
    constexpr const char* kinds[] = {"input",  "param",   "output", "inout",
                                     "reduce", "scatter", "scan",   "emit"};
    const nb::list fields = list_of(declared.fields, [](const Field& field) {
      return nb::make_tuple(field.name, static_cast<int>(field.type), tuple_of(field.shape));
    });
    return nb::make_tuple(declared.name, kinds[static_cast<std::size_t>(declared.kind)], fields);
  });
}

nb::list to_python(const std::vector<DeviceInfo>& devices) {
  return list_of(devices, [](const DeviceInfo& info) {
    return nb::make_tuple(info.device, to_text(info.name), info.kind, to_text(info.driver),
                          to_text(info.problem), nb::tuple(list_of(info.findings, to_text)),
                          info.gpu ? nb::object(tuple_of(*info.gpu)) : nb::none());
  });
}

nb::list to_python(const std::vector<Probe>& probes) {
  return list_of(probes, [](const Probe& probe) {
    return nb::make_tuple(probe.device, probe.clock, probe.buffer_bytes, probe.read_bytes_per_second,
                          probe.write_bytes_per_second, probe.spread, probe.upload_bytes_per_second,
                          probe.download_bytes_per_second, probe.launch_seconds, probe.ops_per_second);
  });
}

}  // namespace bridle::python
