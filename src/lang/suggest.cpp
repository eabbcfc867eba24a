#include "lang/suggest.hpp"

#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bridle::lang {
namespace {

// A longer name is abridged, and gets no suggestion.
constexpr std::size_t longest_name = 40;

constexpr std::pair<std::string_view, std::string_view> foreign_words[] = {
    {"switch", "write `match`"},
    {"import", "write `use`"},
    {"double", "write `f64`"},
    {"step", "a range goes up by one: multiply its variable instead"},
    {"and", "write `&&`"},
    {"or", "write `||`"},
    {"not", "write `!`"},
    {"elif", "write `else if`"},
    {"as", "a cast is a call, such as `f32(x)`"},
    {"var", "write `let`"},
    {"def", "write `fn`"},
    {"function", "write `fn`"},
    {"lerp", "write `mix`"},
    {"ln", "write `log`"},
    {"fmod", "write `a % b`"},
    {"uint", "write `u32`"},
};

bool equal_but_for_case(char a, char b) { return (a | 0x20) == (b | 0x20); }

// Whether at most `edits` insertions, deletions, replacements or swaps of neighbours make one of the other.
bool is_within(std::string_view a, std::string_view b, std::size_t edits) {
  const auto same = std::ranges::mismatch(a, b, equal_but_for_case).in1 - a.begin();
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a.empty() || b.empty()) return std::max(a.size(), b.size()) <= edits;
  if (edits-- == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return is_within(a.substr(1), b, edits) || is_within(a, b.substr(1), edits) ||
         is_within(a.substr(1), b.substr(1), edits) ||
         (swapped && is_within(a.substr(2), b.substr(2), edits));
}

}  // namespace

std::string ticked(std::string_view text) {
  if (text.size() <= longest_name) return fmt::format("`{}`", text);
  // A formula's names may be in any script, so the cut is between characters.
  std::size_t length = longest_name;
  while (length > 0 && continues_character(text[length])) --length;
  return fmt::format("`{}...`", text.substr(0, length));
}

std::string foreign_word_fix(std::string_view word) {
  const auto* found = std::ranges::find(foreign_words, word, [](const auto& row) { return row.first; });
  return found == std::end(foreign_words) ? "" : std::string(found->second);
}

std::string nearest_name_fix(std::string_view unknown, std::span<const std::string_view> known) {
  if (unknown.size() > longest_name) return "";
  for (std::size_t edits = 0; edits <= std::min<std::size_t>(unknown.size() / 3, 2); ++edits) {
    for (const std::string_view name : known) {
      if (is_within(unknown, name, edits)) return fmt::format("did you mean {}?", ticked(name));
    }
  }
  return "";
}

std::string unknown_name_fix(std::string_view unknown, std::span<const std::string_view> known) {
  const std::string fix = foreign_word_fix(unknown);
  return fix.empty() ? nearest_name_fix(unknown, known) : fix;
}

}  // namespace bridle::lang
