// A kernel as a compute pipeline, and its runs.
#pragma once

#include "backend/backend.hpp"
#include "backend/spirv/shader.hpp"
#include "backend/vulkan/device.hpp"
#include "backend/vulkan/stream.hpp"

#include <cstdint>
#include <memory>

namespace bridle::vulkan {

class Program final : public backend::Program {
 public:
  /// `shader` is the translation of `native`. The pool is needed only while the program is launched. Throws
  /// `unsupported` if the device cannot run the shader, and `device_error`.
  Program(std::shared_ptr<const Device> device, StreamPool& streams, const ir::Kernel& kernel,
          ir::Function native, const spirv::Shader& shader);

  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override;

 private:
  class Launch;

  std::shared_ptr<const Device> device_;
  StreamPool& streams_;
  const ir::Kernel& kernel_;
  ir::Function native_;  ///< Only its prologue is kept.
  ir::Values uniforms_;
  std::uint32_t elements_per_group_;
  std::uint64_t fixed_work_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkPipeline> pipeline_;
};

}  // namespace bridle::vulkan
