// From any layout and type to packed values, by the rules of Array::converted.
#pragma once

#include "collect/workers.hpp"
#include "runtime/label.hpp"

#include <bridle/array.hpp>

namespace bridle::runtime {

/// `source` must be valid, `to` aligned, and the thread in a default FloatMode.
void convert(const ArrayView& source, DataType type, void* to, const Label& label);
void convert(const ArrayView& source, DataType type, void* to, const Label& label,
             const collect::Workers& workers);

/// Throws what `convert` would, and keeps nothing.
void require_convertible(const ArrayView& source, DataType type, const Label& label);

}  // namespace bridle::runtime
