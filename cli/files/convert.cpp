#include "files/convert.hpp"

#include <cstddef>
#include <cstring>
#include <span>

#include "base/values.hpp"

namespace bridle::cli {
namespace {

/// The most of the file that a piece spans, and the most that its copy takes.
constexpr std::int64_t piece_bytes = std::int64_t{16} << 20;

/// Copies runs of `run_bytes`, which form `shape`, between two sets of strides.
void copy_runs(std::span<const std::int64_t> shape, std::size_t run_bytes, const std::byte* from,
               const std::int64_t* from_strides, std::byte* to, const std::int64_t* to_strides) {
  if (shape.empty()) {
    std::memcpy(to, from, run_bytes);
    return;
  }
  for (std::int64_t k = 0; k < shape[0]; ++k) {
    copy_runs(shape.subspan(1), run_bytes, from + k * *from_strides, from_strides + 1, to + k * *to_strides,
              to_strides + 1);
  }
}

struct Converter {
  const MappedFile& file;
  DataType type;
  Strides target_strides;

  /// Halving the axis with the longest stride leaves two stretches of the file that do not overlap.
  void convert(const ArrayView& part, std::byte* target) const {
    std::size_t axis = 0;
    std::int64_t spanned = 0;
    for (std::size_t k = 0; k < part.shape.size(); ++k) {
      spanned += (part.shape[k] - 1) * part.strides[k];
      if (part.shape[k] > 1 && (part.shape[axis] == 1 || part.strides[k] > part.strides[axis])) axis = k;
    }
    if (spanned <= piece_bytes && *value_count(part.shape) * target_strides.back() <= piece_bytes)
      return convert_piece(part, target);
    const std::int64_t cut = part.shape[axis] / 2;
    ArrayView half = part;
    half.shape[axis] = cut;
    convert(half, target);
    half.shape[axis] = part.shape[axis] - cut;
    half.data = static_cast<const std::byte*>(part.data) + cut * part.strides[axis];
    convert(half, target + cut * target_strides[axis]);
  }

  void convert_piece(const ArrayView& part, std::byte* target) const {
    if (part.type == type && !part.byte_swapped) {
      copy(part.data, part.shape, part.strides, target);
    } else {
      const Array piece = Array::converted(part, type);
      copy(piece.data(), part.shape, packed_strides(part.shape, target_strides.back()), target);
    }
    file.release_pages();
  }

  void copy(const void* source, const Shape& shape, const Strides& strides, std::byte* target) const {
    std::size_t axes = shape.size();
    std::int64_t run_bytes = target_strides.back();
    while (axes > 0 && strides[axes - 1] == run_bytes && target_strides[axes - 1] == run_bytes)
      run_bytes *= shape[--axes];
    copy_runs(std::span(shape).first(axes), static_cast<std::size_t>(run_bytes),
              static_cast<const std::byte*>(source), strides.data(), target, target_strides.data());
  }
};

}  // namespace

Array convert_in_pieces(const MappedFile& file, const ArrayView& view, DataType type,
                        std::string_view label) {
  const std::int64_t count = *value_count(view.shape);
  if (count <= 1) return Array::converted(view, type, label);

  ArrayView source = view;
  if (source.strides.empty()) {
    source.shape = {count};
    source.strides = {static_cast<std::int64_t>(size_of(view.type))};
  }
  const Converter converter{file, type,
                            packed_strides(source.shape, static_cast<std::int64_t>(size_of(type)))};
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
