#include "files/png_reader.hpp"

#include <array>
#include <cstring>
#include <limits>
#include <new>
#include <type_traits>
#include <vector>

#include "base/numbers.hpp"
#include "base/values.hpp"
#include "files/libpng.hpp"

namespace bridle::cli {
namespace {

/// Deflate spends at least two bits on 258 bytes.
constexpr std::uint64_t max_inflation = 1032;

/// Where the pixels of one pass lie. A picture that is not interlaced has one, with every pixel.
struct Pass {
  std::size_t first_row = 0;
  std::size_t row_step = 1;
  std::size_t first_column = 0;
  std::size_t column_step = 1;
};

class Decoder {
 public:
  explicit Decoder(const MappedFile& file)
      : file_(file),
        guard_(Status::bad_input, fmt::format("`{}` is a damaged PNG", file.path())),
        png_(
            png_create_read_struct(PNG_LIBPNG_VER_STRING, &guard_, PngGuard::on_error, PngGuard::on_warning)),
        info_(png_create_info_struct(png_)) {
    if (!info_) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_read_fn(png_, this, on_read);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  PngHeader begin() {
    if (!file_.bytes().starts_with(png_magic)) refuse("`{}` is not a PNG file", file_.path());
    guard_.call(png_, [this] {
      // Text and profiles are skipped unread, so they can take no memory.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Its own refusal would not say why.
      png_read_info(png_, info_);
    });
    const std::int64_t rows = png_get_image_height(png_, info_);
    const std::int64_t columns = png_get_image_width(png_, info_);
    if (rows > max_png_side || columns > max_png_side)
      refuse("`{}` has {}x{} pixels, and a side may have at most {}", file_.path(), rows, columns,
             max_png_side);
    if (rows * png_get_rowbytes(png_, info_) > max_inflation * file_.bytes().size())
      refuse("`{}` is too short for the {}x{} pixels that it claims", file_.path(), rows, columns);
    is_wide_ = png_get_bit_depth(png_, info_) == 16;
    channels_ = png_get_channels(png_, info_);
    if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE) read_palette();
    PngHeader header{is_wide_ ? DataType::u16 : DataType::u8, {rows, columns}};
    if (channels_ > 1) header.shape.push_back(static_cast<std::int64_t>(channels_));
    return header;
  }

  /// Calls `store(row, column, channel, sample)` once for each sample.
  template <class Store>
  void read(const Store& store) {
    guard_.call(png_, [this] {
      png_set_packing(png_);
      png_read_update_info(png_, info_);
    });
    const std::size_t rows = png_get_image_height(png_, info_);
    const std::size_t columns = png_get_image_width(png_, info_);
    std::vector<png_byte> bytes(png_get_rowbytes(png_, info_));
    for (const Pass& pass : passes()) {
      for (std::size_t row = pass.first_row; row < rows && pass.first_column < columns;
           row += pass.row_step) {
        guard_.call(png_, [&] { png_read_row(png_, bytes.data(), nullptr); });
        const png_byte* next = bytes.data();
        for (std::size_t column = pass.first_column; column < columns; column += pass.column_step) {
          const png_byte* pixel = palette_.empty() ? next : colour_of(*next);
          next += palette_.empty() ? channels_ * (is_wide_ ? 2 : 1) : 1;
          for (std::size_t k = 0; k < channels_; ++k)
            store(row, column, k, is_wide_ ? png_get_uint_16(pixel + 2 * k) : pixel[k]);
        }
      }
    }
    guard_.call(png_, [this] { png_read_end(png_, nullptr); });
  }

 private:
  void read_palette() {
    png_colorp colours = nullptr;
    png_bytep alphas = nullptr;
    int count = 0;
    int alpha_count = 0;
    png_get_PLTE(png_, info_, &colours, &count);
    png_get_tRNS(png_, info_, &alphas, &alpha_count, nullptr);
    if (count == 0) refuse("`{}` is a damaged PNG: its palette is empty", file_.path());
    for (int k = 0; k < count; ++k) {
      const png_byte alpha = k < alpha_count ? alphas[k] : 255;
      palette_.push_back({colours[k].red, colours[k].green, colours[k].blue, alpha});
    }
    channels_ = alpha_count > 0 ? 4 : 3;
  }

  const png_byte* colour_of(png_byte index) const {
    if (index >= palette_.size())
      refuse("`{}` is a damaged PNG: it uses colour {} of a palette of {}", file_.path(), index,
             palette_.size());
    return palette_[index].data();
  }

  std::vector<Pass> passes() const {
    if (png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE) return {Pass{}};
    const auto size = [](int figure) { return static_cast<std::size_t>(figure); };
    std::vector<Pass> all(PNG_INTERLACE_ADAM7_PASSES);
    for (int k = 0; k < PNG_INTERLACE_ADAM7_PASSES; ++k) {
      all[size(k)] = {size(PNG_PASS_START_ROW(k)), size(PNG_PASS_ROW_OFFSET(k)), size(PNG_PASS_START_COL(k)),
                      size(PNG_PASS_COL_OFFSET(k))};
    }
    return all;
  }

  static void on_read(png_structp png, png_bytep bytes, std::size_t count) {
    auto& self = *static_cast<Decoder*>(png_get_io_ptr(png));
    const std::string_view rest = self.file_.bytes().substr(self.taken_);
    if (count > rest.size()) png_error(png, "it is cut short");
    std::memcpy(bytes, rest.data(), count);
    if (self.taken_ % max_resident_bytes + count >= max_resident_bytes) self.file_.release_pages();
    self.taken_ += count;
  }

  const MappedFile& file_;
  PngGuard guard_;
  png_structp png_;
  png_infop info_;
  std::size_t taken_ = 0;
  bool is_wide_ = false;
  std::size_t channels_ = 0;
  std::vector<std::array<png_byte, 4>> palette_;
};

template <class T>
bool fits(unsigned sample) {
  if constexpr (std::is_integral_v<T>) return std::in_range<T>(sample);
  return !std::is_same_v<T, Byte> || sample <= 1;
}

}  // namespace

PngHeader read_png_header(const MappedFile& file, std::uint64_t pixel_limit) {
  PngHeader header = Decoder(file).begin();
  const auto pixels = static_cast<std::uint64_t>(header.shape[0] * header.shape[1]);
  if (pixels <= pixel_limit) return header;
  throw Error(Status::over_memory,
              fmt::format("`{}` has {} pixels, and --pixel-limit is {}", file.path(), pixels, pixel_limit),
              {{"file", file.path()}, {"asked", pixels}, {"limit", pixel_limit}});
}

StoredArray read_png(const MappedFile& file, DataType type, const std::string& name, const MakeArray& make) {
  Decoder decoder(file);
  StoredArray array = make(name, type, decoder.begin().shape);
  const auto columns = static_cast<std::size_t>(array.shape()[1]);
  const auto channels = static_cast<std::size_t>(array.shape().size() == 3 ? array.shape()[2] : 1);
  with_type(type, [&]<class T>(T) {
    T* const values = static_cast<T*>(array.data());
    decoder.read([&](std::size_t row, std::size_t column, std::size_t channel, unsigned sample) {
      if (!fits<T>(sample)) {
        refuse("`{}` has the sample {} at [{}, {}], and the {} input `{}` takes {}", file.path(), sample, row,
               column, bridle::name(type), name, range_text(type));
      }
      values[(row * columns + column) * channels + channel] = static_cast<T>(sample);
    });
  });
  return array;
}

}  // namespace bridle::cli
