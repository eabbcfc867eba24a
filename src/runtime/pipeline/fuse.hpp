// Makes one kernel of stages that meet at the own index.
#pragma once

#include "runtime/binding.hpp"
#include "runtime/pipeline/pipeline.hpp"

#include <span>

namespace bridle::runtime {

/// For the stages from `first` up to `end`, which have no hazard. It has all their declarations in order, but
/// those that it needs no array for have no fields. An `inout` of the first stage that has it takes the last
/// one's values.
ir::Kernel fuse(const Pipeline& pipeline, std::size_t first, std::size_t end);

/// From the stages' own.
Binding fuse_bindings(const ir::Kernel& fused, std::span<const Binding* const> stages);

}  // namespace bridle::runtime
