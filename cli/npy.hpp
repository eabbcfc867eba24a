// NumPy's .npy format, for plain and structured arrays.
#pragma once

#include <bridle/bridle.hpp>

#include <string>
#include <string_view>

#include "input_file.hpp"
#include "npy_header.hpp"
#include "output_files.hpp"
#include "result.hpp"

namespace bridle::cli {

/// A mapped file, of which only the header has been read. Failures are `bad_input`.
class NpyFile {
 public:
  explicit NpyFile(std::string path);

  const MappedFile& mapping() const { return file_; }

  /// The values of a kernel's `field`, where they lie, when the file is bound to `name`: the field's own, or
  /// that of a record which holds it. The view has strides only if they differ from C order's.
  ArrayView view(std::string_view name, std::string_view field) const;

 private:
  MappedFile file_;
  NpyHeader header_;
  const char* values_;
};

void write_npy(const Result& result, OutputFile& file);

}  // namespace bridle::cli
