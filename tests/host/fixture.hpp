#pragma once

#include "api/helpers.hpp"

#include <string>

namespace bridle {

/// Runs each test on both CPU devices.
class OnCpu : public testing::TestWithParam<const char*> {
 protected:
  static RunOptions options(unsigned threads = 1) { return {.device = GetParam(), .threads = threads}; }

  Report run(std::string_view source, std::int64_t count, Arguments arguments = {}, unsigned threads = 1) {
    arguments.shape = Shape{count};
    return runtime.run(runtime.compile(source), arguments, options(threads));
  }

  Runtime runtime;
};

#define BRIDLE_ON_BOTH_CPUS(suite)                                    \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values("interp", "cpu"), \
                           [](const auto& info) { return info.param; })

inline std::int64_t number_in(const Error& error, const std::string& fact) {
  return std::get<std::int64_t>(error.facts().at(fact));
}

inline std::string text_in(const Error& error, const std::string& fact) {
  return error.facts().contains(fact) ? std::get<std::string>(error.facts().at(fact)) : "";
}

}  // namespace bridle
