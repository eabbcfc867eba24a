#include "csv/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/refuse.hpp"
#include "base/values.hpp"

namespace bridle::cli {
namespace {

using namespace std::string_view_literals;

std::optional<std::string> as_utf8(std::string_view bytes, const char* encoding) {
  const iconv_t converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw Error(Status::unsupported, fmt::format("this system cannot read {}", encoding));
  std::string text;
  std::array<char, 16384> chunk;
  char* from = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  for (bool more = true; more;) {
    char* to = chunk.data();
    std::size_t room = chunk.size();
    more = ::iconv(converter, &from, &left, &to, &room) == static_cast<std::size_t>(-1) && errno == E2BIG;
    text.append(chunk.data(), to);
  }
  ::iconv_close(converter);
  return left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

/// By the byte order mark, or else by the zero byte of a first character that is in Latin-1.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return "UTF-16BE";
  return nullptr;
}

/// The bytes of the white space that `text` starts with, no-break spaces included.
std::size_t space_bytes(std::string_view text) {
  for (const std::string_view space :
       {" "sv, "\t"sv, "\r"sv, "\n"sv, "\u00A0"sv, "\u2009"sv, "\u200B"sv, "\u202F"sv, "\uFEFF"sv}) {
    if (text[0] == space[0] && text.starts_with(space)) return space.size();
  }
  return 0;
}

}  // namespace

TableText::TableText(std::string path) : file_(std::move(path)), text_(file_.bytes()) {
  if (text_.starts_with("PK\3\4") || text_.starts_with("\xD0\xCF\x11\xE0"))
    refuse("`{}` is a workbook or an archive, not text; save the sheet as CSV", file_.path());
  if (const char* encoding = wide_encoding(text_)) {
    std::optional<std::string> decoded = as_utf8(text_, encoding);
    if (!decoded) refuse("`{}` starts as {} text, but is damaged or cut short", file_.path(), encoding);
    text_ = decoded_ = std::move(*decoded);
    file_.release_pages();
  }
  if (text_.starts_with("\x93NUMPY") || text_.starts_with("\x89PNG") || text_.starts_with("\x1F\x8B"))
    refuse("`{}` is not a table, since it is not text", file_.path());
  while (text_.starts_with("\uFEFF")) text_.remove_prefix("\uFEFF"sv.size());
  if (text_.ends_with('\x1A')) text_.remove_suffix(1);  // How DOS ends a file.
}

std::string clean_text(std::string_view cell) {
  std::string decoded;
  if (std::ranges::any_of(cell, [](unsigned char byte) { return byte >= 0x80; }) && !as_utf8(cell, "UTF-8"))
    cell = decoded = as_utf8(cell, "WINDOWS-1252").value_or(std::string(cell));
  std::string clean;
  while (!cell.empty()) {
    const std::size_t spaces = space_bytes(cell);
    if (spaces == 0) {
      clean += cell[0];
    } else if (!clean.empty() && !clean.ends_with(' ')) {
      clean += ' ';
    }
    cell.remove_prefix(spaces > 0 ? spaces : cell.starts_with("\"\"") ? 2 : 1);
  }
  if (clean.ends_with(' ')) clean.pop_back();
  return clean;
}

std::string lower_case(std::string text) {
  char before = 0;
  for (char& letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_latin_capital = before == '\xC3' && byte >= 0x80 && byte <= 0x9E && byte != 0x97;
    if ((byte >= 'A' && byte <= 'Z') || is_latin_capital) letter = static_cast<char>(byte + ('a' - 'A'));
    before = letter;
  }
  return text;
}

std::string cited(std::string_view text) { return fmt::format("`{}`", excerpt(text)); }

}  // namespace bridle::cli
