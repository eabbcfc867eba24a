// Arrays as PNG files.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <string_view>

#include "base/stored_array.hpp"
#include "files/output_files.hpp"

namespace bridle::cli {

/// Throws `bad_input`, which names `path`, unless this is rows x columns, or rows x columns x 1 to 4
/// channels, of a size that a PNG can have.
void require_picture(const Shape& shape, std::string_view path);

/// A u16 keeps its 16 bits. Any other sample is rounded and saturated to 0..255. Returns how many were
/// clipped; a NaN is, to 0.
std::uint64_t write_png(const StoredArray& array, OutputFile& file);

}  // namespace bridle::cli
