// What a run gives back. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/array.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace bridle {

struct Decision {
  std::string choice;
  std::string reason;
};

/// How a job is run.
struct Plan {
  Decision device;
};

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
struct BRIDLE_API Report {
  std::uint64_t work = 0;
  std::uint64_t elements = 0;
  std::string device;  ///< The one that finished the job: `interp`, `cpu`, `gpu:N`, or `gpu:N,M` for several.
  Seconds seconds;
  /// By first element. Those without an `error` cover each element once.
  std::vector<Batch> batches;
  Plan plan;
  std::map<std::string, Array, std::less<>> results;  ///< Those that the caller did not bind, by Field.

  /// Throws `bad_input` if there is no such result.
  const Array& operator[](std::string_view name) const;
};

}  // namespace bridle
