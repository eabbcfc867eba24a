// Chooses how a job runs, from plain facts and with no effects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::plan {

struct Device {
  enum class Kind : std::uint8_t { interp, cpu, gpu };
  Kind kind;
  std::vector<std::size_t> indices;  ///< Of the GPUs that were named, if any.
  bool all = false;

  std::string name() const;
};

struct Facts {
  std::optional<std::uint64_t> worst_case;  ///< Of the whole job, if it is known.
  std::uint64_t kernel_size = 0;            ///< In instructions.
  bool cpu_can_run = true;  ///< This build has the cpu device, and the kernel is not too large for it.
  bool cpu_code_ready = false;
};

struct Choice {
  Device device;
  std::string reason;
};

/// `request` is RunOptions::device. Gives none for `auto`, and throws `bad_input` if it names no device.
std::optional<Device> parse_device(std::string_view request);

Choice choose_device(std::string_view request, const Facts& facts);

}  // namespace bridle::plan
