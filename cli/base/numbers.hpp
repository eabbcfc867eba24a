// Numbers as people type them. Whole numbers never pass through a float, so 1e19 and 2^53 + 1 are exact.
// Each function throws `bad_input`.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bridle::cli {

/// `1000`, `1_000`, `1e9`, `2.5e3` or `2^21`, given to `option`.
std::uint64_t parse_count(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most);

/// Bytes: `4096`, `2^30`, `64MiB`, `1.5GB`.
std::uint64_t parse_size(std::string_view option, std::string_view text);

/// Counts joined by `x`.
Shape parse_shape(std::string_view text);

/// Stores a number that is written as C would, in lower case, unless the type cannot hold it. A float is
/// rounded once. Throws nothing.
bool store_number(std::string_view plain, DataType type, void* target);

/// What a type holds, for a message.
std::string range_text(DataType type);

/// A bool, an integer or a float, as it is spelled; or nothing if the text is none.
std::optional<ParamValue> parse_number(const std::string& name, std::string_view text);

/// As many values as the field has, in C order, with commas between.
Array parse_param(const Field& param, std::string_view text);

}  // namespace bridle::cli
