#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "base/text.hpp"
#include "base/values.hpp"
#include "reply/batches.hpp"
#include "reply/reply.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t max_whole_values = 100;
constexpr std::size_t edge_items = 3;  // Kept at each end of every axis of a longer array.

std::string as_lines(std::string text) {
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

/// Brackets an array's items, by their flat index.
struct Nesting {
  const Shape& shape;
  std::function<std::string(std::size_t)> item_text;
  std::size_t broken_axes;  ///< The items of this many leading axes each start a line.
  bool abridged;

  /// The part whose flat index among the axes before `axis` is `index`.
  std::string text(std::size_t axis = 0, std::size_t index = 0) const {
    if (axis == shape.size()) return item_text(index);
    if (value_count(shape) == 0) return "[]";
    const auto length = static_cast<std::size_t>(shape[axis]);
    const std::string separator = axis < broken_axes ? ",\n" + std::string(axis + 1, ' ') : ", ";
    std::string items;
    for (std::size_t k = 0; k < length; ++k) {
      if (k > 0) items += separator;
      if (abridged && length > 2 * edge_items && k == edge_items) {
        items += "..." + separator;
        k = length - edge_items;
      }
      items += text(axis + 1, index * length + k);
    }
    return "[" + items + "]";
  }
};

std::string record_text(const Result& result, std::size_t index) {
  std::vector<std::string> fields;
  for (const Column& column : result.columns) {
    const std::size_t count = column.item_values();
    const auto value = [&](std::size_t k) { return value_text(column.array, index * count + k); };
    fields.push_back(result.path_of(column) + ": " +
                     Nesting{column.field.shape, value, 0, count > max_whole_values}.text());
  }
  return "{" + joined(fields) + "}";
}

/// A row or a record to a line.
std::string values_text(const Result& result) {
  const Shape shape = result.shape();
  std::size_t values = 0;
  for (const Column& column : result.columns) values += column.array.size();
  const bool abridged = values > max_whole_values;
  if (result.is_record())
    return Nesting{shape, [&](std::size_t k) { return record_text(result, k); }, shape.size(), abridged}
        .text();
  const auto value = [&](std::size_t k) { return value_text(result.columns[0].array, k); };
  return Nesting{shape, value, shape.size() - 1, abridged}.text();
}

std::string with_shape(std::string_view type, const Shape& shape) {
  return shape.empty() ? std::string(type) : fmt::format("{} {}", type, shape_text(shape));
}

std::string type_text(const Result& result) {
  if (!result.is_record()) return with_shape(name(result.columns[0].field.type), result.shape());
  std::vector<std::string> fields;
  fields.reserve(result.columns.size());
  for (const Column& column : result.columns)
    fields.push_back(result.path_of(column) + ": " + with_shape(name(column.field.type), column.field.shape));
  return with_shape("{" + joined(fields) + "}", result.shape());
}

std::string ops_text(const std::optional<std::uint64_t>& ops) {
  if (!ops) return "unknown";
  return fmt::format("{} ops{}", *ops, *ops == std::numeric_limits<std::uint64_t>::max() ? " or more" : "");
}

std::string warnings_text(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) text += fmt::format("warning: {}\n", warning);
  return text;
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  double size = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGTPE";
  for (; size >= 1024; size /= 1024) prefixes.remove_prefix(1);
  return fmt::format("{:.4g} {}iB", size, prefixes[0]);
}

/// A line for each device, with the sum of each phase that took any time.
std::string batches_text(const std::vector<Batch>& all) {
  std::string text;
  for (const auto& [device, batches] : by_device(all)) {
    std::uint64_t most_bytes = 0;
    std::size_t failed = 0;
    BatchPhases totals = phases_of({});
    for (const Batch* batch : batches) {
      most_bytes = std::max(most_bytes, batch->bytes);
      failed += batch->error.empty() ? 0 : 1;
      const BatchPhases phases = phases_of(batch->seconds);
      for (std::size_t k = 0; k < phases.size(); ++k) totals[k].seconds += phases[k].seconds;
    }
    std::vector<std::string> parts{fmt::format(
        "{} batch{} {}", batches.size(), batches.size() == 1 ? " of" : "es of up to", size_text(most_bytes))};
    if (failed > 0) parts.push_back(fmt::format("{} failed", failed));
    for (const auto& [name, seconds] : totals) {
      if (seconds > 0) parts.push_back(fmt::format("{} {:.2f} ms", name, seconds * 1e3));
    }
    text += fmt::format("  {}: {}\n", device, joined(parts));
  }
  return text;
}

Streams text_of(const Ran& ran) {
  Streams streams;
  for (const Result& result : ran.results) {
    const std::string heading = result.name + ": " + type_text(result);
    if (result.file) {
      streams.err += fmt::format("{}, written to {}\n", heading, *result.file);
    } else {
      streams.out +=
          fmt::format("{}{}{}\n", heading, result.shape().empty() ? " = " : "\n", values_text(result));
    }
  }
  streams.err += warnings_text(ran.warnings);
  const Report& report = ran.report;
  if (!report.trace.steps.empty()) streams.out += describe(report.trace) + '\n';
  streams.err += fmt::format("{} element{}, {} ops, on {} in {:.2f} ms ({:.2f} ms to compile)\n",
                             report.elements, report.elements == 1 ? "" : "s", report.work, report.device,
                             report.seconds.run * 1e3, ran.compile_seconds() * 1e3);
  if (report.batches.size() > 1) streams.err += batches_text(report.batches);
  return streams;
}

/// Each source's name, and below it its lines that cost anything.
std::string costs_text(const Checked& checked) {
  const std::vector<Estimate::LineCost>& lines = checked.estimate.lines;
  if (lines.empty()) return "";
  double total = 0;  // The worst case itself may have saturated.
  std::size_t width = 3;
  for (const Estimate::LineCost& cost : lines) {
    total += static_cast<double>(cost.ops);
    width = std::max(width, std::to_string(cost.ops).size());
  }
  std::string text;
  for (std::size_t k = 0; k < lines.size(); ++k) {
    const auto& [source, line, ops] = lines[k];
    if (k == 0 || source != lines[k - 1].source)
      text += fmt::format("{:>{}}  share  line  {}\n", "ops", width, source);
    text += fmt::format("{:{}}  {:4.0f}%  {:4}  {}\n", ops, width, 100 * static_cast<double>(ops) / total,
                        line, checked.line_texts[k]);
  }
  return text + "\n";
}

std::string verdict_text(const Checked& checked) {
  const Estimate& estimate = checked.estimate;
  if (estimate.refusal) return fmt::format("refused, {}", name(estimate.refusal->status()));
  return estimate.worst_case && estimate.bytes ? "admitted" : "not refused by what is known";
}

Streams text_of(const Checked& checked) {
  const Estimate& estimate = checked.estimate;
  std::string text = costs_text(checked);
  text += fmt::format("elements: {}\nworst case of an element: {}\nworst case of the job: {}\n",
                      estimate.elements ? std::to_string(*estimate.elements) : "unknown",
                      ops_text(estimate.element_worst_case), ops_text(estimate.worst_case));
  text += fmt::format("work limit: {}\nmemory: {}\nverdict for the origin {}: {}\n",
                      estimate.work_limit ? fmt::format("{} ops", *estimate.work_limit) : "none",
                      estimate.bytes ? fmt::format("{} bytes", *estimate.bytes) : "unknown",
                      name(checked.origin), verdict_text(checked));
  std::string missing = joined(estimate.missing);
  if (missing.empty() && !estimate.elements) missing = "--shape";
  if (!missing.empty()) text += fmt::format("a run still needs: {}\n", missing);
  for (const Estimate::DefaultLimit& loop : estimate.default_limits) {
    text += fmt::format("the loop at line {}, column {} has the default limit of {} turns\n", loop.line,
                        loop.column, loop.limit);
  }
  return {text,
          warnings_text(checked.warnings) + (estimate.refusal ? as_lines(describe(*estimate.refusal)) : "")};
}

Streams text_of(const Plan& plan) {
  std::string text;
  for (const auto& [key, member] : plan_keys) {
    const Decision& decision = plan.*member;
    std::vector<std::string> figures;
    for (const auto& [name, value] : decision.figures) {
      const auto* const real = std::get_if<double>(&value);
      figures.push_back(name + ' ' +
                        (real != nullptr
                             ? fmt::format("{:.3g}", *real)
                             : std::visit([](const auto& each) { return fmt::format("{}", each); }, value)));
    }
    text += fmt::format("{}: {}\n  {}\n", key, decision.choice, decision.reason);
    if (!figures.empty()) text += fmt::format("  {}\n", joined(figures));
  }
  return {text};
}

std::vector<std::string> gpu_lines(const GpuInfo& gpu) {
  return {
      fmt::format("memory: {} in total, a budget of {}, {} in use", size_text(gpu.memory_total),
                  size_text(gpu.memory_budget), size_text(gpu.memory_in_use)),
      fmt::format("workgroups: up to {} in a dispatch, each of up to {} invocations and {} of shared memory",
                  gpu.workgroup_count, gpu.workgroup_size, size_text(gpu.shared_memory)),
      fmt::format("subgroup size: {}; compute queues: {}", gpu.subgroup_size, gpu.compute_queues),
      fmt::format("host access: {}; staging: {}", gpu.host_access, size_text(gpu.staging_size)),
      "extensions: " + (gpu.extensions.empty() ? "none" : joined(gpu.extensions))};
}

Streams text_of(const std::vector<DeviceInfo>& devices) {
  std::string text;
  const auto add_line = [&text](std::string_view label, std::string_view line) {
    text += fmt::format("{:8}{}\n", label, line);
  };
  for (const DeviceInfo& device : devices) {
    add_line(device.device, fmt::format("{} ({}{}{})", device.name, device.kind,
                                        device.driver.empty() ? "" : "; ", device.driver));
    if (!device.problem.empty()) add_line("", "cannot be used: " + device.problem);
    if (device.gpu) {
      for (const std::string& line : gpu_lines(*device.gpu)) add_line("", line);
    }
    for (const std::string& finding : device.findings) add_line("", finding);
  }
  return {text};
}

Streams text_of(const std::vector<Probe>& probes) {
  std::string text;
  for (const Probe& probe : probes) {
    text += fmt::format(
        "{:8}triad over 3 x {}: reads {:.4g} GB/s, writes {:.4g} GB/s; spread {:.1f}%, by the {}'s clock\n",
        probe.device, size_text(probe.buffer_bytes), probe.read_bytes_per_second * 1e-9,
        probe.write_bytes_per_second * 1e-9, probe.spread * 100, probe.clock);
    text += fmt::format(
        "{:8}upload {:.3g} GB/s, download {:.3g} GB/s; a launch takes {:.1f} us; {:.3g} ops a second\n", "",
        probe.upload_bytes_per_second * 1e-9, probe.download_bytes_per_second * 1e-9,
        probe.launch_seconds * 1e6, probe.ops_per_second);
  }
  return {text};
}

Streams text_of(const Text& text) { return {as_lines(text.text)}; }
Streams text_of(const Error& error) { return {.err = as_lines(describe(error))}; }

}  // namespace

Streams as_text(const Reply& reply) {
  const Streams raw = std::visit([](const auto& alternative) { return text_of(alternative); }, reply);
  return {fit_for_terminal(raw.out), fit_for_terminal(raw.err)};
}

}  // namespace bridle::cli
