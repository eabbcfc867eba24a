// Which stages become one kernel, and why the others do not. No effects.
#pragma once

#include "plan/choices.hpp"
#include "runtime/binding.hpp"
#include "runtime/pipeline/pipeline.hpp"

#include <string_view>

namespace bridle::runtime {

/// What keeps a stage from joining those before it.
struct Hazard {
  std::size_t stage;
  const char* reason;  ///< With `{}` where the name goes.
  std::string_view name;
};

/// What the declarations show, for stage `next` after those from `first`.
std::optional<Hazard> find_hazard(const Pipeline& pipeline, std::size_t first, std::size_t next);
/// What the bindings add to that: those of the stage before it, and its own.
std::optional<Hazard> find_hazard(const Pipeline& pipeline, std::size_t next, const Binding& before,
                                  const Binding& own);

/// Whether the stages from `first` up to `end` change values from before them, and so cannot be run again.
bool updates_in_place(const Pipeline& pipeline, std::size_t first, std::size_t end);
bool may_fail(const Pipeline& pipeline, std::size_t first, std::size_t end);

bool may_fuse(const plan::Forced& forced);

/// For a step that ran as so many kernels.
void record_fusion(const Pipeline& pipeline, const plan::Forced& forced, std::uint64_t kernels,
                   const std::optional<Hazard>& first_hazard, plan::Record& record);

}  // namespace bridle::runtime
