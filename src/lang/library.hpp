// The built-ins that are written in Bridle, under lib/. Each is compiled when a kernel first needs it.
#pragma once

#include "ir/kernel.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace bridle::lang {

/// Serves one compilation, on one thread.
class Library {
 public:
  /// The index in functions() of `name`, specialised to arguments that all have this type.
  std::uint32_t find(const std::string& name, ir::Type type);

  const ir::Library& functions() const { return functions_; }
  /// Gives the kernel its functions. Those that only folded its constants are left empty.
  void hand_over(ir::Kernel& kernel);

 private:
  std::map<std::pair<std::string, ir::Type>, std::uint32_t> indices_;
  ir::Library functions_;
};

}  // namespace bridle::lang
