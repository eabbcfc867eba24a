// Converting a mapped array without holding it in memory.
#pragma once

#include <bridle/bridle.hpp>

#include <string_view>

#include "base/stored_array.hpp"
#include "files/input_file.hpp"

namespace bridle::cli {

/// As `Array::converted`, for a view of `file` with no negative stride and a `target` of its shape.
void convert_in_pieces(const MappedFile& file, const ArrayView& view, const StoredArray& target,
                       std::string_view label);

}  // namespace bridle::cli
