#include "files/png_writer.hpp"

#include <cmath>
#include <new>
#include <span>
#include <vector>

#include "base/refuse.hpp"
#include "base/values.hpp"
#include "files/libpng.hpp"

namespace bridle::cli {
namespace {

template <class T>
std::uint64_t to_samples(const T* values, std::span<png_byte> samples) {
  std::uint64_t clipped = 0;
  for (png_byte& sample : samples) {
    const double rounded = std::rint(static_cast<double>(*values++));
    sample = rounded > 255 ? 255 : rounded >= 0 ? static_cast<png_byte>(rounded) : 0;
    clipped += sample != rounded;
  }
  return clipped;
}

/// PNG puts the high byte first.
std::uint64_t to_samples(const std::uint16_t* values, std::span<png_byte> bytes) {
  for (std::size_t k = 0; k < bytes.size(); k += 2) png_save_uint_16(&bytes[k], *values++);
  return 0;
}

class Encoder {
 public:
  explicit Encoder(OutputFile& file)
      : guard_(Status::io_error, fmt::format("cannot write `{}`", file.path())),
        png_(png_create_write_struct(PNG_LIBPNG_VER_STRING, &guard_, PngGuard::on_error,
                                     PngGuard::on_warning)),
        info_(png_create_info_struct(png_)) {
    if (!info_) {
      png_destroy_write_struct(&png_, nullptr);
      throw std::bad_alloc();
    }
    png_set_write_fn(png_, &file, on_write, [](png_structp) {});
  }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() { png_destroy_write_struct(&png_, &info_); }

  void begin(png_uint_32 rows, png_uint_32 columns, std::size_t channels, int bits) {
    static constexpr int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                           PNG_COLOR_TYPE_RGB_ALPHA};
    guard_.call(png_, [&] {
      png_set_IHDR(png_, info_, columns, rows, bits, colour_types[channels - 1], PNG_INTERLACE_NONE,
                   PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
      png_write_info(png_, info_);
    });
  }

  void add_row(const png_byte* samples) {
    guard_.call(png_, [&] { png_write_row(png_, samples); });
  }

  void end() {
    guard_.call(png_, [&] { png_write_end(png_, nullptr); });
  }

 private:
  static void on_write(png_structp png, png_bytep bytes, std::size_t count) {
    auto& file = *static_cast<OutputFile*>(png_get_io_ptr(png));
    PngGuard::called_back(png, [&] { file.write({reinterpret_cast<const char*>(bytes), count}); });
  }

  PngGuard guard_;
  png_structp png_;
  png_infop info_;
};

bool is_picture(const Shape& shape) {
  const auto within = [&](std::size_t axis, std::int64_t most) {
    return shape[axis] >= 1 && shape[axis] <= most;
  };
  return (shape.size() == 2 || (shape.size() == 3 && within(2, 4))) && within(0, max_png_side) &&
         within(1, max_png_side);
}

}  // namespace

void require_picture(const Shape& shape, std::string_view path) {
  if (is_picture(shape)) return;
  refuse(
      "`{}` cannot hold the shape {}: a PNG is ROWSxCOLUMNS or ROWSxCOLUMNSxCHANNELS, with sides of 1 to {} "
      "and 1 to 4 channels",
      path, shape_text(shape), max_png_side);
}

std::uint64_t write_png(const StoredArray& array, OutputFile& file) {
  const Shape& shape = array.shape();
  require_picture(shape, file.path());
  const auto channels = static_cast<std::size_t>(shape.size() == 3 ? shape[2] : 1);
  const std::size_t row_samples = static_cast<std::size_t>(shape[1]) * channels;
  const int sample_bytes = array.type() == DataType::u16 ? 2 : 1;
  std::vector<png_byte> row(row_samples * sample_bytes);
  std::uint64_t clipped = 0;

  Encoder encoder(file);
  encoder.begin(static_cast<png_uint_32>(shape[0]), static_cast<png_uint_32>(shape[1]), channels,
                8 * sample_bytes);
  for (std::size_t first = 0; first < array.size(); first += row_samples) {
    clipped += with_type(array.type(), [&]<class T>(T) {
      return to_samples(static_cast<const T*>(array.data()) + first, row);
    });
    encoder.add_row(row.data());
  }
  encoder.end();
  return clipped;
}

}  // namespace bridle::cli
