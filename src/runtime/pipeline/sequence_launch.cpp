// What goes into one of a pipeline's launches, and what its report adds to the whole.
#include "runtime/estimate.hpp"
#include "runtime/internals.hpp"
#include "runtime/pipeline/sequence.hpp"

#include <algorithm>

namespace bridle::runtime {

// Binds the launch's next stage, and judges it if admission could not. If that throws, the launch is as it
// was.
void Sequence::add_stage(const Scope& scope, Launch& launch) const {
  const std::size_t stage = stage_ + launch.stages.size();
  std::unique_ptr<BoundStage> bound = scope.bind(stage);
  const Binding& binding = bound->binding;
  require_complete(binding);
  const Footprint footprint = footprint_in(pipeline_, stage, binding);
  const Spent spent{saturating_add(launch.spent.worst_case, *binding.worst_case),
                    saturating_add(launch.spent.bytes, footprint.arrays), spent_.emitted_bytes};
  const std::uint64_t emitted =
      spent.emitted_bytes + (pipeline_.feeds.empty() ? 0 : step_before_.emitted_bytes);
  admission::Terms terms = job_.terms;
  if (const auto& limits = job_.terms.late_limits) {
    admission::Demand demand = demand_of(binding, footprint, job_.options);
    demand.worst_case = spent.worst_case;
    demand.bytes = saturating_add(saturating_add(spent.bytes, footprint.least_scratch),
                                  job_.binding.survey->copied_bytes + step_before_.bytes + emitted);
    demand.emit_limit -= std::min(demand.emit_limit, emitted);
    terms = terms_for(demand, *limits);
    if (const auto refusal = judge(demand, terms, *limits))
      throw error_of(*refusal, *pipeline_.stages[stage].kernel, binding);
  } else {
    terms.emit_limit -= std::min(terms.emit_limit, emitted);
  }
  if (terms.work_limit) *terms.work_limit -= report_.work;
  if (!launch.stages.empty()) terms.emit_limit = std::min(terms.emit_limit, launch.terms.emit_limit);
  launch.terms = terms;
  launch.spent = spent;
  launch.stages.push_back(std::move(bound));
}

void Sequence::gather_stages(Launch& launch) {
  launch.spent = spent_;
  add_stage(stock_->scope(), launch);
  const std::size_t stages = pipeline_.stages.size();
  if (stage_ < isolated_end_ || stage_ + 1 == stages || !may_fuse(job_.forced)) return;
  Scope scope = stock_->scope();
  for (std::size_t next = stage_ + 1; next < stages; ++next) {
    const Binding& before = launch.stages.back()->binding;
    // The hazards that the declarations show come first, since a stage that has one may not bind yet.
    std::optional<Hazard> hazard = find_hazard(pipeline_, stage_, next);
    if (!hazard) {
      scope.expect(next - 1, before);
      const Spent spent = launch.spent;
      const admission::Terms terms = launch.terms;
      try {
        add_stage(scope, launch);
      } catch (const Error&) {
        return;  // It fails in its own turn, unless one of these does so first.
      }
      hazard = find_hazard(pipeline_, next, before, launch.stages.back()->binding);
      if (!hazard) continue;
      launch.stages.pop_back();
      launch.spent = spent;
      launch.terms = terms;
    }
    if (!first_hazard_) first_hazard_ = hazard;
    return;
  }
}

void Sequence::add_to_report(Report part, double start) {
  const plan::Record& own = Internals::plan_of(part);
  spent_.emitted_bytes += own.emitted_bytes.value_or(0);
  report_.work = saturating_add(report_.work, part.work);
  elements_run_ += report_.elements = part.elements;
  report_.device = own.device;
  for (const auto phase : {&Seconds::open, &Seconds::compile, &Seconds::upload, &Seconds::run,
                           &Seconds::device, &Seconds::download})
    report_.seconds.*phase += part.seconds.*phase;
  for (Batch& batch : part.batches) {
    batch.start += start;
    batch.stage = stage_ + 1;
    report_.batches.push_back(std::move(batch));
  }

  Trace& trace = report_.trace;
  const std::uint64_t work_before = trace.steps.empty() ? 0 : trace.steps.back().work;
  for (Trace::Step& step : part.trace.steps) {
    step.work += work_before;
    trace.is_whole &= trace.steps.size() < Trace::most_steps;
    if (trace.is_whole) trace.steps.push_back(std::move(step));
  }
  trace.is_whole &= part.trace.is_whole;

  add_launch(own, record_);
  if (!is_on_gpus_ && record_.placement.gpu_seconds == 0) record_.placement.reason = own.placement.reason;
}

}  // namespace bridle::runtime
