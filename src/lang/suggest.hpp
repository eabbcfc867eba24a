// The wording of messages about names.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bridle::lang {

/// In backticks, and cut short if it is long. Under the name `quoted`, a call could find the standard one.
std::string ticked(std::string_view text);

/// What to write for a word from another language, or nothing.
std::string foreign_word_fix(std::string_view word);

/// A fix that offers the known name nearest to `unknown`, or nothing if none is near.
std::string nearest_name_fix(std::string_view unknown, std::span<const std::string_view> known);
/// For a name in a kernel: the fix for a foreign word, or else that.
std::string unknown_name_fix(std::string_view unknown, std::span<const std::string_view> known);

}  // namespace bridle::lang
