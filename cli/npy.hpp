// NumPy's .npy format.
#pragma once

#include <bridle/bridle.hpp>

#include "input_file.hpp"
#include "output_files.hpp"

namespace bridle::cli {

/// The array in a file of version 1, 2 or 3, where it lies. Reads only the header. The view has strides only
/// if the values are in Fortran order and that differs from C order. Throws `bad_input`.
ArrayView view_npy(const MappedFile& file);

void write_npy(const Array& array, OutputFile& file);

}  // namespace bridle::cli
