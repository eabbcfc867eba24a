// Measures devices, by running kernels on them as any user would.
#pragma once

#include "runtime/engine.hpp"

#include <bridle/bridle.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace bridle::runtime {

/// Does what Runtime::probe promises. `engine` is the runtime's.
std::vector<Probe> probe(Runtime& runtime, Engine& engine, std::string_view devices);

/// The rates and the latency of the last probe of a device like this one, with the same driver.
std::optional<Probe> cached_probe(const cache::Store& store, const DeviceInfo& device);

}  // namespace bridle::runtime
