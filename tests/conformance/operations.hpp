// Every operator, cast and exact built-in, with what the manual says that it gives.
#pragma once

#include "support/values.hpp"

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::test {

/// Those that an operation does not take are zero.
using Operands = std::array<Bits, 3>;

struct Operation {
  std::string pattern;  ///< Source in which `{0}`, `{1}` and `{2}` are the operands.
  std::vector<DataType> takes;
  DataType gives;
  std::function<Bits(const Operands&)> expected;
  bool has_loop = false;  ///< Then many copies in one kernel would be slow to compile.
};

const std::vector<Operation>& all_operations();

/// The operation on f32 with this pattern.
const Operation& float_operation(std::string_view pattern);

}  // namespace bridle::test
