// NumPy's .npy format, for plain and structured arrays.
#pragma once

#include <bridle/bridle.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "files/input_file.hpp"
#include "files/npy_header.hpp"
#include "files/output_files.hpp"

namespace bridle::cli {

/// A mapped file, of which only the header has been read. Failures are `bad_input`.
class NpyFile {
 public:
  explicit NpyFile(std::string path);

  const MappedFile& mapping() const { return file_; }

  /// The values of a kernel's `field`, where they lie, when the file is bound to `name`: the field's own, or
  /// that of a record which holds it. The view has strides only if they differ from C order's.
  ArrayView view(std::string_view name, std::string_view field) const;

  /// A member of the file's records that is none of these fields and holds none, or else nothing.
  std::optional<std::string> member_beside(const std::string& name, const std::vector<Field>& fields) const;

 private:
  MappedFile file_;
  NpyHeader header_;
  const char* values_;
};

void write_npy(const Result& result, OutputFile& file);

/// Makes the whole file for a plain array of `bytes`, and gives its values to be filled in where they lie.
/// Nothing, if the file cannot be mapped.
std::optional<StoredArray> map_npy(DataType type, const Shape& shape, std::size_t bytes, OutputFile& file);

}  // namespace bridle::cli
