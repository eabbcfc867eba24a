// How messages speak of a formula's text.
#pragma once

#include "lang/suggest.hpp"

#include <span>
#include <string>
#include <string_view>

namespace bridle::formula {

/// In backticks, and cut short if it is long. A name may be in any script, so the cut is between characters.
inline std::string quoted(std::string_view text) {
  std::size_t length = 40;
  if (text.size() <= length) return '`' + std::string(text) + '`';
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0) == 0x80) --length;
  return '`' + std::string(text.substr(0, length)) + "...`";
}

/// Offers the nearest known name, or nothing. The language's advice on foreign words would be wrong here.
inline std::string nearest_name_fix(std::string_view unknown, std::span<const std::string_view> known) {
  return lang::foreign_word_fix(unknown).empty() ? lang::nearest_name_fix(unknown, known) : "";
}

}  // namespace bridle::formula
