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

inline std::optional<Error> refusal_of(const std::string& source, const Limits& limits = {}) {
  const FloatMode mode;
  try {
    Source text("k", source);
    lang::compile(text, {}, limits);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t k = 0; k < times; ++k) all += text;
  return all;
}

}  // namespace bridle::test
