#include "convert.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "values.hpp"

namespace bridle::cli {
namespace {

/// At most 16 MiB of the file and as much of its copy.
constexpr std::int64_t piece_values = std::int64_t{1} << 21;

/// Spreads packed values of `shape` over `to`, whose last axis is packed too. Returns the end of what it
/// read.
const std::byte* spread(const std::byte* from, std::span<const std::int64_t> shape, std::byte* to,
                        std::span<const std::int64_t> strides) {
  if (shape.size() == 1) {
    const auto bytes = static_cast<std::size_t>(shape[0] * strides[0]);
    std::memcpy(to, from, bytes);
    return from + bytes;
  }
  for (std::int64_t k = 0; k < shape[0]; ++k) {
    from = spread(from, shape.subspan(1), to + k * strides[0], strides.subspan(1));
  }
  return from;
}

struct Converter {
  const MappedFile& file;
  DataType type;
  std::vector<std::int64_t> target_strides;

  /// `part` is in Fortran order, so halving its last long axis leaves two unbroken stretches of the file.
  void convert(const ArrayView& part, std::byte* target) const {
    if (*value_count(part.shape) <= piece_values) {
      const Array piece = Array::converted(part, type);
      spread(static_cast<const std::byte*>(piece.data()), part.shape, target, target_strides);
      file.release_pages();
      return;
    }
    std::size_t axis = part.shape.size() - 1;
    while (part.shape[axis] == 1) --axis;
    const std::int64_t cut = part.shape[axis] / 2;
    ArrayView half = part;
    half.shape[axis] = cut;
    convert(half, target);
    half.shape[axis] = part.shape[axis] - cut;
    half.data = static_cast<const std::byte*>(part.data) + cut * part.strides[axis];
    convert(half, target + cut * target_strides[axis]);
  }
};

}  // namespace

Array convert_in_pieces(const MappedFile& file, const ArrayView& view, DataType type,
                        std::string_view label) {
  const std::int64_t count = *value_count(view.shape);
  if (count <= piece_values) return Array::converted(view, type, label);

  ArrayView source = view;
  if (source.strides.empty()) {  // C order, seen as one axis, is Fortran order too.
    source.shape = {count};
    source.strides = {static_cast<std::int64_t>(size_of(view.type))};
  }
  Converter converter{file, type, source.shape};
  auto stride = static_cast<std::int64_t>(size_of(type));
  for (std::size_t axis = source.shape.size(); axis-- > 0; stride *= source.shape[axis]) {
    converter.target_strides[axis] = stride;
  }

  try {
    Array whole(type, view.shape);
    converter.convert(source, static_cast<std::byte*>(whole.data()));
    return whole;
  } catch (const Error& error) {
    if (error.status() != Status::bad_input) throw;
  }
  // Some value does not fit. Only a pass over the whole array can name the first by its index.
  return Array::converted(view, type, label);
}

}  // namespace bridle::cli
