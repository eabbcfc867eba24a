// What a .npy file says of its values, and the same for a file that is being written.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// One of NumPy's dtypes: a plain value or a record, or an array of either.
struct Dtype {
  std::string_view name;    ///< In its record.
  std::int64_t offset = 0;  ///< In its record, in bytes.
  Shape shape;
  std::int64_t item_bytes = 0;
  std::string_view code;  ///< As in `<f4`; empty for a record.
  std::vector<Dtype> members;

  bool is_record() const { return code.empty(); }

  /// Absent for a record, and for text, dates and the like.
  std::optional<DataType> data_type() const;
  bool byte_swapped() const;
};

/// Refers to the file's bytes.
struct NpyHeader {
  Dtype dtype;
  bool fortran_order;
  Shape shape;
};

/// Takes a header of version 1, 2 or 3 off the front of `bytes`. Throws `bad_input`, which names `path`.
NpyHeader take_npy_header(std::string_view& bytes, std::string_view path);

/// For packed values in C order. A name is a path within the record, or empty for a plain array's one field.
/// The fields of a nested record must be together.
std::string npy_header(std::span<const Field> fields, const Shape& shape);

}  // namespace bridle::cli
