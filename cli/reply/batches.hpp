// What the replies and the timeline all make of a report's batches.
#pragma once

#include <bridle/bridle.hpp>

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::cli {

struct Phase {
  const char* name;
  double seconds;
};

/// In the order in which they happen.
using BatchPhases = std::array<Phase, 6>;
BatchPhases phases_of(const Batch::Phases& seconds);

std::map<std::string_view, std::vector<const Batch*>> by_device(const std::vector<Batch>& batches);

/// One for each device and error that batches failed with, or for a named device that was passed over.
std::vector<std::string> fallback_warnings(const Report& report, const RunOptions& options);

}  // namespace bridle::cli
