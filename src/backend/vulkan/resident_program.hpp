// A kernel as bytecode for the resident worker. Each of its jobs is one part.
#pragma once

#include "backend/backend.hpp"
#include "backend/spirv/worker_code.hpp"
#include "backend/vulkan/workshop.hpp"

#include <optional>

namespace bridle::vulkan {

/// It needs its workshop only while it is launched.
class ResidentProgram final : public backend::Program {
 public:
  /// `prepared` is the kernel's native IR.
  ResidentProgram(Workshop& shared, const ir::Kernel& source, ir::Function prepared);

  bool takes(const backend::Job& job) const override;
  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override;

  Workshop& workshop;
  const ir::Kernel& kernel;
  const ir::Function native;
  const std::optional<spirv::worker::Bytecode> bytecode;
  const bool needs_prologue;
};

}  // namespace bridle::vulkan
