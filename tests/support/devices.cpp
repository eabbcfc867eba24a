#include "support/devices.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace bridle::test {
namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace

std::vector<std::string> device_list(const std::string& names) {
  std::istringstream stream(names);
  std::vector<std::string> devices;
  for (std::string name; std::getline(stream, name, ',');) devices.push_back(name);
  return devices;
}

std::vector<std::string> devices_under_test() {
  return device_list(setting("BRIDLE_TEST_DEVICES", "interp,cpu,gpu"));
}

std::vector<std::string> ways_under_test() {
  std::vector<std::string> ways = devices_under_test();
  if (std::ranges::count(ways, "gpu") != 0) ways.emplace_back(resident_worker);
  return ways;
}

bool validates_vulkan() { return setting("BRIDLE_TEST_VALIDATION", "1") != "0"; }

Runtime& shared_runtime() {
  static Runtime runtime({.validate_vulkan = validates_vulkan(), .use_cache = false});
  return runtime;
}

}  // namespace bridle::test
