#include "files/convert.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string>

#include "base/values.hpp"

namespace bridle::cli {
namespace {

constexpr std::int64_t piece_values = std::int64_t{1} << 20;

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

class Converter {
 public:
  Converter(const MappedFile& file, const StoredArray& target, const Shape& shape, std::string_view label)
      : file_(file),
        target_(target),
        label_(label),
        item_bytes_(static_cast<std::int64_t>(size_of(target.type()))),
        target_strides_(packed_strides(shape, item_bytes_)) {}

  void run(const ArrayView& source) {
    convert(source, 0);
    file_.require_whole();
    if (misfit_) throw Error(Status::bad_input, misfit_->message, {{"index", misfit_->index}});
  }

 private:
  /// The first value in C order that the type cannot hold.
  struct Misfit {
    std::int64_t index;
    std::string message;
  };

  /// The one that reaches far in both files, so that a piece uses whole pages of each, in either order.
  std::size_t axis_to_halve(const ArrayView& part) const {
    const auto reach = [&](std::size_t k) {
      return (part.shape[k] - 1) * std::min(part.strides[k], target_strides_[k]);
    };
    std::size_t axis = 0;
    for (std::size_t k = 1; k < part.shape.size(); ++k) axis = reach(k) > reach(axis) ? k : axis;
    return axis;
  }

  /// `offset` is that of the part's first value in the target.
  void convert(const ArrayView& part, std::int64_t offset) {
    if (misfit_ && misfit_->index < offset / item_bytes_) return;
    if (*value_count(part.shape) <= piece_values) return convert_piece(part, offset);
    const std::size_t axis = axis_to_halve(part);
    const std::int64_t cut = part.shape[axis] / 2;
    ArrayView half = part;
    half.shape[axis] = cut;
    convert(half, offset);
    half.shape[axis] = part.shape[axis] - cut;
    half.data = static_cast<const std::byte*>(part.data) + cut * part.strides[axis];
    convert(half, offset + cut * target_strides_[axis]);
  }

  void convert_piece(const ArrayView& part, std::int64_t offset) {
    if (part.type == target_.type() && !part.byte_swapped) {
      copy(part.data, part.shape, part.strides, offset);
    } else {
      try {
        const Array piece = Array::converted(part, target_.type(), label_);
        copy(piece.data(), part.shape, packed_strides(part.shape, item_bytes_), offset);
      } catch (const Error& error) {
        if (!error.facts().contains("index")) throw;
        note_misfit(error, part.shape, offset);
      }
    }
    std::int64_t spanned = 0;
    for (std::size_t k = 0; k < part.shape.size(); ++k) spanned += (part.shape[k] - 1) * part.strides[k];
    file_.release_pages({static_cast<const char*>(part.data), static_cast<std::size_t>(spanned)});
  }

  /// The error counts from the start of its piece.
  void note_misfit(const Error& error, const Shape& shape, std::int64_t offset) {
    const std::int64_t within = std::get<std::int64_t>(error.facts().at("index"));
    std::int64_t rest = within;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      offset += rest % shape[axis] * target_strides_[axis];
    const std::int64_t index = offset / item_bytes_;
    if (misfit_ && misfit_->index < index) return;
    std::string message = error.what();
    const std::string place = fmt::format("index {}", within);
    message.replace(message.rfind(place), place.size(), fmt::format("index {}", index));
    misfit_ = {index, message};
  }

  void copy(const void* source, const Shape& shape, const Strides& strides, std::int64_t offset) const {
    std::size_t axes = shape.size();
    std::int64_t run_bytes = item_bytes_;
    while (axes > 0 && strides[axes - 1] == run_bytes && target_strides_[axes - 1] == run_bytes)
      run_bytes *= shape[--axes];
    copy_runs(std::span(shape).first(axes), static_cast<std::size_t>(run_bytes),
              static_cast<const std::byte*>(source), strides.data(),
              static_cast<std::byte*>(target_.data()) + offset, target_strides_.data());
  }

  const MappedFile& file_;
  const StoredArray& target_;
  std::string_view label_;
  std::int64_t item_bytes_;
  Strides target_strides_;
  std::optional<Misfit> misfit_;
};

}  // namespace

void convert_in_pieces(const MappedFile& file, const ArrayView& view, const StoredArray& target,
                       std::string_view label) {
  if (target.size() <= 1) {
    const Array value = Array::converted(view, target.type(), label);
    std::memcpy(target.data(), value.data(), value.size() * size_of(value.type()));
    return;
  }
  ArrayView source = view;
  if (source.strides.empty()) {
    source.shape = {static_cast<std::int64_t>(target.size())};
    source.strides = {static_cast<std::int64_t>(size_of(view.type))};
  }
  Converter(file, target, source.shape, label).run(source);
}

}  // namespace bridle::cli
