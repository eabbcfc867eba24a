// From the typed tree to checked IR. Helpers are inlined here, and work is counted here, where the source's
// form is still known. Each function throws Mistake.
#pragma once

#include "base/limits.hpp"
#include "ir/kernel.hpp"
#include "lang/library.hpp"
#include "lang/typed.hpp"

#include <span>

namespace bridle::lang {

/// These fill in the code, arguments and sites of a kernel whose declarations are already there.
void lower_sizes(std::span<const typed::Function> sizes, std::span<const typed::Declared> declared,
                 const Limits& limits, Library& library, ir::Kernel& kernel);
void lower_entry(const typed::Function& entry, std::span<const typed::Declared> declared,
                 const Limits& limits, Library& library, ir::Kernel& kernel);

struct LoweredConstant {
  ir::Kernel kernel;             ///< Its entry yields each scalar of the constant, column by column.
  std::uint64_t operations = 0;  ///< What writing out its aggregates took.
};

LoweredConstant lower_constant(const typed::Function& value, const Limits& limits, Library& library);

ir::Function lower_library_function(const typed::Function& function, const Limits& limits, Library& library);

}  // namespace bridle::lang
