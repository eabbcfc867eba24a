// What kernels run on. Included by <bridle/bridle.hpp>.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bridle {

/// A form that a kernel takes on its way to a device.
enum class Stage : std::uint8_t { ir, llvm, assembly, spirv };

struct DeviceInfo {
  std::string device;   ///< What `RunOptions::device` takes: `interp`, `cpu` or `gpu:N`.
  std::string name;     ///< For people.
  std::string kind;     ///< `interpreter`, `cpu`, `discrete`, `integrated`, `virtual` or `software`.
  std::string driver;   ///< Empty for the interpreter.
  std::string problem;  ///< Why it cannot be used; empty if it can.
  std::vector<std::string> findings;  ///< What a GPU's self-test found, and what Bridle does about it.
};

}  // namespace bridle
