#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "reply.hpp"
#include "values.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t max_whole_values = 100;
constexpr std::size_t edge_items = 3;  // Kept at each end of every axis of a longer array.

std::string as_lines(std::string text) {
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

/// The `count` values from `first` on, nested from `axis` inwards with one row to a line.
std::string nested_text(const Array& array, std::size_t axis, std::size_t first, std::size_t count) {
  if (axis == array.shape().size()) return value_text(array, first);
  const auto length = static_cast<std::size_t>(array.shape()[axis]);
  const std::size_t step = count / length;
  const bool abridged = array.size() > max_whole_values && length > 2 * edge_items;
  const std::string separator = axis + 1 == array.shape().size() ? ", " : ",\n" + std::string(axis + 1, ' ');
  std::string text = "[";
  for (std::size_t k = 0; k < length; ++k) {
    if (k > 0) text += separator;
    if (abridged && k == edge_items) {
      text += "..." + separator;
      k = length - edge_items;
    }
    text += nested_text(array, axis + 1, first + k * step, step);
  }
  return text + "]";
}

std::string ops_text(const std::optional<std::uint64_t>& ops) {
  if (!ops) return "unknown";
  return fmt::format("{} ops{}", *ops, *ops == std::numeric_limits<std::uint64_t>::max() ? " or more" : "");
}

Streams text_of(const Ran& ran) {
  Streams streams;
  for (const auto& [result, array, file] : ran.results) {
    const std::string heading =
        fmt::format("{}: {} {}", result, name(array.type()), shape_text(array.shape()));
    if (file) {
      streams.err += fmt::format("{}, written to {}\n", heading, *file);
    } else {
      streams.out +=
          fmt::format("{}\n{}\n", heading, array.size() ? nested_text(array, 0, 0, array.size()) : "[]");
    }
  }
  for (const std::string& warning : ran.warnings) streams.err += fmt::format("warning: {}\n", warning);
  const Report& report = ran.report;
  streams.err += fmt::format("{} element{}, {} ops, on {} in {:.2f} ms ({:.2f} ms to compile)\n",
                             report.elements, report.elements == 1 ? "" : "s", report.work, report.device,
                             report.seconds.run * 1e3, report.seconds.compile * 1e3);
  return streams;
}

Streams text_of(const Estimate& estimate) {
  std::string text = fmt::format("elements: {}\nworst case of an element: {}\nworst case of the job: {}\n",
                                 estimate.elements ? std::to_string(*estimate.elements) : "unknown",
                                 ops_text(estimate.element_worst_case), ops_text(estimate.worst_case));
  std::string missing;
  for (const std::string& name : estimate.missing) missing += (missing.empty() ? "" : ", ") + name;
  if (missing.empty() && !estimate.elements) missing = "--shape";
  if (!missing.empty()) text += fmt::format("a run still needs: {}\n", missing);
  for (const Estimate::DefaultLimit& loop : estimate.default_limits) {
    text += fmt::format("the loop at line {}, column {} has the default limit of {} turns\n", loop.line,
                        loop.column, loop.turns);
  }
  return {text};
}

Streams text_of(const Plan& plan) {
  return {fmt::format("device: {}\n  {}\n", plan.device.choice, plan.device.reason)};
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
    for (const std::string& finding : device.findings) add_line("", finding);
  }
  return {text};
}

Streams text_of(const Text& text) { return {as_lines(text.text)}; }
Streams text_of(const Error& error) { return {.err = as_lines(describe(error))}; }
Streams text_of(const Cancelled&) { return {.err = as_lines(Cancelled::message)}; }

}  // namespace

Streams as_text(const Reply& reply) {
  return std::visit([](const auto& alternative) { return text_of(alternative); }, reply);
}

}  // namespace bridle::cli
