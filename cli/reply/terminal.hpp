// Replies quote sources, cells and file names, any of which a stranger may have written.
#pragma once

#include <string>
#include <string_view>

namespace bridle::cli {

/// With `?` for each control character but newline and tab, and for each byte that is not UTF-8.
std::string fit_for_terminal(std::string_view text);

}  // namespace bridle::cli
