#include "progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

namespace bridle::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds quiet_time{500};
constexpr std::chrono::milliseconds redraw_time{100};

std::string time_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.0f} h", seconds / 3600);
}

std::string progress_text(const Progress& progress, std::chrono::duration<double> spent) {
  if (progress.elements_done == 0)
    return fmt::format("0% of {} elements, after {}", progress.elements, time_text(spent.count()));
  const double done = static_cast<double>(progress.elements_done) / static_cast<double>(progress.elements);
  return fmt::format("{:.0f}% of {} elements, {:.3g} ops, about {} left", std::floor(100 * done),
                     progress.elements, static_cast<double>(progress.work),
                     time_text(spent.count() * (1 - done) / done));
}

/// A line that wrapped could not be erased.
void draw(std::string line) {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && line.size() >= size.ws_col)
    line.resize(size.ws_col - 1U);
  std::fputs(fmt::format("\r{}\033[K", line).c_str(), stderr);
}

}  // namespace

bool can_show_progress() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

Report wait_showing_progress(JobHandle job, const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  bool is_drawn = false;
  while (!job.wait_for(is_drawn ? redraw_time : quiet_time) && !stop.stop_requested()) {
    draw(progress_text(job.progress(), Clock::now() - start));
    is_drawn = true;
  }
  if (is_drawn) draw("");
  return std::move(job).wait();
}

}  // namespace bridle::cli
