// Runs through the public API.
#pragma once

#include "support/devices.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

namespace bridle::test {

inline Report run(const std::string& source, const Arguments& arguments,
                  const RunOptions& options = {.device = "gpu"}) {
  return shared_runtime().run(shared_runtime().compile(source), arguments, options);
}

template <class T>
std::vector<T> result(const Report& report, std::string_view name = "o") {
  const std::span<T> values = report[name].values<T>();
  return {values.begin(), values.end()};
}

/// The same work, and the same bits in every result.
inline void expect_as_interpreted(const std::string& source, const Arguments& arguments) {
  const Report expected = run(source, arguments, {.device = "interp"});
  const Report actual = run(source, arguments);
  EXPECT_EQ(actual.work, expected.work) << source;
  for (const auto& [name, values] : expected.results) {
    ASSERT_EQ(actual[name].shape(), values.shape()) << name << " of " << source;
    const auto bytes = [](const Array& array) {
      return std::span(static_cast<const char*>(array.data()), array.size() * size_of(array.type()));
    };
    EXPECT_TRUE(std::ranges::equal(bytes(actual[name]), bytes(values)))
        << name << " of " << actual.elements << " elements of " << source;
  }
}

inline bool gpu_caps_loops() {
  const std::vector<DeviceInfo> devices = shared_runtime().devices();
  const auto gpu = std::ranges::find(devices, "gpu:0", &DeviceInfo::device);
  if (gpu == devices.end()) throw std::runtime_error("there is no GPU");
  return std::ranges::any_of(gpu->findings,
                             [](const auto& line) { return line.starts_with("loops: capped"); });
}

}  // namespace bridle::test
