// A run as a trace in Chrome's trace-event format, which Perfetto opens.
#pragma once

#include <string>
#include <string_view>

#include "reply/reply.hpp"

namespace bridle::cli {

/// `title` is the kernel's path or the formula.
std::string as_timeline(const Ran& ran, std::string_view title);

}  // namespace bridle::cli
