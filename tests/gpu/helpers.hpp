#pragma once

#include "backend/vulkan/device.hpp"
#include "lang/compile.hpp"
#include "support/devices.hpp"

#include <gmock/gmock.h>
#include <bridle/error.hpp>

#include <memory>
#include <string>

namespace bridle::test {

/// The device that `gpu` names. Throws if there is none.
inline std::shared_ptr<const vulkan::Device> open_device() {
  const auto instance = std::make_shared<vulkan::Instance>(validates_vulkan());
  return std::make_shared<vulkan::Device>(instance, vulkan::list_adapters(*instance).at(0));
}

inline ir::Kernel checked(const std::string& text) {
  Source source("test", text);
  return lang::compile(source);
}

/// Matches a function that throws an Error whose message holds `words`.
inline auto fails_with(Status status, const std::string& words = "") {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::status, status),
                                               testing::Property(&Error::what, testing::HasSubstr(words))));
}

}  // namespace bridle::test
