#include "generator/compare.hpp"

#include "support/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <sstream>
#include <stdexcept>

namespace bridle::test {
namespace {

Outcome reference(const Kernel& kernel, Job job) {
  job.threads = 1;
  return run_job(kernel, job, "interp");
}

bool is_fault(Status status) { return status == Status::out_of_bounds || status == Status::loop_limit; }

// A run that faults does not report its work, but the budget at which its verdict turns is that work.
std::uint64_t work_of_faulting(const Kernel& kernel, Job job) {
  const auto suffices = [&](std::uint64_t budget) {
    job.budget = budget;
    return reference(kernel, job).status != Status::over_budget;
  };
  std::uint64_t too_little = 0;
  std::uint64_t enough = 1024;
  for (; !suffices(enough); enough *= 8) too_little = enough;
  while (enough - too_little > 1) {
    const std::uint64_t middle = too_little + (enough - too_little) / 2;
    (suffices(middle) ? enough : too_little) = middle;
  }
  return enough;
}

std::optional<std::uint64_t> budget_for(const Kernel& kernel, const Trial& trial, const Outcome& unbounded) {
  constexpr std::size_t most_elements_searched = 600;
  if (trial.budget == Budget::none) return std::nullopt;
  std::uint64_t work = unbounded.work;
  if (is_fault(unbounded.status)) {
    if (count_of(*trial.job.shape) > most_elements_searched) return std::nullopt;
    work = work_of_faulting(kernel, trial.job);
  }
  return trial.budget == Budget::exact ? work : trial.budget == Budget::one_short ? work - 1 : work / 2;
}

std::optional<std::string> beyond_worst_case(const Kernel& kernel, const Job& job, std::uint64_t work) {
  Arguments arguments{.params = job.params, .shape = job.shape};
  std::vector<Array> arrays;
  for (const auto& [input, values] : job.inputs) {
    arguments.inputs[input] = arrays.emplace_back(values.type, values.shape).view();
  }
  const auto worst_case = shared_runtime().check(kernel, arguments).worst_case;
  if (!worst_case) return "there is no worst case";
  if (work > *worst_case) return fmt::format("the work is {}, above the worst case of {}", work, *worst_case);
  return std::nullopt;
}

void compare_trial(const Kernel& kernel, const Trial& trial, const std::vector<std::string>& devices,
                   const Runner& runner, Comparison& comparison) {
  Job job = trial.job;
  const auto note = [&](Finding::Kind kind, const std::string& device, const std::string& text) {
    if (std::ranges::count(comparison.findings, device, &Finding::device) > 0) return;
    comparison.findings.push_back({kind, device, fmt::format("{}\nwith {}", text, summary(job))});
  };

  Outcome expected = reference(kernel, job);
  if (expected.status != Status::ok && !is_fault(expected.status)) {
    comparison.verdicts.push_back(expected.status);
    return note(Finding::Kind::refusal, "interp", expected.message);
  }
  if (const auto excess = beyond_worst_case(kernel, job, expected.work)) {
    note(Finding::Kind::difference, "interp", *excess);
  }
  job.budget = budget_for(kernel, trial, expected);
  if (job.budget) {
    expected = reference(kernel, job);
    if ((expected.status == Status::over_budget) == (trial.budget == Budget::exact)) {
      note(Finding::Kind::difference, "interp", "the verdict does not turn at a budget equal to the work");
    }
  }
  comparison.verdicts.push_back(expected.status);

  for (const std::string& device : devices) {
    try {
      const Outcome actual = runner(kernel, job, device);
      if (actual.status == Status::unsupported) {
        note(Finding::Kind::decline, device, actual.message);
      } else if (const auto found = difference(expected, actual)) {
        note(Finding::Kind::difference, device, *found);
      }
    } catch (const std::exception& broken) {
      note(Finding::Kind::difference, device, broken.what());
    }
  }
}

std::vector<std::string> lines_of(const std::string& source) {
  std::istringstream stream(source);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// Where the statement that starts at `line` ends.
auto statement_end(std::vector<std::string>::iterator line, std::vector<std::string>::iterator end) {
  std::ptrdiff_t open = 0;
  do {
    open += std::ranges::count(*line, '{') - std::ranges::count(*line, '}');
  } while (++line != end && open > 0);
  return line;
}

}  // namespace

Comparison compare(const Sample& sample, const std::vector<std::string>& devices, const Runner& runner) {
  Comparison comparison;
  try {
    const Kernel kernel = shared_runtime().compile(sample.source);
    for (const Trial& trial : sample.trials) compare_trial(kernel, trial, devices, runner, comparison);
  } catch (const Error& error) {
    comparison.verdicts.push_back(error.status());
    comparison.findings.push_back({Finding::Kind::refusal, "interp", describe(error)});
  } catch (const std::exception& broken) {
    comparison.findings.push_back({Finding::Kind::difference, "interp", broken.what()});
  }
  return comparison;
}

Sample reduced(Sample sample, const Finding& finding, const Runner& runner) {
  const auto still_found = [&](const Sample& candidate) {
    return std::ranges::any_of(
        compare(candidate, {finding.device}, runner).findings,
        [&](const Finding& found) { return found.kind == finding.kind && found.device == finding.device; });
  };
  for (const Trial& trial : std::vector(sample.trials)) {
    if (!still_found({sample.source, {trial}})) continue;
    sample.trials = {trial};
    break;
  }

  std::vector<std::string> lines = lines_of(sample.source);
  for (std::size_t before = 0; before != lines.size();) {
    before = lines.size();
    // From the end, so that a variable's uses go before its `let` is tried.
    for (std::ptrdiff_t at = std::ssize(lines) - 1; at >= 0; --at) {
      std::vector<std::string> fewer = lines;
      fewer.erase(fewer.begin() + at, statement_end(fewer.begin() + at, fewer.end()));
      Sample candidate{fmt::format("{}\n", fmt::join(fewer, "\n")), sample.trials};
      if (!still_found(candidate)) continue;
      lines = std::move(fewer);
      sample = std::move(candidate);
    }
  }
  return sample;
}

}  // namespace bridle::test
