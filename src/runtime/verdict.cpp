#include "runtime/verdict.hpp"

#include "runtime/fault_error.hpp"

#include <fmt/core.h>

#include <utility>

namespace bridle::runtime {
namespace {

Error::Facts facts_of(const Report& report) { return {{"work", report.work}, {"device", report.device}}; }

Error past_limit(Status status, std::string message, const Report& report, std::uint64_t limit) {
  Error::Facts facts = facts_of(report);
  facts["limit"] = limit;
  return {status, std::move(message), std::move(facts)};
}

}  // namespace

void judge_work(const Report& report, const RunOptions& options) {
  if (!options.budget || report.work <= *options.budget) return;
  throw past_limit(Status::over_budget,
                   fmt::format("the run went past its budget of {} ops", *options.budget), report,
                   *options.budget);
}

void judge(const Report& report, const RunOptions& options, const collect::Room& room,
           const std::optional<backend::Fault>& fault, const ir::Kernel& kernel, const Source& source) {
  judge_work(report, options);
  if (room.overflowed()) {
    throw past_limit(Status::over_output,
                     fmt::format("the run emitted more than its limit of {} bytes", options.emit_limit),
                     report, options.emit_limit);
  }
  if (fault) throw error_of(*fault, kernel, source, facts_of(report));
}

}  // namespace bridle::runtime
