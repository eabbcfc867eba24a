// The errors that the command line finds by itself.
#pragma once

#include <bridle/bridle.hpp>

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace bridle::cli {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(Status::bad_input, fmt::format(format, std::forward<Args>(args)...));
}

/// A path that cannot work is the caller's mistake; a disk that fails is not.
constexpr Status status_of_errno(int code) {
  switch (code) {
    case EACCES:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOENT:
    case ENOTDIR:
    case EPERM:
    case EROFS: return Status::bad_input;
    case ENOMEM: return Status::over_memory;
    default: return Status::io_error;
  }
}

[[noreturn]] inline void fail_on_file(std::string_view verb, std::string_view path, int code) {
  throw Error(status_of_errno(code),
              fmt::format("cannot {} `{}`: {}", verb, path, std::generic_category().message(code)));
}

}  // namespace bridle::cli
