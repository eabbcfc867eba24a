// Copies a function, letting a rule replace single instructions on the way.
#pragma once

#include "ir/builder.hpp"

#include <functional>
#include <optional>

namespace bridle::passes {

/// Is given an instruction that has no region and that the element runs, with its operands as copied. It
/// either builds a replacement and gives the results, or gives nothing to have the instruction kept.
using Rule =
    std::function<std::optional<ir::Values>(ir::Builder&, const ir::Instruction&, const ir::Values&)>;

ir::Function rewrite(const ir::Function& function, const Rule& rule);

/// Copies a function's code to where the builder stands, and gives what it yields.
ir::Values copy_into(ir::Builder& builder, const ir::Function& function, const ir::Values& params,
                     const Rule& rule);

/// Gives the open region params like those of `region`.
ir::Values copy_params(ir::Builder& builder, const ir::Region& region);

/// Repeats an effect with other operands, and gives its results.
ir::Values copy_effect(ir::Builder& builder, const ir::Instruction& effect, ir::Values operands);

}  // namespace bridle::passes
