#include "reply/batches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/values.hpp"

namespace bridle::cli {
namespace {

bool overlap(const Batch& a, const Batch& b) {
  return a.first < b.first + b.elements && b.first < a.first + a.elements;
}

std::string_view kind_of(std::string_view device) { return device.substr(0, device.find(':')); }

}  // namespace

BatchPhases phases_of(const Batch::Phases& seconds) {
  static_assert(sizeof seconds == std::tuple_size_v<BatchPhases> * sizeof(double), "every phase has a name");
  return {{{"pack", seconds.pack},
           {"wait", seconds.wait},
           {"upload", seconds.upload},
           {"compute", seconds.compute},
           {"download", seconds.download},
           {"merge", seconds.merge}}};
}

std::map<std::string_view, std::vector<const Batch*>> by_device(const std::vector<Batch>& batches) {
  std::map<std::string_view, std::vector<const Batch*>> groups;
  for (const Batch& batch : batches) groups[batch.device].push_back(&batch);
  return groups;
}

std::vector<std::string> fallback_warnings(const Report& report, const RunOptions& options) {
  struct Moved {
    std::size_t batches = 0;
    std::set<std::string> to;
  };
  std::map<std::pair<std::string_view, std::string_view>, Moved> failures;
  for (const Batch& failed : report.batches) {
    if (failed.error.empty()) continue;
    Moved& moved = failures[{failed.device, failed.error}];
    ++moved.batches;
    for (const Batch& other : report.batches) {
      if (other.error.empty() && overlap(failed, other)) moved.to.insert(other.device);
    }
  }
  std::vector<std::string> warnings;
  warnings.reserve(failures.size());
  for (const auto& [cause, moved] : failures) {
    warnings.push_back(fmt::format(
        "{} batch{} failed on {} and ran again on {}: {}", moved.batches, moved.batches == 1 ? "" : "es",
        cause.first, moved.to.empty() ? report.device : joined({moved.to.begin(), moved.to.end()}),
        cause.second));
  }
  if (failures.empty() && options.device != "auto" && kind_of(options.device) != kind_of(report.device)) {
    warnings.push_back(fmt::format("the job ran on {}, not {}: {}", report.device, options.device,
                                   report.plan().device.reason));
  }
  return warnings;
}

}  // namespace bridle::cli
