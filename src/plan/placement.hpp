// Chooses the device that should finish a job first. No effects.
#pragma once

#include "plan/device.hpp"
#include "plan/facts.hpp"

#include <bridle/device.hpp>

#include <span>

namespace bridle::plan {

struct Gpu {
  std::size_t index = 0;
  bool is_discrete = true;
  bool is_open = false;
  bool holds_arrays = false;  ///< The job's device arrays.
  std::optional<Probe> probe;
  Experience experience;
};

struct Machine {
  bool has_cpu = true;  ///< The device that runs native code.
  Experience interp;
  Experience cpu;
  std::optional<Probe> cpu_probe;
  std::vector<Gpu> gpus;  ///< The real ones that could run the job, if they were worth a look.
};

struct Placement {
  Device device;
  const char* reason = "the caller chose it";
  /// For `interp`: native code is made meanwhile, and takes over when it is ready.
  bool compiles_meanwhile = false;
  /// Predicted, with compiling, opening and copies; 0 if the device was not considered.
  double interp_seconds = 0;
  double cpu_seconds = 0;
  double gpu_seconds = 0;
};

/// To make native code.
double compile_seconds(const JobFacts& job);
/// Of the run alone, with whatever is known of the device.
double cpu_run_seconds(const JobFacts& job, const Experience& experience,
                       const std::optional<Probe>& probe = {});
double gpu_run_seconds(const JobFacts& job, const Gpu& gpu, double share_counted);

/// Whether a GPU might win by enough to repay finding out which there are, which is quick if they
/// `are_listed`.
bool gpus_are_worth_a_look(const JobFacts& job, const Machine& machine, bool are_listed);

Placement place(const JobFacts& job, const Machine& machine);

}  // namespace bridle::plan
