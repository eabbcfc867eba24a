#pragma once

#include <bridle/bridle.hpp>

#include <gmock/gmock.h>

#include <vector>

namespace bridle {

template <class Call>
Error failure_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  return {Status::ok, "it succeeded"};
}

/// What is said of a run that must be `bad_input`.
inline std::string refusal_of(std::string_view source, const Arguments& arguments,
                              const RunOptions& options = {}) {
  Runtime runtime;
  const Error error = failure_of([&] { runtime.run(runtime.compile(source), arguments, options); });
  EXPECT_EQ(name(error.status()), "bad_input") << error.what();
  return describe(error);
}

template <class T>
std::vector<T> values_of(const Array& array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

}  // namespace bridle
