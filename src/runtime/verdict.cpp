#include "runtime/verdict.hpp"

#include "runtime/fault_error.hpp"

#include <fmt/core.h>

#include <utility>

namespace bridle::runtime {
namespace {

Error::Facts facts_of(const Report& report) {
  Error::Facts facts{{"work", report.work}, {"device", report.device}};
  if (!report.trace.steps.empty()) facts["trace"] = describe(report.trace);
  return facts;
}

Error past_limit(Status status, std::string message, const Report& report, std::uint64_t limit) {
  Error::Facts facts = facts_of(report);
  facts["limit"] = limit;
  return {status, std::move(message), std::move(facts)};
}

}  // namespace

Error past_budget(const Report& report, std::uint64_t limit) {
  return past_limit(Status::over_budget, fmt::format("the run went past its budget of {} ops", limit), report,
                    limit);
}

Error past_emit_limit(const Report& report, std::uint64_t limit) {
  return past_limit(Status::over_output,
                    fmt::format("the run emitted more than its limit of {} bytes", limit), report, limit);
}

void judge_work(const Report& report, const admission::Terms& terms) {
  if (terms.work_limit && report.work > *terms.work_limit) throw past_budget(report, *terms.work_limit);
}

Error cancellation(const Report& report) {
  Error::Facts facts = facts_of(report);
  if (report.device.empty()) facts.erase("device");
  return {Status::cancelled, "the run was cancelled", std::move(facts)};
}

void judge(const Report& report, const admission::Terms& terms, bool is_cancelled, const collect::Room& room,
           const std::optional<backend::Fault>& fault, const CompiledKernel& kernel) {
  judge_work(report, terms);
  if (is_cancelled) throw cancellation(report);
  if (room.overflowed()) throw past_emit_limit(report, terms.emit_limit);
  if (fault && !kernel.has_source)
    throw Error(Status::out_of_bounds, "a fused stage faulted", facts_of(report));
  if (fault) throw error_of(*fault, kernel.checked, kernel.source, facts_of(report));
}

}  // namespace bridle::runtime
