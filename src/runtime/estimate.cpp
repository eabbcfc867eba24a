#include "runtime/estimate.hpp"

#include "analysis/worst_case.hpp"
#include "base/limits.hpp"
#include "runtime/pipeline/survey.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <ranges>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;

// An element's rows are counted where they are declared.
analysis::Costs costs_of(const ir::Kernel& kernel, const Binding& binding) {
  if (!binding.element_worst_case) return {};
  analysis::Costs costs = analysis::worst_case_costs(kernel, binding.arguments);
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    if (declared.sizes.empty() || declared.kind == Kind::scatter) continue;
    std::uint64_t& ops = costs.places[declared.span.begin];
    ops = saturating_add(ops, *sized_values(declared, binding.arrays[k]));
  }
  return costs;
}

struct Line {
  Span first;  // Of its places that cost anything.
  Estimate::LineCost cost;
};

std::vector<Line> lines_of(const Source& source, const analysis::Costs& costs) {
  std::vector<Line> lines;
  for (const auto& [at, ops] : costs.places) {
    if (ops == 0) continue;
    const Span span{at, at};
    const int line = source.line(span);
    if (lines.empty() || lines.back().cost.line != line ||
        &source.name(lines.back().first) != &source.name(span))
      lines.push_back({span, {source.name(span), line, 0}});
    lines.back().cost.ops = saturating_add(lines.back().cost.ops, ops);
  }
  return lines;
}

// The loop that costs most, or where there is none, the line.
std::optional<Span> dearest(const CompiledKernel& kernel, const Binding& binding) {
  const analysis::Costs costs = costs_of(kernel.checked, binding);
  if (!costs.loops.empty())
    return std::ranges::max(costs.loops | std::views::values, {}, &analysis::Costs::Loop::ops).span;
  const std::vector<Line> lines = lines_of(kernel.source, costs);
  if (lines.empty()) return std::nullopt;
  return std::ranges::max(lines, {}, [](const Line& line) { return line.cost.ops; }).first;
}

void add_lines(const CompiledKernel& kernel, const Binding& binding, Estimate& estimate) {
  for (Line& line : lines_of(kernel.source, costs_of(kernel.checked, binding)))
    estimate.lines.push_back(std::move(line.cost));
  // A helper's loop has a site for each call.
  std::map<std::uint32_t, Span> loops;
  for (const ir::Site& site : kernel.checked.sites) {
    if (site.default_limit) loops[site.span.begin] = site.span;
  }
  for (const Span span : loops | std::views::values) {
    const Source::Place place = kernel.source.place(span);
    estimate.default_limits.push_back({place.line, place.column, default_loop_limit});
  }
}

// A saturated figure is only a lower bound.
std::string amount(std::uint64_t figure) {
  return fmt::format("{}{}", figure == saturated ? "at least " : "", figure);
}

Mistake words_for(const admission::Refusal& refusal) {
  const auto say = [&](std::string_view what, std::string_view unit, std::string fix = {}) {
    return Mistake{{},
                   fmt::format("{} {} {}, and the limit `{}` is {}", what, amount(refusal.asked), unit,
                               refusal.limit_name, refusal.limit),
                   std::move(fix)};
  };
  if (refusal.status == Status::element_too_heavy)
    return say("one element's worst case is", "ops",
               "lower a loop's bounds or `limit`, or share its work among elements");
  if (refusal.limit_name == "untrusted_job_work")
    return say("starting the steps would take", "ops", "use fewer steps, or smaller kernels");
  if (refusal.status == Status::over_ceiling)
    return say("the job's worst case is", "ops", "use fewer elements, or lower a loop's bounds or `limit`");
  if (refusal.status == Status::too_many_jobs) return say("with this one there would be", "live jobs");
  if (refusal.status == Status::over_memory)
    return say(refusal.for_load ? "with this job, untrusted work would take" : "the job would take", "bytes");
  if (refusal.for_load) return say("with this job, the work in flight would be", "ops");
  return say("the job would be charged", "ops", "give it a smaller budget");
}

}  // namespace

admission::Demand demand_of(const Binding& binding, const Footprint& footprint, const RunOptions& options) {
  const Survey* const survey = binding.survey.get();
  return {.trusted = options.origin == Origin::host,
          .element_worst_case =
              survey != nullptr ? survey->element_worst_case : binding.element_worst_case.value_or(0),
          .worst_case = survey != nullptr ? survey->worst_case : binding.worst_case.value_or(0),
          .budget = options.budget,
          .bytes = saturating_add(footprint.arrays, footprint.least_scratch),
          .helpful_bytes = footprint.more_scratch,
          .emitted_bytes = survey != nullptr
                               ? survey->emitted_bytes
                               : saturating_mul(binding.element_emitted_bytes, own_elements(binding).count),
          .emit_limit = options.emit_limit,
          .upkeep = survey != nullptr ? survey->upkeep : 0,
          .is_open = survey != nullptr && survey->is_open};
}

Error error_of(const admission::Refusal& refusal, const CompiledKernel& kernel, const Binding& binding) {
  if (binding.survey) {
    const auto& stages = binding.survey->stages;
    const auto cost =
        refusal.status == Status::element_too_heavy ? &Binding::element_worst_case : &Binding::worst_case;
    const std::size_t dearest =
        std::ranges::max_element(stages, {}, [&](const auto& stage) { return stage->binding.*cost; }) -
        stages.begin();
    const Error error = error_of(refusal, *kernel.pipeline->stages[dearest].kernel, stages[dearest]->binding);
    return {error.status(), error.what(), in_stage(error, dearest).facts()};
  }
  Mistake mistake = words_for(refusal);
  Error::Facts facts{{"asked", refusal.asked}, {"limit", refusal.limit}};
  const std::optional<Span> span = kernel.is_generated ? std::nullopt : dearest(kernel, binding);
  if (!span) return {refusal.status, std::move(mistake.message), std::move(facts)};
  mistake.span = *span;
  return kernel.source.error(refusal.status, mistake, std::move(facts));
}

Estimate estimate_of(const CompiledKernel& kernel, const Binding& binding, const Footprint& footprint,
                     const admission::Terms& terms) {
  const ir::Kernel& checked = kernel.checked;
  Estimate estimate{binding.domain, binding.elements, binding.element_worst_case, binding.worst_case,
                    terms.work_limit};
  if (footprint.is_whole && binding.worst_case) estimate.bytes = terms.charge.bytes;
  estimate.missing = binding.missing;
  if (!binding.survey) add_lines(kernel, binding, estimate);
  for (std::size_t stage = 0; binding.survey && stage < binding.survey->stages.size(); ++stage)
    add_lines(*kernel.pipeline->stages[stage].kernel, binding.survey->stages[stage]->binding, estimate);

  for (std::size_t k = 0; k < checked.declared.size(); ++k) {
    const std::optional<Shape> shape = delivered_shape(checked.declared[k], binding.arrays[k], binding);
    if (!shape || checked.declared[k].kind == Kind::input) continue;
    for (const Field& field : checked.declared[k].fields)
      estimate.results[field.name] = concatenated(*shape, field.shape);
  }
  return estimate;
}

}  // namespace bridle::runtime
