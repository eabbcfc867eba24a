#include "reply/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "reply/batches.hpp"

namespace bridle::cli {
namespace {

/// Whole numbers, so that no rounding in a reader lets a slice stick out of the one that holds it.
std::int64_t microseconds(double seconds) { return std::llround(seconds * 1e6); }

/// A process's threads are its tracks. Both count from 1.
struct Track {
  std::size_t process;
  std::size_t thread;
};

class Trace {
 public:
  void name_process(std::size_t process, std::string_view name) { add_name("process", {process, 1}, name); }
  void name_track(Track track, std::string_view name) { add_name("thread", track, name); }

  /// One that holds others must come before them.
  void add_slice(Track track, std::string_view name, std::int64_t start, std::int64_t end,
                 std::string_view arguments = "") {
    add(track, name, fmt::format(R"("ph": "X", "ts": {}, "dur": {})", start, end - start), arguments);
  }

  /// End to end, without those that are too short to see.
  void add_phases(Track track, std::span<const Phase> phases, double start) {
    for (const auto& [name, seconds] : phases) {
      const std::int64_t first = microseconds(start);
      start += seconds;
      if (microseconds(start) > first) add_slice(track, name, first, microseconds(start));
    }
  }

  std::string text() const { return "{\"traceEvents\": [\n" + events_ + "\n]}\n"; }

 private:
  void add_name(std::string_view kind, Track track, std::string_view name) {
    add(track, fmt::format("{}_name", kind), R"("ph": "M")", R"("name": )" + json_string(name));
  }

  void add(Track track, std::string_view name, std::string_view fields, std::string_view arguments) {
    events_ += fmt::format(R"({}{{"name": {}, {}, "pid": {}, "tid": {}, "args": {{{}}}}})",
                           events_.empty() ? "" : ",\n", json_string(name), fields, track.process,
                           track.thread, arguments);
  }

  std::string events_;
};

/// The slices of one track must nest, so a batch takes the first that is free.
void add_device(Trace& trace, std::size_t process, std::vector<const Batch*> batches, double job_start) {
  trace.name_process(process, batches[0]->device);
  std::ranges::stable_sort(batches, {}, &Batch::start);
  std::vector<std::int64_t> busy_until;
  for (const Batch* batch : batches) {
    const auto phases = phases_of(batch->seconds);
    const double start = job_start + batch->start;
    double end = start;
    for (const Phase& phase : phases) end += phase.seconds;
    const std::int64_t first = microseconds(start);

    const auto free = std::ranges::find_if(busy_until, [&](std::int64_t until) { return until <= first; });
    const Track track{process, static_cast<std::size_t>(free - busy_until.begin()) + 1};
    if (free == busy_until.end()) {
      busy_until.push_back(0);
      trace.name_track(track, "batches");
    }
    const std::int64_t last = busy_until[track.thread - 1] = std::max(microseconds(end), first + 1);

    std::string arguments = fmt::format(R"("first": {}, "elements": {}, "bytes": {})", batch->first,
                                        batch->elements, batch->bytes);
    if (!batch->error.empty()) arguments += R"(, "error": )" + json_string(batch->error);
    trace.add_slice(track, batch->error.empty() ? "batch" : "failed batch", first, last, arguments);
    trace.add_phases(track, phases, start);
  }
}

}  // namespace

std::string as_timeline(const Ran& ran, std::string_view title) {
  const Seconds& job = ran.report.seconds;
  const Ran::Seconds& own = ran.seconds;
  const Phase phases[] = {{"check", own.check}, {"reserve", own.reserve},   {"read", own.read},
                          {"open", job.open},   {"compile", job.compile},   {"upload", job.upload},
                          {"run", job.run},     {"download", job.download}, {"write", own.write}};
  Trace trace;
  std::size_t process = 1;
  trace.name_process(process, fmt::format("bridle {}", title));
  trace.name_track({process, 1}, "job");
  trace.add_phases({process, 1}, phases, 0);
  for (const auto& [device, batches] : by_device(ran.report.batches))
    add_device(trace, ++process, batches, own.check + own.reserve + own.read);
  return trace.text();
}

}  // namespace bridle::cli
