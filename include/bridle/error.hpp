// How a call into Bridle fails. Included by <bridle/bridle.hpp>.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#define BRIDLE_API __attribute__((visibility("default")))

namespace bridle {

/// Later releases add statuses, and keep these numbers.
enum class Status : std::uint8_t {
  ok = 0,
  // The run failed.
  over_budget = 10,
  over_output = 11,
  out_of_bounds = 12,
  loop_limit = 13,
  cancelled = 14,
  host_function_failed = 15,
  device_error = 16,
  io_error = 17,
  // The call was wrong.
  compile_error = 30,
  bad_input = 31,
  unsupported = 32,
  // Refused before running.
  element_too_heavy = 50,
  over_ceiling = 51,
  too_many_jobs = 52,
  device_busy = 53,
  over_memory = 54,
};

/// The status as reports spell it.
constexpr std::string_view name(Status status) {
  switch (status) {
    case Status::ok: return "ok";
    case Status::over_budget: return "over_budget";
    case Status::over_output: return "over_output";
    case Status::out_of_bounds: return "out_of_bounds";
    case Status::loop_limit: return "loop_limit";
    case Status::cancelled: return "cancelled";
    case Status::host_function_failed: return "host_function_failed";
    case Status::device_error: return "device_error";
    case Status::io_error: return "io_error";
    case Status::compile_error: return "compile_error";
    case Status::bad_input: return "bad_input";
    case Status::unsupported: return "unsupported";
    case Status::element_too_heavy: return "element_too_heavy";
    case Status::over_ceiling: return "over_ceiling";
    case Status::too_many_jobs: return "too_many_jobs";
    case Status::device_busy: return "device_busy";
    case Status::over_memory: return "over_memory";
  }
  return "";
}

/// What every expected failure throws. `what()` is one plain sentence.
class BRIDLE_API Error : public std::exception {
 public:
  /// `work`, `asked`, `limit` and an `index` past 2^63 - 1 are unsigned; every other number is signed.
  using Fact = std::variant<std::int64_t, std::uint64_t, std::string>;
  using Facts = std::map<std::string, Fact, std::less<>>;

  Error(Status status, std::string message, Facts facts = {})
      : status_(status), message_(std::move(message)), facts_(std::move(facts)) {}

  const char* what() const noexcept override { return message_.c_str(); }
  Status status() const noexcept { return status_; }

  /// Whichever of these apply: `source`, `line`, `column`, `excerpt` (the line, with a caret below it),
  /// `fix`, `element`, `function`, `buffer`, `axis`, `index`, `asked`, `limit`, `work`, `device`,
  /// `trace` (as text), and a pipeline's `stage` and `step`, which count from 1.
  const Facts& facts() const noexcept { return facts_; }

 private:
  Status status_;
  std::string message_;
  Facts facts_;
};

/// The failure for a person to read: its place, message, excerpt and fix, on several lines. Unlike those, it
/// holds no character that could drive a terminal.
BRIDLE_API std::string describe(const Error& error);

}  // namespace bridle
