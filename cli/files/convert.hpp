// Converting a mapped array without holding both it and its copy.
#pragma once

#include <bridle/bridle.hpp>

#include <string_view>

#include "files/input_file.hpp"

namespace bridle::cli {

/// `Array::converted` for a view of `file` with no negative stride, done a piece at a time.
Array convert_in_pieces(const MappedFile& file, const ArrayView& view, DataType type, std::string_view label);

}  // namespace bridle::cli
