// Binds a pipeline: what each stage will take and cost, as far as that is known before any runs.
#pragma once

#include "plan/choices.hpp"
#include "runtime/footprint.hpp"
#include "runtime/pipeline/grouping.hpp"
#include "runtime/pipeline/scope.hpp"

namespace bridle::runtime {

/// The kernels that a run would make of the stages.
struct Grouping {
  std::vector<std::size_t> ends;
  std::optional<Hazard> first_hazard;
};

/// None of it depends on the plan: every stage counts as if it stored all its results.
struct Survey {
  const Pipeline& pipeline;
  Arguments given;
  std::vector<std::unique_ptr<BoundStage>> stages;
  /// A stage's cost or sizes depend on what an earlier one gives. The figures are then of what is known of
  /// one step.
  bool is_open = false;

  std::uint64_t element_worst_case = 0;  ///< The heaviest stage's.
  std::uint64_t worst_case = 0;
  std::uint64_t upkeep = 0;         ///< As in a Demand.
  std::uint64_t elements = 0;       ///< Of all stages and steps.
  std::uint64_t emitted_bytes = 0;  ///< Held at one time, in the worst case.
  std::uint64_t copied_bytes = 0;   ///< Of what is given.
  Footprint footprint;

  void add_facts(plan::JobFacts& facts) const;
  Grouping group(const plan::Forced& forced) const;
};

/// The result has the shapes of what the caller gets, the domain of the last stage, and a `survey`.
Binding bind_pipeline(const Pipeline& pipeline, const ir::Kernel& facade, const Arguments& arguments);

/// Throws `bad_input` for a stage that has nothing to take its domain from.
void require_domains(const Survey& survey);

/// A stage's own, with a second copy of each result that the caller gets.
Footprint footprint_in(const Pipeline& pipeline, std::size_t stage, const Binding& binding);

/// Throws `bad_input` unless the caller's array has the result's shape.
void require_shape(const Field& field, const Shape& given, const Shape& needed);

}  // namespace bridle::runtime
