#include "npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "refuse.hpp"
#include "values.hpp"

namespace bridle::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// NumPy's code for each DataType, in its order.
constexpr std::string_view type_codes[] = {"b1", "i1", "u1", "i2", "u2", "i4",
                                           "u4", "i8", "u8", "f2", "f4", "f8"};

struct Header {
  std::string_view descr;
  bool fortran_order;
  Shape shape;
};

/// Reads the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}`.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, std::string_view path) : rest_(text), path_(path) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    while (!next_is("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        if (next_is("[")) refuse("`{}` holds records, and an input takes plain numbers or bools", path_);
        descr = quoted();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = tuple();
      } else {
        damaged();
      }
      if (!take(",")) break;
    }
    expect("}");
    skip_space();
    if (!rest_.empty() || !descr || !fortran_order || !shape) damaged();
    return {*descr, *fortran_order, *shape};
  }

 private:
  [[noreturn]] void damaged() const { refuse("`{}` has a damaged .npy header", path_); }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool next_is(std::string_view token) {
    skip_space();
    return rest_.starts_with(token);
  }

  bool take(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) damaged();
  }

  std::string_view quoted() {
    const std::string_view quote = next_is("\"") ? "\"" : "'";
    expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    expect("False");
    return false;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!next_is(")")) {
      std::int64_t length = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
      if (error != std::errc() || length < 0 || shape.size() == max_axes) damaged();
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      shape.push_back(length);
      take("L");  // Python 2 wrote this.
      if (!take(",")) break;
    }
    expect(")");
    return shape;
  }

  std::string_view rest_;
  std::string_view path_;
};

[[noreturn]] void refuse_other_format(const MappedFile& file) {
  const std::string extension = extension_of(file.path());
  if (extension == ".png" || extension == ".csv" || extension == ".tsv") {
    throw Error(Status::unsupported,
                fmt::format("cannot read `{}`: an input must be a .npy file", file.path()));
  }
  if (file.bytes().empty()) refuse("`{}` is empty", file.path());
  if (magic.starts_with(file.bytes())) refuse("`{}` is cut short inside its header", file.path());
  if (file.bytes().starts_with("PK")) {
    refuse("`{}` is an archive, not a .npy file; save the array with numpy.save", file.path());
  }
  refuse("`{}` is not a .npy file", file.path());
}

/// Takes the magic, the version and the header off the front of `rest`, and returns the header's text.
std::string_view take_header(std::string_view& rest, std::string_view path) {
  const auto take = [&](std::size_t count) {
    if (count > rest.size()) refuse("`{}` is cut short inside its header", path);
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  };
  const auto take_number = [&](std::size_t bytes) {
    std::size_t number = 0;
    for (std::size_t k = 0; k < bytes; ++k)
      number |= std::size_t{static_cast<unsigned char>(take(1)[0])} << (8 * k);
    return number;
  };
  take(magic.size());
  const std::size_t major = take_number(1);
  const std::size_t minor = take_number(1);
  if (major < 1 || major > 3 || minor != 0) {
    refuse("`{}` is .npy version {}.{}, and only 1.0, 2.0 and 3.0 are known", path, major, minor);
  }
  return take(take_number(major == 1 ? 2 : 4));
}

void set_type(ArrayView& view, std::string_view descr, std::string_view path) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const auto* found = std::ranges::find(type_codes, code);
  if (found == std::end(type_codes)) {
    refuse("`{}` holds the type `{}`, and an input takes bools, integers or floats of up to 64 bits", path,
           descr.substr(0, 32));
  }
  view.type = static_cast<DataType>(found - std::begin(type_codes));
  view.byte_swapped = size_of(view.type) > 1 && descr.starts_with(native_order == '<' ? '>' : '<');
}

void set_fortran_strides(ArrayView& view) {
  auto stride = static_cast<std::int64_t>(size_of(view.type));
  for (const std::int64_t length : view.shape) {
    view.strides.push_back(stride);
    stride *= length;
  }
}

}  // namespace

ArrayView view_npy(const MappedFile& file) {
  std::string_view rest = file.bytes();
  if (!rest.starts_with(magic)) refuse_other_format(file);
  const Header header = HeaderParser(take_header(rest, file.path()), file.path()).parse();

  ArrayView view{.data = rest.data(), .shape = header.shape};
  set_type(view, header.descr, file.path());
  const std::optional<std::int64_t> count = value_count(view.shape);
  const std::size_t present = rest.size() / size_of(view.type);
  if (!count) refuse("`{}` claims the impossible shape {}", file.path(), shape_text(view.shape));
  if (std::cmp_greater(*count, present)) {
    refuse("`{}` is cut short: it holds {} of its {} values", file.path(), present, *count);
  }
  const auto long_axes = std::ranges::count_if(view.shape, [](std::int64_t length) { return length > 1; });
  if (header.fortran_order && *count > 0 && long_axes > 1) set_fortran_strides(view);
  return view;
}

void write_npy(const Array& array, OutputFile& file) {
  std::string shape;
  for (const std::int64_t length : array.shape()) shape += fmt::format("{}, ", length);
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({})}}",
                                   size_of(array.type()) == 1 ? '|' : native_order,
                                   type_codes[static_cast<std::size_t>(array.type())], shape);

  // The values start at a multiple of 64 bytes, so that a reader can map them.
  const std::size_t preamble = magic.size() + 4;
  header.append(63 - (preamble + header.size()) % 64, ' ');
  header += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size()),
                                       static_cast<char>(header.size() >> 8)};
  file.write(std::string(magic) + version_and_length + header);
  file.write({static_cast<const char*>(array.data()), array.size() * size_of(array.type())});
}

}  // namespace bridle::cli
