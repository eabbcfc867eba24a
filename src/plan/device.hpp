// The names of devices.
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

/// `request` is RunOptions::device. Gives none for `auto`, and throws `bad_input` if it names no device.
std::optional<Device> parse_device(std::string_view request);

}  // namespace bridle::plan
