// The devices that tests run on.
#pragma once

#include <bridle/bridle.hpp>

#include <string>
#include <vector>

namespace bridle::test {

/// Splits names at commas.
std::vector<std::string> device_list(const std::string& names);

/// The comma-separated names in BRIDLE_TEST_DEVICES, or else interp, cpu and gpu. They are not looked for, so
/// a test on a missing device fails.
std::vector<std::string> devices_under_test();

/// For `run_job`: `gpu`, with the resident worker running whatever it can take.
inline constexpr std::string_view resident_worker = "worker";

/// Those devices, and the resident worker if `gpu` is among them.
std::vector<std::string> ways_under_test();

/// Whether GPUs run under the Vulkan validation layer: unless BRIDLE_TEST_VALIDATION is 0.
bool validates_vulkan();

/// One for the process, since opening a GPU is slow.
Runtime& shared_runtime();

}  // namespace bridle::test
