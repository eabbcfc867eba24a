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

/// A range of elements whose data was on the device together.
struct Batch {
  std::uint64_t first = 0;
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;
};

struct Seconds {
  double open = 0;      ///< Opening the device, on its first use.
  double compile = 0;   ///< Making native code, on a kernel's first run on a device.
  double upload = 0;    ///< Converting inputs and, for a GPU, copying them to it.
  double run = 0;       ///< By the host's clock.
  double device = 0;    ///< The part of `run` in which a GPU was busy, by its own clock; else 0.
  double download = 0;  ///< Copying results to where the caller wants them.
};

/// A run that succeeded.
struct BRIDLE_API Report {
  std::uint64_t work = 0;
  std::uint64_t elements = 0;
  std::string device;  ///< `interp`, `cpu` or `gpu:N`.
  Seconds seconds;
  std::vector<Batch> batches;
  Plan plan;
  std::map<std::string, Array, std::less<>> results;  ///< Those that the caller did not bind, by Field.

  /// Throws `bad_input` if there is no such result.
  const Array& operator[](std::string_view name) const;
};

}  // namespace bridle
