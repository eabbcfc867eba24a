// The two ways to fail below the API: an expected failure, and a broken invariant. An author's mistake in a
// kernel is the third, in source.hpp.
#pragma once

#include <fmt/core.h>
#include <bridle/error.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace bridle {

[[noreturn]] void throw_error(Status status, std::string message);

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> message, Args&&... args) {
  throw_error(status, fmt::format(message, std::forward<Args>(args)...));
}

/// Reports a fault in Bridle itself. It throws std::logic_error, since a library must not end its host.
[[noreturn]] void broken(std::string_view invariant);

inline void ensure(bool holds, std::string_view invariant) {
  if (!holds) broken(invariant);
}

}  // namespace bridle
