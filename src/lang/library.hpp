// The built-ins that are written in Bridle, under lib/. Each is compiled when a kernel first needs it.
#pragma once

#include "ir/kernel.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

namespace bridle::lang {

class Checker;

/// Serves one compilation, on one thread.
class Library {
 public:
  Library();
  ~Library();

  /// The index in functions() of `name`, specialised to arguments that all have this type.
  std::uint32_t find(const std::string& name, ir::Type type);

  const ir::Library& functions() const { return functions_; }
  /// Gives the kernel its functions. Those that only folded its constants are left empty.
  void hand_over(ir::Kernel& kernel);

 private:
  std::unique_ptr<Checker> checker_;
  std::map<std::pair<std::string, ir::Type>, std::uint32_t> indices_;
  ir::Library functions_;
};

}  // namespace bridle::lang
