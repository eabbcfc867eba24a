// The built-ins that are written in Bridle, under lib/. Each is compiled when a kernel first needs it.
#pragma once

#include "ir/kernel.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <utility>

namespace bridle::lang {

class Checker;

/// Serves one compilation, on one thread.
class Library {
 public:
  Library();
  ~Library();

  /// The index in functions() of `name`, specialised to arguments that all have this type.
  std::uint32_t find(std::string_view name, ir::Type type);

  ir::Library& functions() { return functions_; }

 private:
  std::unique_ptr<Checker> checker_;
  std::map<std::pair<std::string_view, ir::Type>, std::uint32_t> indices_;
  ir::Library functions_;
};

}  // namespace bridle::lang
