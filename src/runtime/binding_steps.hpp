// The steps of bind(), in its order.
#pragma once

#include "runtime/binding.hpp"
#include "runtime/label.hpp"

#include <string_view>

namespace bridle::runtime {

/// Refuses a name that the kernel does not have, or has for something else.
void check_names(const ir::Kernel& kernel, const Arguments& given);

/// Checks the arrays that were given, and takes their shapes.
void bind_arrays(const ir::Kernel& kernel, const Arguments& given, Binding& binding);

void bind_params(const ir::Kernel& kernel, const Arguments& given, std::span<const std::string> unknown,
                 Binding& binding);

/// Finds the domain, the results' shapes and the arguments.
void find_shapes(const ir::Kernel& kernel, const Source& source, const Arguments& given, Binding& binding);

/// Once the results have their shapes.
void bind_rows(const ir::Kernel& kernel, const Arguments& given, Binding& binding);

void require_rows(Rows rows, const Declaration& declared, const Shape& shape);

/// Refuses a shape that the kernel's indices cannot count, and gives its count.
std::uint64_t indexable_count(const ir::Kernel& kernel, const Shape& shape, const Label& label);

/// Such as "the input `p.pos`".
Label label_of(const Declaration& declared, std::string_view name);

}  // namespace bridle::runtime
