#pragma once

#include "ir/type.hpp"

#include <bridle/arguments.hpp>
#include <bridle/kernel.hpp>

#include <span>

namespace bridle::runtime {

/// It points into `value`.
ArrayView view_of(const ParamValue& value);

/// A param's values, from the bits of the type that they read as.
Array param_array(const Field& field, std::span<const ir::Bits> values);

}  // namespace bridle::runtime
