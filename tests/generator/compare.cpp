#include "generator/compare.hpp"

#include "generator/by_stages.hpp"
#include "generator/twins.hpp"
#include "support/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <stdexcept>

namespace bridle::test {
namespace {

using JobLimit = std::optional<std::uint64_t> Job::*;
using Twins = std::map<std::string, Kernel>;

Outcome reference(const Kernel& kernel, Job job) {
  job.threads = 1;
  return run_job(kernel, job, "interp");
}

bool is_fault(Status status) { return status == Status::out_of_bounds || status == Status::loop_limit; }

// A source that has been cut down may have lost some of the job's names.
Job restricted(Job job, const Kernel& kernel) {
  const auto unknown = [&](const auto& entry) {
    const std::string declared = entry.first.substr(0, entry.first.find('.'));
    return std::ranges::count(kernel.declarations(), declared, &Declaration::name) == 0;
  };
  std::erase_if(job.inputs, unknown);
  std::erase_if(job.params, unknown);
  return job;
}

std::uint64_t bytes_emitted(const Kernel& kernel, const Outcome& outcome) {
  std::uint64_t bytes = 0;
  for (const Declaration& declared : kernel.declarations()) {
    if (declared.kind != Declaration::Kind::emit || outcome.status != Status::ok) continue;
    for (const Field& field : declared.fields) {
      bytes += outcome.outputs.at(field.name).bits.size() * size_of(field.type);
    }
  }
  return bytes;
}

// A run that faults does not report what it needed, but that is the limit at which its verdict turns.
std::uint64_t least_that_suffices(const Kernel& kernel, Job job, JobLimit limit) {
  const auto suffices = [&](std::uint64_t amount) {
    job.*limit = amount;
    return is_fault(reference(kernel, job).status);
  };
  std::uint64_t least = 0;
  std::uint64_t enough = 1024;
  for (; !suffices(enough); enough *= 8) least = enough + 1;
  while (least < enough) {
    const std::uint64_t middle = least + (enough - least) / 2;
    if (suffices(middle)) {
      enough = middle;
    } else {
      least = middle + 1;
    }
  }
  return enough;
}

/// A trial's job with its limits, and the verdict that they must bring.
struct Limited {
  Job job;
  Status verdict;
};

Limited limited(const Kernel& kernel, const Trial& trial, const Outcome& unlimited) {
  constexpr std::uint64_t most_elements_searched = 600;
  const bool faults = is_fault(unlimited.status);
  Limited result{trial.job, unlimited.status};
  if (faults && estimate_of(kernel, trial.job).elements > most_elements_searched) return result;
  const auto apply = [&](Limit choice, JobLimit limit, std::uint64_t reported, Status exceeded) {
    if (choice == Limit::none) return;
    const std::uint64_t needed = faults ? least_that_suffices(kernel, trial.job, limit) : reported;
    const bool enough = choice == Limit::exact || needed == 0;
    result.job.*limit = enough ? needed : choice == Limit::one_short ? needed - 1 : needed / 2;
    if (!enough) result.verdict = exceeded;
  };
  // The later verdict outranks the earlier.
  apply(trial.emit_limit, &Job::emit_limit, bytes_emitted(kernel, unlimited), Status::over_output);
  apply(trial.budget, &Job::budget, unlimited.work, Status::over_budget);
  return result;
}

std::optional<std::string> beyond_worst_case(const Kernel& kernel, const Job& job, std::uint64_t work) {
  const auto worst_case = estimate_of(kernel, job).worst_case;
  if (!worst_case) return "there is no worst case";
  if (work > *worst_case) return fmt::format("the work is {}, above the worst case of {}", work, *worst_case);
  return std::nullopt;
}

Twins twins_of(const std::string& source) {
  Twins twins;
  for (const auto& [rewrite, twin] : {std::pair{"stretched", stretched(source)}, {"boxed", boxed(source)}}) {
    if (twin) twins.emplace(rewrite, shared_runtime().compile(*twin, rewrite));
  }
  return twins;
}

// What rewriting a source must keep.
Outcome meaning(Outcome outcome) {
  outcome.work = 0;
  outcome.facts.erase("column");
  outcome.facts.erase("buffer");
  outcome.facts.erase("source");
  return outcome;
}

void add_finding(Comparison& comparison, const Job& job, Finding finding) {
  if (std::ranges::count(comparison.findings, finding.device, &Finding::device) > 0) return;
  finding.text += "\nwith " + summary(job);
  comparison.findings.push_back(std::move(finding));
}

void compare_devices(const Kernel& kernel, const Job& job, const Outcome& expected,
                     const std::vector<std::string>& devices, const Runner& runner, Comparison& comparison) {
  for (const std::string& device : devices) {
    try {
      const Outcome actual = runner(kernel, job, device);
      if (actual.status == Status::unsupported) {
        add_finding(comparison, job, {Finding::Kind::decline, device, actual.message});
      } else if (const auto found = difference(expected, actual)) {
        add_finding(comparison, job, {Finding::Kind::difference, device, *found});
      } else if (job.trace && actual.trace != expected.trace) {
        add_finding(comparison, job,
                    {Finding::Kind::difference, device,
                     "the trace is\n" + actual.trace + "\nand not\n" + expected.trace});
      }
    } catch (const std::exception& broken) {
      add_finding(comparison, job, {Finding::Kind::difference, device, broken.what()});
    }
  }
}

void compare_trial(const Kernel& kernel, const Twins& twins, Trial trial,
                   const std::vector<std::string>& devices, const Runner& runner, Comparison& comparison) {
  trial.job = restricted(std::move(trial.job), kernel);
  const Job* shown = &trial.job;
  const auto note = [&](Finding::Kind kind, const std::string& device, const std::string& text) {
    add_finding(comparison, *shown, {kind, device, text});
  };

  Outcome expected = reference(kernel, trial.job);
  if (expected.status != Status::ok && !is_fault(expected.status)) {
    comparison.verdicts.push_back(expected.status);
    return note(Finding::Kind::refusal, reference_name, expected.message);
  }
  if (const auto excess = beyond_worst_case(kernel, trial.job, expected.work)) {
    note(Finding::Kind::difference, reference_name, *excess);
  }
  for (const auto& [rewrite, twin] : twins) {
    if (const auto found = difference(meaning(expected), meaning(runner(twin, trial.job, "interp")))) {
      note(Finding::Kind::difference, reference_name, fmt::format("when it is {}, {}", rewrite, *found));
    }
  }

  const auto [job, verdict] = limited(kernel, trial, expected);
  shown = &job;
  if (job.budget || job.emit_limit) expected = reference(kernel, job);
  if (expected.status != verdict) {
    note(Finding::Kind::difference, reference_name,
         fmt::format("its limits bring `{}`, not `{}`", name(expected.status), name(verdict)));
  }
  comparison.verdicts.push_back(expected.status);

  compare_devices(kernel, job, expected, devices, runner, comparison);
}

void compare_pipeline(const Sample& sample, const std::vector<std::string>& devices, const Runner& runner,
                      Comparison& comparison) {
  std::vector<Kernel> stages;
  for (const auto source : std::views::split(sample.source, stage_break))
    stages.push_back(
        shared_runtime().compile({source.begin(), source.end()}, fmt::format("stage{}", stages.size() + 1)));
  const Kernel pipeline = Kernel::pipeline(stages, *sample.pipeline);
  for (const Trial& trial : sample.trials) {
    Job job = restricted(trial.job, pipeline);
    Outcome expected = run_by_stages(pipeline, stages, *sample.pipeline, job);
    if (expected.status != Status::ok && !is_fault(expected.status))
      throw Error(expected.status, expected.message, expected.facts);
    if (expected.status == Status::ok && expected.work > 0 && trial.budget != Limit::none) {
      job.budget = expected.work - (trial.budget == Limit::exact ? 0 : 1);
      if (trial.budget != Limit::exact) expected = {Status::over_budget, "", {{"limit", *job.budget}}};
    }
    if (job.trace) expected.trace = reference(pipeline, job).trace;
    comparison.verdicts.push_back(expected.status);
    compare_devices(pipeline, job, expected, devices, runner, comparison);
  }
}

}  // namespace

Comparison compare(const Sample& sample, const std::vector<std::string>& devices, const Runner& runner) {
  Comparison comparison;
  try {
    if (sample.pipeline) {
      compare_pipeline(sample, devices, runner, comparison);
      return comparison;
    }
    const Kernel kernel = shared_runtime().compile(sample.source);
    const Twins twins = twins_of(sample.source);
    for (const Trial& trial : sample.trials) compare_trial(kernel, twins, trial, devices, runner, comparison);
  } catch (const Error& error) {
    comparison.verdicts.push_back(error.status());
    comparison.findings.push_back(
        {Finding::Kind::refusal, reference_name, fmt::format("{}\n{}", error.what(), describe(error))});
  } catch (const std::exception& broken) {
    comparison.findings.push_back({Finding::Kind::difference, reference_name, broken.what()});
  }
  return comparison;
}

}  // namespace bridle::test
