// Text that a stranger may have written. All of it is in this header, so that the command line can share it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace bridle {

inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// The bytes of the character that `text` starts with, or 0 if that is not UTF-8.
inline std::size_t utf8_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  const std::size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  if (text.size() < length || !std::ranges::all_of(text.substr(1, length - 1), continues_character)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (first == 0xE0 && second < 0xA0) || (first == 0xF0 && second < 0x90);
  const bool no_character = (first == 0xED && second >= 0xA0) || (first == 0xF4 && second >= 0x90);
  return overlong || no_character ? 0 : length;
}

inline bool drives_terminal(std::string_view character) {
  // The last two ranges reorder the text that follows them.
  return (character < " " && character != "\n" && character != "\t") ||
         (character >= "\x7F" && character <= "\xC2\x9F") ||
         (character >= "\xE2\x80\xAA" && character <= "\xE2\x80\xAE") ||
         (character >= "\xE2\x81\xA6" && character <= "\xE2\x81\xA9");
}

/// With `?` for each control character but newline and tab, and for each byte that is not UTF-8.
inline std::string fit_for_terminal(std::string_view text) {
  std::string fit;
  fit.reserve(text.size());
  while (!text.empty()) {
    const std::string_view character = text.substr(0, utf8_length(text));
    fit += character.empty() || drives_terminal(character) ? "?" : character;
    text.remove_prefix(std::max<std::size_t>(character.size(), 1));
  }
  return fit;
}

}  // namespace bridle
