#include "support/job.hpp"

#include "support/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace bridle::test {
namespace {

template <class Variant>
std::string text_of(const Variant& variant) {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, variant);
}

std::string verdict_of(const Outcome& outcome) {
  std::string verdict(name(outcome.status));
  for (const auto& [key, fact] : outcome.facts) {
    // How far a failed run got is no part of the promise, and the excerpt only repeats the place.
    if (key == "work" || key == "device" || key == "excerpt") continue;
    verdict += fmt::format(" {}={}", key, text_of(fact));
  }
  return verdict;
}

std::optional<std::string> difference(const std::string& output, const Values& expected,
                                      const Values& actual) {
  if (expected.type != actual.type || expected.shape != actual.shape) {
    return fmt::format("{} has another type or shape", output);
  }
  const auto [wanted, found] = std::ranges::mismatch(expected.bits, actual.bits);
  if (wanted == expected.bits.end()) return std::nullopt;
  return fmt::format("{}[{}] is {}, not {}", output, wanted - expected.bits.begin(),
                     show(actual.type, *found), show(expected.type, *wanted));
}

}  // namespace

Outcome run_job(const Kernel& kernel, const Job& job, const std::string& device) {
  Arguments arguments{.params = job.params, .shape = job.shape};
  std::map<std::string, GuardedArray> inputs;
  std::map<std::string, GuardedArray> outputs;
  for (const auto& [input, values] : job.inputs) {
    arguments.inputs[input] = inputs.try_emplace(input, values, job.guard).first->second.view();
  }
  for (const Declaration& declared : kernel.declarations()) {
    if (declared.kind != Declaration::Kind::output || !job.shape) continue;
    GuardedArray& array =
        outputs.try_emplace(declared.name, declared.type, *job.shape, job.guard).first->second;
    arguments.outputs[declared.name] = array.mutable_view();
  }

  Outcome outcome;
  try {
    const Report report = shared_runtime().run(
        kernel, arguments, {.device = device, .threads = job.threads, .budget = job.budget});
    if (!report.device.starts_with(device)) throw std::logic_error("the job ran on " + report.device);
    outcome.work = report.work;
    for (const auto& [output, array] : report.results) outcome.outputs[output] = values_in(array.view());
    for (const auto& [output, array] : outputs) outcome.outputs[output] = values_in(array.view());
  } catch (const Error& error) {
    outcome = {error.status(), error.what(), error.facts()};
  }
  for (const auto& [output, array] : outputs) {
    if (!array.surroundings_intact()) throw std::logic_error("the run wrote outside " + output);
  }
  return outcome;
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
  if (job.shape) text += fmt::format(", shape {}", fmt::join(*job.shape, "x"));
  if (job.budget) text += fmt::format(", budget {}", *job.budget);
  for (const auto& [input, values] : job.inputs) {
    text += fmt::format(", {}[{}]", input, fmt::join(values.shape, "x"));
  }
  for (const auto& [param, value] : job.params) text += fmt::format(", {}={}", param, text_of(value));
  return text;
}

}  // namespace bridle::test
