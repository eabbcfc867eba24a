// Times a shader alone, from one recorded command buffer.
#pragma once

#include "backend/vulkan/program.hpp"

namespace bridle::vulkan {

/// For a plain map whose arrays are all device arrays. Its work and faults are not looked at.
backend::Timings time_passes(const Program& program, const backend::Job& job, unsigned passes);

}  // namespace bridle::vulkan
