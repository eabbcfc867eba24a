#include "reply/terminal.hpp"

#include <algorithm>
#include <cstddef>

namespace bridle::cli {
namespace {

/// Of the character that `text` starts with; 0 if it starts with none. A control cannot hide in a long form.
/// The library's `utf8_length` is the same, but is no part of its API.
std::size_t character_bytes(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return 1;
  const std::size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  if (first < 0xC2 || first > 0xF4 || text.size() < length) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  if ((first == 0xE0 && second < 0xA0) || (first == 0xF0 && second < 0x90)) return 0;
  if ((first == 0xED && second >= 0xA0) || (first == 0xF4 && second >= 0x90)) return 0;
  const auto continues = [](unsigned char byte) { return (byte & 0xC0) == 0x80; };
  return std::ranges::all_of(text.substr(1, length - 1), continues) ? length : 0;
}

bool is_control(std::string_view character) {
  // The last two ranges reorder the text that follows them.
  return (character < " " && character != "\n" && character != "\t") ||
         (character >= "\x7F" && character <= "\xC2\x9F") ||
         (character >= "\xE2\x80\xAA" && character <= "\xE2\x80\xAE") ||
         (character >= "\xE2\x81\xA6" && character <= "\xE2\x81\xA9");
}

}  // namespace

std::string fit_for_terminal(std::string_view text) {
  std::string fit;
  fit.reserve(text.size());
  while (!text.empty()) {
    const std::string_view character = text.substr(0, character_bytes(text));
    fit += character.empty() || is_control(character) ? "?" : character;
    text.remove_prefix(std::max<std::size_t>(character.size(), 1));
  }
  return fit;
}

}  // namespace bridle::cli
