// What a run would do, found without running anything.
#pragma once

#include "plan/choices.hpp"
#include "runtime/assignment.hpp"
#include "runtime/engine.hpp"

#include <string>

namespace bridle::runtime {

/// What it would start with. This opens a device that is named or chosen.
plan::Record foresee(Engine& engine, const Assignment& job);

/// For a pipeline, that of each kernel that it becomes, in turn.
std::string code_of(Engine& engine, const Assignment& job, Listing stage);

}  // namespace bridle::runtime
