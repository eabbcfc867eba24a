// The steps of prepare(), in its order. None changes what a kernel computes, counts or faults on.
#pragma once

#include "analysis/bounds.hpp"
#include "passes/prepare.hpp"

#include <cstdint>
#include <span>
#include <vector>

namespace bridle::passes {

/// Inlines the body's calls. The prologue keeps its own, which the host evaluates.
ir::Function inline_calls(const ir::Function& function, const ir::Library& library);

/// Turns each `locate` into bounds checks and edge rules, and a covered read into `load_own`.
ir::Function guard_memory(const ir::Function& function, const ir::Kernel& kernel,
                          const std::vector<bool>& covered);

/// Whether simplify may use what a branch or an exit has just tested. After legalise it must not: the
/// operands that make an op safe have to stay so in the lanes that are idle.
enum class Conditions : std::uint8_t { learned, ignored };

/// Merges twins, counts and repeated faults, applies exact identities, and turns small branches into selects.
ir::Function simplify(const ir::Function& function, Conditions conditions);

void remove_dead_code(ir::Function& function);

/// Writes out loops of a few turns that constants decide, until the weight has risen by `growth`.
void unroll_loops(ir::Function& function, std::size_t growth);

/// Gives a stencil on two axes its row and its column as an ir::Coordinate each.
ir::Function name_rows(const ir::Function& function, const ir::Kernel& kernel);

/// Spells out the number rules where hardware has others, or none: division, shifts, casts, min, max, f16 and
/// NaN. It leaves out what cannot act within the bounds, if there are any.
ir::Function legalise(const ir::Function& function, const Target& target,
                      std::span<const analysis::Bounds> bounds);

ir::Function mend_floats(const ir::Function& function, const Target& target);

/// Takes the turns of short loops four at a time, until the weight has risen by `growth`, and drops the
/// bounds checks that a loop's range implies.
void group_turns(ir::Function& function, std::size_t growth);

/// Gives the rare branches of each stretch of code one test. It at most doubles the weight.
void gather_rare_paths(ir::Function& function);

/// Makes sure that a device's compiler can fold no float arithmetic, which it would do without flushing.
void hide_constants(ir::Function& function, const Target& target = {});

}  // namespace bridle::passes
