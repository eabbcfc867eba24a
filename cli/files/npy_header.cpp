#include "files/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "base/refuse.hpp"
#include "base/values.hpp"

namespace bridle::cli {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// NumPy's code for each DataType, in its order.
constexpr std::string_view type_codes[] = {"b1", "i1", "u1", "i2", "u2", "i4",
                                           "u4", "i8", "u8", "f2", "f4", "f8"};

/// These bound the parser's memory and its stack. A kernel's own records nest no deeper.
constexpr std::size_t max_header_bytes = std::size_t{4} << 20;
constexpr int max_depth = 256;

/// The format allows any spelling that numpy.dtype takes. These mean the same on every platform.
constexpr std::string_view type_letters = "?bBhHiIqQefd";
constexpr std::string_view type_names[] = {"bool",   "int8",  "uint8",  "int16",   "uint16",  "int32",
                                           "uint32", "int64", "uint64", "float16", "float32", "float64"};

/// As NumPy writes it, but for the byte order.
std::string_view plain_code(std::string_view code) {
  const auto* named = std::ranges::find(type_names, code);
  if (named != std::end(type_names)) return type_codes[named - std::begin(type_names)];
  code.remove_prefix(code.find_first_of("<>|=") == 0 ? 1 : 0);
  const std::size_t letter = code.size() == 1 ? type_letters.find(code[0]) : std::string_view::npos;
  return letter == std::string_view::npos ? code : type_codes[letter];
}

/// Reads the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}`.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, std::string_view path) : rest_(text), path_(path) {}

  NpyHeader parse() {
    std::optional<Dtype> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    while (!next_is("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        descr = dtype(0);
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
    return {std::move(*descr), *fortran_order, *shape};
  }

 private:
  [[noreturn]] void damaged() const { refuse("`{}` has a damaged .npy header", path_); }
  [[noreturn]] void too_many_axes() const { refuse("`{}` has more than {} axes", path_, max_axes); }
  [[noreturn]] void unknown_type(std::string_view code) const {
    refuse("`{}` has the type `{}`, which is not one that NumPy writes", path_, excerpt(code, 40));
  }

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

  /// Escapes are kept as they are, since no name in a kernel needs one.
  std::string_view quoted() {
    take("u");  // Python 2 wrote this.
    const std::string_view quote = next_is("\"") ? "\"" : "'";
    expect(quote);
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != quote[0]) end += rest_[end] == '\\' ? 2 : 1;
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    expect("False");
    return false;
  }

  std::int64_t take_count(std::string_view& text) const {
    std::int64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || count < 0) damaged();
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return count;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!next_is(")")) {
      if (shape.size() == max_axes) too_many_axes();
      shape.push_back(take_count(rest_));
      take("L");  // And this.
      if (!take(",")) break;
    }
    expect(")");
    return shape;
  }

  std::int64_t times(std::int64_t bytes, std::optional<std::int64_t> count) const {
    if (!count || __builtin_mul_overflow(bytes, *count, &bytes)) damaged();
    return bytes;
  }

  /// `'<f4'`, `[member, ...]` or `(dtype, shape)`.
  Dtype dtype(int depth) {
    if (depth > max_depth) refuse("`{}` has records nested more than {} deep", path_, max_depth);
    if (take("(")) return shaped(depth);
    return take("[") ? record(depth) : plain(quoted());
  }

  /// The rest of a tuple: a dtype, and perhaps a shape.
  Dtype shaped(int depth) {
    Dtype type = dtype(depth + 1);
    if (take(",") && !next_is(")")) {
      const Shape outer = next_is("(") ? tuple() : Shape{take_count(rest_)};
      type.shape.insert(type.shape.begin(), outer.begin(), outer.end());
      if (type.shape.size() > max_axes) too_many_axes();
      take(",");
    }
    expect(")");
    return type;
  }

  /// Members lie end to end: NumPy lists padding as a member with no name.
  Dtype record(int depth) {
    Dtype type;
    while (!next_is("]")) {
      expect("(");
      const std::string_view name = member_name();
      expect(",");
      Dtype& member = type.members.emplace_back(shaped(depth));
      member.name = name;
      member.offset = type.item_bytes;
      const std::int64_t bytes = times(member.item_bytes, value_count(member.shape));
      if (__builtin_add_overflow(member.offset, bytes, &type.item_bytes)) damaged();
      if (!take(",")) break;
    }
    expect("]");
    return type;
  }

  /// `'name'` or `('title', 'name')`.
  std::string_view member_name() {
    if (!take("(")) return quoted();
    quoted();
    expect(",");
    const std::string_view name = quoted();
    expect(")");
    return name;
  }

  /// A type that no kernel reads still needs its size, so that the members after it can be found.
  Dtype plain(std::string_view code) const {
    std::string_view rest = plain_code(code);
    if (rest.starts_with('O')) refuse("`{}` holds Python objects, which only Python can read", path_);
    if (rest.find_first_of("biufcmMSUV") != 0 || rest.find_first_of("0123456789") != 1) unknown_type(code);
    const char kind = rest[0];
    rest.remove_prefix(1);
    const std::int64_t bytes = times(kind == 'U' ? 4 : 1, take_count(rest));
    const bool has_unit = (kind == 'm' || kind == 'M') && rest.starts_with('[') && rest.ends_with(']');
    if (!rest.empty() && !has_unit) unknown_type(code);
    return {.item_bytes = bytes, .code = code};
  }

  std::string_view rest_;
  std::string_view path_;
};

std::string tuple_text(const Shape& shape) {
  std::string text;
  for (const std::int64_t length : shape) text += fmt::format("{}, ", length);
  return "(" + text + ")";
}

std::string code_text(DataType type) {
  return fmt::format("'{}{}'", size_of(type) == 1 ? '|' : native_order,
                     type_codes[static_cast<std::size_t>(type)]);
}

/// Takes off the front of `fields` those whose names start with `prefix`, and describes them as a record.
std::string record_text(std::span<const Field>& fields, const std::string& prefix) {
  std::string text = "[";
  while (!fields.empty() && fields[0].name.starts_with(prefix)) {
    const Field& field = fields[0];
    const std::size_t dot = field.name.find('.', prefix.size());
    text += fmt::format("('{}', ", field.name.substr(prefix.size(), dot - prefix.size()));
    if (dot != std::string::npos) {
      text += record_text(fields, field.name.substr(0, dot + 1));
    } else {
      text += code_text(field.type) + (field.shape.empty() ? "" : ", " + tuple_text(field.shape));
      fields = fields.subspan(1);
    }
    text += "), ";
  }
  return text + "]";
}

}  // namespace

std::optional<DataType> Dtype::data_type() const {
  const auto* found = std::ranges::find(type_codes, plain_code(code));
  if (found == std::end(type_codes)) return std::nullopt;
  return static_cast<DataType>(found - std::begin(type_codes));
}

bool Dtype::byte_swapped() const {
  return item_bytes > 1 && code.starts_with(native_order == '<' ? '>' : '<');
}

NpyHeader take_npy_header(std::string_view& bytes, std::string_view path) {
  const auto take = [&](std::size_t count) {
    if (count > bytes.size()) refuse("`{}` is cut short inside its header", path);
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  const auto take_number = [&](std::size_t width) {
    std::size_t number = 0;
    for (std::size_t k = 0; k < width; ++k)
      number |= std::size_t{static_cast<unsigned char>(take(1)[0])} << (8 * k);
    return number;
  };
  take(npy_magic.size());
  const std::size_t major = take_number(1);
  const std::size_t minor = take_number(1);
  if (major < 1 || major > 3 || minor != 0) {
    refuse("`{}` is .npy version {}.{}, and only 1.0, 2.0 and 3.0 are known", path, major, minor);
  }
  const std::string_view text = take(take_number(major == 1 ? 2 : 4));
  if (text.size() > max_header_bytes)
    refuse("`{}` has a header of over {} MiB", path, max_header_bytes >> 20);
  return HeaderParser(text, path).parse();
}

std::string npy_header(std::span<const Field> fields, const Shape& shape) {
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}",
                                 fields[0].name.empty() ? code_text(fields[0].type) : record_text(fields, ""),
                                 tuple_text(shape));
  // The values start at a multiple of this, so that a reader can map them.
  constexpr std::size_t alignment = 64;
  const std::size_t width = text.size() + alignment <= UINT16_MAX ? 2 : 4;
  std::string header = std::string(npy_magic) + std::string{width == 2 ? '\1' : '\2', '\0'};
  text.append(alignment - 1 - (header.size() + width + text.size()) % alignment, ' ');
  text += '\n';
  for (std::size_t k = 0; k < width; ++k) header += static_cast<char>(text.size() >> (8 * k));
  return header + text;
}

}  // namespace bridle::cli
