// From the typed tree to checked IR. Helpers are inlined here, and work is counted here, where the source's
// form is still known. Each function throws Mistake.
#pragma once

#include "ir/kernel.hpp"
#include "lang/effort.hpp"
#include "lang/library.hpp"
#include "lang/typed.hpp"

#include <span>

namespace bridle::lang {

/// These fill in the code, arguments and sites of a kernel whose declarations are already there.
void lower_sizes(std::span<const typed::Function> sizes, std::span<const typed::Declared> declared,
                 Effort& effort, Library& library, ir::Kernel& kernel);
void lower_entry(const typed::Function& entry, std::span<const typed::Declared> declared, Effort& effort,
                 Library& library, ir::Kernel& kernel);

/// Its entry yields each scalar of the constant, column by column.
ir::Kernel lower_constant(const typed::Function& value, Effort& effort, Library& library);

ir::Function lower_library_function(const typed::Function& function, Effort& effort, Library& library);

}  // namespace bridle::lang
