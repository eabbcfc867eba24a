#pragma once

#include "base/float_mode.hpp"
#include "lang/compile.hpp"

#include <optional>
#include <string>

namespace bridle::test {

/// The body starts on line 5.
inline std::string kernel_with(const std::string& body) {
  return "let a = input(f32); let u = input(u32)\nlet n = param(i32, 3)\nlet o = output(i32)\nfn element(i) "
         "{\n" +
         body + "\n}\n";
}

inline ir::Kernel compiled(const std::string& source, const Limits& limits = {},
                           const CompileOptions& options = {}) {
  const FloatMode mode;
  Source text("k", source);
  return lang::compile(text, options, limits);
}

inline std::optional<Error> refusal_of(const std::string& source, const Limits& limits = {},
                                       const CompileOptions& options = {}) {
  try {
    compiled(source, limits, options);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

/// The refusal's message, or "accepted".
inline std::string verdict(const std::string& source, const Limits& limits = {},
                           const CompileOptions& options = {}) {
  const std::optional<Error> error = refusal_of(source, limits, options);
  return error ? error->what() : "accepted";
}

inline std::string text_fact(const Error& error, const char* key) {
  const auto found = error.facts().find(key);
  return found == error.facts().end() ? "" : std::get<std::string>(found->second);
}

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t k = 0; k < times; ++k) all += text;
  return all;
}

}  // namespace bridle::test
