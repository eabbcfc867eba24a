#include "admission/terms.hpp"

#include "base/saturating.hpp"

#include <algorithm>

namespace bridle::admission {
namespace {

// About what a job has in flight on all the cores of a large machine.
constexpr std::uint64_t slice_ops = std::uint64_t{1} << 28;
// However small the ledger, it holds this many jobs that are charged by the slice.
constexpr std::uint64_t least_sliced_jobs = 16;
// What is emitted is held in pieces, and again when they are joined.
constexpr std::uint64_t copies_of_emitted = 2;

std::uint64_t host_ops(const Demand& demand, const Ledger::Limits& limits) {
  const std::uint64_t whole =
      std::min(demand.is_open ? saturated : demand.worst_case, demand.budget.value_or(saturated));
  if (whole <= limits.max_in_flight && (demand.budget || whole <= slice_ops)) return whole;
  return std::min(slice_ops, limits.max_in_flight / least_sliced_jobs);
}

std::optional<Refusal> past(Status status, std::uint64_t live, std::uint64_t own, std::uint64_t limit,
                            std::string_view name) {
  if (own > limit) return Refusal{status, own, limit, name};
  const std::uint64_t asked = saturating_add(live, own);
  return asked > limit ? std::optional(Refusal{status, asked, limit, name, true}) : std::nullopt;
}

}  // namespace

Terms terms_for(const Demand& demand, const Ledger::Limits& limits) {
  Terms terms{demand.budget, demand.emit_limit, demand.helpful_bytes, {.jobs = 1}};
  if (demand.trusted) {
    terms.charge.ops = host_ops(demand, limits);
  } else {
    terms.work_limit = std::min(demand.budget.value_or(saturated), limits.untrusted_job_work);
    terms.charge.ops = std::min(demand.worst_case, *terms.work_limit);
    const std::uint64_t most = std::min(limits.untrusted_job_memory, limits.untrusted_memory);
    const std::uint64_t left = most - std::min(most, demand.bytes);
    terms.helpful_bytes = std::min(demand.helpful_bytes, left / 4);
    terms.emit_limit = std::min(demand.emit_limit, (left - terms.helpful_bytes) / copies_of_emitted);
  }
  terms.charge.bytes =
      saturating_add(saturating_add(demand.bytes, terms.helpful_bytes),
                     saturating_mul(std::min(demand.emitted_bytes, terms.emit_limit), copies_of_emitted));
  if (demand.is_open && !demand.trusted) {
    terms.charge.ops = *terms.work_limit;
    terms.charge.bytes =
        std::max(terms.charge.bytes, std::min(limits.untrusted_job_memory, limits.untrusted_memory));
    terms.late_limits = limits;
  }
  return terms;
}

std::optional<Refusal> judge(const Demand& demand, const Terms& terms, const Ledger::Limits& limits,
                             const Ledger::Stats& live) {
  using enum Status;
  std::optional<Refusal> first;
  const auto untrusted = [&](const std::optional<Refusal>& refusal) {
    if (!first && !demand.trusted) first = refusal;
  };
  const auto anyone = [&](const std::optional<Refusal>& refusal) {
    if (!first) first = refusal;
  };
  const Ledger::Usage& own = terms.charge;
  untrusted(past(element_too_heavy, 0, demand.element_worst_case, limits.element_work, "element_work"));
  untrusted(past(over_ceiling, 0, demand.worst_case, limits.untrusted_worst_case, "untrusted_worst_case"));
  untrusted(past(over_ceiling, 0, demand.upkeep, limits.untrusted_job_work, "untrusted_job_work"));
  untrusted(past(over_memory, 0, own.bytes, limits.untrusted_job_memory, "untrusted_job_memory"));
  untrusted(past(over_memory, live.untrusted.bytes, own.bytes, limits.untrusted_memory, "untrusted_memory"));
  anyone(past(too_many_jobs, live.all.jobs, 1, limits.max_jobs, "max_jobs"));
  untrusted(past(too_many_jobs, live.untrusted.jobs, 1, limits.max_untrusted_jobs, "max_untrusted_jobs"));
  anyone(past(device_busy, live.all.ops, own.ops, limits.max_in_flight, "max_in_flight"));
  untrusted(past(device_busy, live.untrusted.ops, own.ops, limits.max_untrusted_in_flight,
                 "max_untrusted_in_flight"));
  return first;
}

}  // namespace bridle::admission
