// The options of the commands.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "call.hpp"

namespace bridle::cli {

struct Option {
  const char* group;
  const char* name;
  const char* form;  ///< Of its value, if it takes one. One with `=` may be given again for another name.
  const char* help;
  /// Takes the words as typed, since CLI11's own conversions would round or wrap large numbers.
  void (*apply)(Call& call, const std::vector<std::string>& words);

  bool is_flag() const { return *form == '\0'; }
  bool repeats() const { return std::string_view(form).find('=') != std::string_view::npos; }
};

std::vector<Option> options_of(Command command);

/// Throws `bad_input`, which quotes `form`, or names what is given twice.
std::vector<Binding> parse_bindings(const std::vector<std::string>& words, std::string_view form);

}  // namespace bridle::cli
