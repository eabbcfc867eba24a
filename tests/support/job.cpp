#include "support/job.hpp"

#include "support/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace bridle::test {
namespace {

constexpr std::uint64_t most_doubled_memory = 1 << 30;

struct Text {
  std::string operator()(const auto& value) const { return fmt::format("{}", value); }
  std::string operator()(const Array& array) const {
    return (std::ostringstream() << values_in(array.view())).str();
  }
};

std::string verdict_of(const Outcome& outcome) {
  std::string verdict(name(outcome.status));
  for (const auto& [key, fact] : outcome.facts) {
    // How far a failed run got is no part of the promise, and the excerpt only repeats the place.
    if (key == "work" || key == "device" || key == "excerpt" || key == "trace") continue;
    verdict += fmt::format(" {}={}", key, std::visit(Text(), fact));
  }
  return verdict;
}

std::optional<std::string> difference(const std::string& output, const Values& expected,
                                      const Values& actual) {
  if (expected.type != actual.type || expected.shape != actual.shape) {
    return fmt::format("{} is {}[{}], not {}[{}]", output, name(actual.type), fmt::join(actual.shape, "x"),
                       name(expected.type), fmt::join(expected.shape, "x"));
  }
  const auto [wanted, found] = std::ranges::mismatch(expected.bits, actual.bits);
  if (wanted == expected.bits.end()) return std::nullopt;
  return fmt::format("{}[{}] is {}, not {}", output, wanted - expected.bits.begin(),
                     show(actual.type, *found), show(expected.type, *wanted));
}

// As the kernel sees it, if the job binds this result.
std::optional<Shape> bound_shape(const Job& job, const Declaration& declared) {
  if (declared.kind == Declaration::Kind::inout && !job.in_place) return std::nullopt;
  if (job.result_shapes.contains(declared.name)) return job.result_shapes.at(declared.name);
  return declared.kind == Declaration::Kind::output ? job.shape : std::nullopt;
}

}  // namespace

RunOptions options_for(const Job& job, const std::string& device) {
  const bool is_resident = device == resident_worker;
  RunOptions options{.device = is_resident ? "gpu" : device,
                     .threads = job.threads,
                     .budget = job.budget,
                     .device_memory = job.device_memory,
                     .force = job.force,
                     .verify = job.verify,
                     .trace = job.trace};
  options.emit_limit = job.emit_limit.value_or(options.emit_limit);
  options.force.emplace("dispatch", is_resident ? "persistent_runtime" : "compiled_pipeline");
  if (!job.verify) options.force.emplace("accuracy", "direct");
  return options;
}

Outcome run_job_on(Runtime& runtime, const Kernel& kernel, const Job& job, const std::string& device) {
  Arguments arguments{.params = job.params, .shape = job.shape};
  std::map<std::string, GuardedArray> inputs;
  std::map<std::string, GuardedArray> outputs;
  for (const Declaration& declared : kernel.declarations()) {
    const std::optional<Shape> leading = bound_shape(job, declared);
    if (!leading) continue;
    for (const Field& field : declared.fields) {
      Shape shape = *leading;
      shape.insert(shape.end(), field.shape.begin(), field.shape.end());
      const MutableView view =
          outputs.try_emplace(field.name, field.type, shape, job.guard).first->second.mutable_view();
      if (declared.kind == Declaration::Kind::inout) {
        const Values& first = job.inputs.at(field.name);
        if (first.type != field.type || first.shape != shape)
          throw std::logic_error(field.name + " does not fit");
        store(first, view.data);
      }
      arguments.outputs[field.name] = view;
    }
  }
  for (const auto& [input, values] : job.inputs) {
    if (outputs.contains(input)) continue;
    arguments.inputs[input] = inputs.try_emplace(input, values, job.guard).first->second.view();
  }
  const RunOptions options = options_for(job, device);

  Outcome outcome;
  try {
    const Report report = runtime.run(kernel, arguments, options);
    if (!report.device.starts_with(options.device)) throw std::logic_error("the job ran on " + report.device);
    outcome.work = report.work;
    outcome.trace = describe(report.trace);
    for (const auto& [output, array] : report.results) outcome.outputs[output] = values_in(array.view());
    for (const auto& [output, array] : outputs) outcome.outputs[output] = values_in(array.view());
  } catch (const Error& error) {
    outcome = {error.status(), error.what(), error.facts()};
  }
  for (const auto& [output, array] : outputs) {
    if (!array.surroundings_intact()) throw std::logic_error("the run wrote outside " + output);
  }
  if (outcome.status != Status::unsupported || !outcome.facts.contains("limit") || !job.device_memory)
    return outcome;
  Job roomier = job;
  roomier.device_memory =
      *job.device_memory < most_doubled_memory ? std::optional(2 * *job.device_memory) : std::nullopt;
  return run_job_on(runtime, kernel, roomier, device);
}

Outcome run_job(const Kernel& kernel, const Job& job, const std::string& device) {
  return run_job_on(shared_runtime(), kernel, job, device);
}

Estimate estimate_of(const Kernel& kernel, const Job& job) {
  Arguments arguments{.params = job.params, .shape = job.shape};
  for (const auto& [input, values] : job.inputs) {
    arguments.inputs[input] = {values.bits.data(), values.type, values.shape};
  }
  return shared_runtime().check(kernel, arguments);
}

std::optional<std::string> difference(const Outcome& expected, const Outcome& actual) {
  if (verdict_of(expected) != verdict_of(actual)) {
    return fmt::format("the verdict is `{}`, not `{}`. {}", verdict_of(actual), verdict_of(expected),
                       actual.message);
  }
  for (const auto& [output, values] : expected.outputs) {
    if (!actual.outputs.contains(output)) return output + " is missing";
    if (auto found = difference(output, values, actual.outputs.at(output))) return found;
  }
  if (expected.work != actual.work) return fmt::format("the work is {}, not {}", actual.work, expected.work);
  return std::nullopt;
}

std::string summary(const Job& job) {
  std::string text = fmt::format("threads {}", job.threads);
  if (job.width.lanes != 0) text += fmt::format(", lanes {}", job.width.lanes);
  if (job.width.vectors != 0) text += fmt::format(", vectors {}", job.width.vectors);
  if (job.shape) text += fmt::format(", shape {}", fmt::join(*job.shape, "x"));
  if (job.budget) text += fmt::format(", budget {}", *job.budget);
  if (job.emit_limit) text += fmt::format(", emit limit {}", *job.emit_limit);
  if (job.device_memory) text += fmt::format(", device memory {}", *job.device_memory);
  for (const auto& [key, choice] : job.force) text += fmt::format(", {}={}", key, choice);
  if (job.verify) text += ", verified";
  if (job.trace) text += fmt::format(", tracing {}", *job.trace);
  if (job.in_place) text += ", in place";
  for (const auto& [input, values] : job.inputs) {
    text += fmt::format(", {}[{}]", input, fmt::join(values.shape, "x"));
  }
  for (const auto& [param, value] : job.params)
    text += fmt::format(", {}={}", param, std::visit(Text(), value));
  return text;
}

}  // namespace bridle::test
