// What a run gives back. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/array.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace bridle {

struct Decision {
  std::string choice;
  std::string reason;
  std::map<std::string, std::variant<std::uint64_t, double, std::string>, std::less<>> figures;
};

/// How a job is run. No choice changes its bits, work or verdict.
struct Plan {
  Decision device;      ///< `interp`, `cpu` or `gpu:N`.
  Decision fusion;      ///< `fused` or `isolated`.
  Decision dispatch;    ///< `persistent_runtime` or `compiled_pipeline`.
  Decision accuracy;    ///< `shadow_reference` or `direct`.
  Decision autotune;    ///< `measure_variants` or `declared_shape`.
  Decision provenance;  ///< `gpu_trace` or `minimal`.
  Decision layout;      ///< `empty`, `static` or `dynamic`.
  Decision readback;    ///< `trimmed` or `full`.
};

/// Each of a plan's decisions, with its key.
inline constexpr std::pair<std::string_view, Decision Plan::*> plan_keys[] = {
    {"device", &Plan::device},     {"fusion", &Plan::fusion},     {"dispatch", &Plan::dispatch},
    {"accuracy", &Plan::accuracy}, {"autotune", &Plan::autotune}, {"provenance", &Plan::provenance},
    {"layout", &Plan::layout},     {"readback", &Plan::readback}};

/// What one element did. It is the same on every device.
struct Trace {
  struct Step {
    std::string source;  ///< The kernel's name, or a module's.
    int line = 0;
    std::string operation;
    std::variant<bool, std::int64_t, std::uint64_t, float, double> value;
    std::uint64_t work = 0;  ///< The element's, so far.

    bool operator==(const Step&) const = default;
  };

  static constexpr std::size_t most_steps = 4096;

  std::vector<Step> steps;
  bool is_whole = true;  ///< Otherwise the element went on past the last step.
};

/// A line for each step.
BRIDLE_API std::string describe(const Trace& trace);

/// A range of elements whose data was on a device together. Batches may overlap in time.
struct Batch {
  /// In seconds, in this order, so that they add up to the batch's whole time on a GPU with a clock.
  struct Phases {
    double pack = 0;    ///< Gathering its inputs for the device.
    double wait = 0;    ///< For its turn on the device.
    double upload = 0;  ///< These three are by a GPU's own clock, if it has one.
    double compute = 0;
    double download = 0;
    double merge = 0;  ///< Putting its results in their places.
  };

  std::uint64_t first = 0;
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;  ///< Of its arrays on the device, with those that are there for the whole job.
  std::string device;
  /// Why it did not count, so that its elements ran again in other batches. Empty if it did count.
  std::string error;
  double start = 0;  ///< In seconds, from when the job began to be prepared.
  Phases seconds;
  std::uint64_t stage = 1;  ///< Of a pipeline: the first of those that it ran.
};

struct Seconds {
  double open = 0;      ///< Opening the device, on its first use.
  double compile = 0;   ///< Making native code, on a kernel's first run on a device.
  double upload = 0;    ///< Converting inputs, and copying to a GPU those that stay there for the job.
  double run = 0;       ///< By the host's clock, with the copies of a GPU's batches.
  double device = 0;    ///< The part of `run` in which GPUs computed, by their own clocks; else 0.
  double download = 0;  ///< Copying results to where the caller wants them.
};

/// A run that succeeded.
class BRIDLE_API Report {
 public:
  std::uint64_t work = 0;
  std::uint64_t elements = 0;  ///< Of a pipeline, its last stage's.
  std::string device;  ///< The one that finished the job: `interp`, `cpu`, `gpu:N`, or `gpu:N,M` for several.
  Seconds seconds;
  /// By first element. Those without an `error` cover each element once. Of a pipeline, its last step's.
  std::vector<Batch> batches;
  Trace trace;
  std::map<std::string, Array, std::less<>> results;  ///< Those that the caller did not bind, by Field.

  /// Throws `bad_input` if there is no such result.
  const Array& operator[](std::string_view name) const;
  /// What was done, put into words only now.
  Plan plan() const;

 private:
  friend struct Internals;
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace bridle
