// PNG files as arrays.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <string>

#include "base/stored_array.hpp"
#include "files/input_file.hpp"

namespace bridle::cli {

inline constexpr std::string_view png_magic = "\x89PNG";

struct PngHeader {
  DataType type;  ///< u8, or u16 for 16 bits.
  Shape shape;    ///< Rows x columns for grey; else with the channels too.
};

/// Throws `bad_input`, or `over_memory` for more pixels than `pixel_limit`.
PngHeader read_png_header(const MappedFile& file, std::uint64_t pixel_limit);

/// The raw samples as `type`, with palettes expanded. Throws `bad_input`, also for a sample that does not fit
/// the input `name`.
StoredArray read_png(const MappedFile& file, DataType type, const std::string& name, const MakeArray& make);

}  // namespace bridle::cli
