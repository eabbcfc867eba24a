#pragma once

#include "formula/syntax.hpp"

#include <string_view>

namespace bridle::formula {

/// By Python's grammar for expressions, with operators on constants folded. Throws a Mistake.
Syntax parse(std::string_view text);

}  // namespace bridle::formula
