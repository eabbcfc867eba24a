// Rewrites of a random kernel that must not change its results. They check the front end, which every device
// shares.
#pragma once

#include <optional>
#include <string>

namespace bridle::test {

/// With its stretching arrays, if it has any, too long for registers.
std::optional<std::string> stretched(const std::string& source);

/// With its annotated variables, if it has any, as fields: some of a record, and some of an item at a
/// computed index in a long array of records.
std::optional<std::string> boxed(const std::string& source);

}  // namespace bridle::test
