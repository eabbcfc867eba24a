// Numbers as people type them. Whole numbers never pass through a float, so 1e19 and 2^53 + 1 are exact.
// Each function throws `bad_input`.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <string_view>

namespace bridle::cli {

/// `1000`, `1_000`, `1e9` or `2.5e3`, given to `option`.
std::uint64_t parse_count(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most);

/// Counts joined by `x`.
Shape parse_shape(std::string_view text);

ParamValue parse_param(const Declaration& param, std::string_view text);

}  // namespace bridle::cli
