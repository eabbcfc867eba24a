// Runs a kernel on plain data, and gives what came of it as plain data.
#pragma once

#include "support/guarded_array.hpp"
#include "support/values.hpp"

#include <compare>
#include <map>
#include <optional>
#include <string>

namespace bridle::test {

/// Of the cpu's code. 0 leaves a choice to the device.
struct Width {
  unsigned lanes = 0;  ///< In a vector: 4, 8 or 16.
  unsigned vectors = 0;

  auto operator<=>(const Width&) const = default;
};

struct Job {
  std::map<std::string, Values> inputs;  ///< And inouts.
  std::map<std::string, ParamValue, std::less<>> params;
  std::optional<Shape> shape;
  std::optional<std::uint64_t> budget;
  unsigned threads = 0;
  Guard guard = Guard::after;
  /// Inouts are bound as outputs, and so changed where they are.
  bool in_place = false;
  std::optional<std::uint64_t> emit_limit;
  /// By declaration, as the kernel sees them; an output that is not here has `shape`. Results whose shape is
  /// known are guarded like the inputs, and Bridle allocates the others.
  std::map<std::string, Shape> result_shapes;
  /// On a GPU. It is doubled for as long as the job is declined for want of it.
  std::optional<std::uint64_t> device_memory;
  /// Unless these say otherwise, a device runs its own code for the kernel, with no check that could hide a
  /// fault.
  std::map<std::string, std::string, std::less<>> force;
  bool verify = false;
  std::optional<std::uint64_t> trace;
  Width width;  ///< The API offers no such choice, so only `run_at_width` heeds it.
};

struct Outcome {
  Status status = Status::ok;
  std::string message;  ///< Of a failure.
  Error::Facts facts;   ///< Likewise.
  std::uint64_t work = 0;
  std::map<std::string, Values> outputs;
  std::string trace;
};

RunOptions options_for(const Job& job, const std::string& device);

/// Throws std::logic_error if the run wrote outside an output, or took place on another device.
Outcome run_job_on(Runtime& runtime, const Kernel& kernel, const Job& job, const std::string& device);
/// On the shared runtime.
Outcome run_job(const Kernel& kernel, const Job& job, const std::string& device);

/// What `Runtime::check` says of the job.
Estimate estimate_of(const Kernel& kernel, const Job& job);

/// The first way in which two outcomes differ in what the language promises: the verdict with its facts, and
/// for a run that succeeded, the bits and the work.
std::optional<std::string> difference(const Outcome& expected, const Outcome& actual);

/// The job in one line, without its arrays' values.
std::string summary(const Job& job);

}  // namespace bridle::test
