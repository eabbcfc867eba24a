// What each answer of the C++ API reports, and under which keys. A key keeps its meaning for ever.
#include "node.hpp"
#include "values.hpp"

namespace bridle::capi {
namespace {

Node small(int value) { return number(std::int64_t{value}); }
Node known(const std::optional<std::uint64_t>& figure) { return figure ? number(*figure) : Node(); }

template <class Map>
Node map_of(const Map& entries) {
  Node node = map({});
  for (const auto& [key, value] : entries) add(node, key, node_of(value));
  return node;
}

Node usage(const Ledger::Usage& used) {
  return map({{"jobs", number(used.jobs)}, {"ops", number(used.ops)}, {"bytes", number(used.bytes)}});
}

Node scalar(const std::string& words) { return text(words); }
Node scalar(bool value) { return number(std::int64_t{value ? 1 : 0}); }
Node scalar(float value) { return number(double{value}); }
Node scalar(auto value) { return number(value); }

template <class... Held>
Node held(const std::variant<Held...>& value) {
  return std::visit([](const auto& each) { return scalar(each); }, value);
}

Node decisions(const Plan& plan) {
  Node all = map({});
  for (const auto& [key, member] : plan_keys) {
    const Decision& made = plan.*member;
    Node decision = map({{"choice", text(made.choice)}, {"reason", text(made.reason)}});
    for (const auto& [name, figure] : made.figures) add(decision, name, held(figure));
    add(all, key, std::move(decision));
  }
  return all;
}

Node trace_step(const Trace::Step& step) {
  return map({{"source", text(step.source)},
              {"line", small(step.line)},
              {"operation", text(step.operation)},
              {"value", held(step.value)},
              {"work", number(step.work)}});
}

Node trace(const Trace& recorded) {
  if (recorded.steps.empty()) return {};
  return map({{"steps", list(recorded.steps, trace_step)}, {"whole", scalar(recorded.is_whole)}});
}

Node phases(const Seconds& seconds) {
  return map({{"open", number(seconds.open)},
              {"compile", number(seconds.compile)},
              {"upload", number(seconds.upload)},
              {"run", number(seconds.run)},
              {"device", number(seconds.device)},
              {"download", number(seconds.download)}});
}

Node batch(const Batch& range) {
  const Batch::Phases& seconds = range.seconds;
  return map({{"first", number(range.first)},
              {"elements", number(range.elements)},
              {"bytes", number(range.bytes)},
              {"device", text(range.device)},
              {"error", range.error.empty() ? Node() : text(range.error)},
              {"stage", number(range.stage)},
              {"start", number(range.start)},
              {"seconds", map({{"pack", number(seconds.pack)},
                               {"wait", number(seconds.wait)},
                               {"upload", number(seconds.upload)},
                               {"compute", number(seconds.compute)},
                               {"download", number(seconds.download)},
                               {"merge", number(seconds.merge)}})}});
}

Node line_cost(const Estimate::LineCost& cost) {
  return map({{"source", text(cost.source)}, {"line", small(cost.line)}, {"ops", number(cost.ops)}});
}

Node default_limit(const Estimate::DefaultLimit& loop) {
  return map({{"line", small(loop.line)}, {"column", small(loop.column)}, {"limit", number(loop.limit)}});
}

std::string_view word(Declaration::Kind kind) {
  using enum Declaration::Kind;
  switch (kind) {
    case input: return "input";
    case param: return "param";
    case output: return "output";
    case inout: return "inout";
    case reduce: return "reduce";
    case scatter: return "scatter";
    case scan: return "scan";
    case emit: return "emit";
  }
  return "";
}

std::string_view word(Progress::Phase phase) {
  switch (phase) {
    case Progress::Phase::waiting: return "waiting";
    case Progress::Phase::running: return "running";
    case Progress::Phase::ended: return "ended";
  }
  return "";
}

Node field(const Field& part) {
  return map({{"name", text(part.name)}, {"type", node_of(part.type)}, {"shape", node_of(part.shape)}});
}

Node declaration(const Declaration& declared) {
  return map({{"name", text(declared.name)},
              {"kind", text(word(declared.kind))},
              {"fields", list(declared.fields, field)}});
}

Node gpu(const GpuInfo& info) {
  return map({{"memory_total", number(info.memory_total)},
              {"memory_budget", number(info.memory_budget)},
              {"memory_in_use", number(info.memory_in_use)},
              {"workgroup_size", number(std::uint64_t{info.workgroup_size})},
              {"workgroup_count", number(std::uint64_t{info.workgroup_count})},
              {"shared_memory", number(std::uint64_t{info.shared_memory})},
              {"subgroup_size", number(std::uint64_t{info.subgroup_size})},
              {"compute_queues", number(std::uint64_t{info.compute_queues})},
              {"host_access", text(info.host_access)},
              {"staging_size", number(info.staging_size)},
              {"extensions", list(info.extensions, text)}});
}

Node speeds(const Probe& probe) {
  return map({{"device", text(probe.device)},
              {"clock", text(probe.clock)},
              {"buffer_bytes", number(probe.buffer_bytes)},
              {"read_bytes_per_second", number(probe.read_bytes_per_second)},
              {"write_bytes_per_second", number(probe.write_bytes_per_second)},
              {"spread", number(probe.spread)},
              {"upload_bytes_per_second", number(probe.upload_bytes_per_second)},
              {"download_bytes_per_second", number(probe.download_bytes_per_second)},
              {"launch_seconds", number(probe.launch_seconds)},
              {"ops_per_second", number(probe.ops_per_second)}});
}

Node device(const DeviceInfo& info) {
  return map({{"device", text(info.device)},
              {"name", text(info.name)},
              {"kind", text(info.kind)},
              {"driver", text(info.driver)},
              {"problem", info.problem.empty() ? Node() : text(info.problem)},
              {"findings", list(info.findings, text)},
              {"gpu", info.gpu ? gpu(*info.gpu) : Node()}});
}

}  // namespace

Node node_of(DataType type) {
  Node node = text(name(type));
  node.number = std::int64_t{c_type(type)};
  return node;
}

Node node_of(const Shape& shape) {
  return list(shape, [](std::int64_t length) { return number(length); });
}

Node node_of(const Array& array) {
  const auto values = std::make_shared<Node::Values>(Node::Values{array});
  const Shape& shape = values->array.shape();
  values->view = {array.data(), c_type(array.type()), static_cast<std::uint32_t>(shape.size()), shape.data()};
  return {.kind = BRIDLE_KIND_VIEW, .values = values};
}

Node node_of(const Error& error) {
  Node node = map({{"status", status_node(static_cast<bridle_status>(error.status()))},
                   {"message", text(error.what())},
                   {"description", text(describe(error))}});
  for (const auto& [key, value] : error.facts()) add(node, key, held(value));
  return node;
}

Node node_of(const Report& report) {
  return map({{"status", status_node(BRIDLE_OK)},
              {"work", number(report.work)},
              {"elements", number(report.elements)},
              {"device", text(report.device)},
              {"seconds", phases(report.seconds)},
              {"batches", list(report.batches, batch)},
              {"plan", decisions(report.plan())},
              {"trace", trace(report.trace)},
              {"results", map_of(report.results)}});
}

Node node_of(const Plan& plan) { return map({{"plan", decisions(plan)}}); }

Node node_of(const Estimate& estimate) {
  return map({{"shape", estimate.shape ? node_of(*estimate.shape) : Node()},
              {"elements", known(estimate.elements)},
              {"element_worst_case", known(estimate.element_worst_case)},
              {"worst_case", known(estimate.worst_case)},
              {"work_limit", known(estimate.work_limit)},
              {"bytes", known(estimate.bytes)},
              {"results", map_of(estimate.results)},
              {"lines", list(estimate.lines, line_cost)},
              {"missing", list(estimate.missing, text)},
              {"default_limits", list(estimate.default_limits, default_limit)},
              {"refusal", estimate.refusal ? node_of(*estimate.refusal) : Node()}});
}

Node node_of(const Ticket& ticket) {
  Node node = node_of(ticket.estimate());
  add(node, "charge", usage(ticket.charge()));
  return node;
}

Node node_of(const Progress& progress) {
  return map({{"phase", text(word(progress.phase))},
              {"elements_done", number(progress.elements_done)},
              {"elements", number(progress.elements)},
              {"work", number(progress.work)}});
}

Node node_of(const Ledger& ledger) {
  const Ledger::Limits current = ledger.limits();
  Node limits = map({});
  for (const NamedLimit& limit : named_limits) add(limits, limit.name, number(current.*limit.member));
  const Ledger::Stats stats = ledger.stats();
  return map({{"limits", std::move(limits)},
              {"all", usage(stats.all)},
              {"untrusted", usage(stats.untrusted)},
              {"waiting", number(stats.waiting)}});
}

Node node_of(const Kernel& kernel) {
  return map({{"declarations", list(kernel.declarations(), declaration)}});
}

Node node_of(const std::vector<DeviceInfo>& devices) { return map({{"devices", list(devices, device)}}); }
Node node_of(const std::vector<Probe>& probes) { return map({{"probes", list(probes, speeds)}}); }

}  // namespace bridle::capi
