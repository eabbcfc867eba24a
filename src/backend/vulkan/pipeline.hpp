// A shader, compiled for a device.
#pragma once

#include "backend/spirv/shader.hpp"
#include "backend/vulkan/device.hpp"

#include <cstdint>
#include <memory>
#include <span>

namespace bridle::vulkan {

/// Thread-safe.
class Pipeline {
 public:
  /// Throws `unsupported` if the device cannot run the shader, and `device_error`.
  Pipeline(std::shared_ptr<const Device> device, const spirv::Shader& shader);

  /// Pushes the first of the shader's `parameters`.
  void dispatch(VkCommandBuffer commands, std::span<const std::uint32_t> parameters,
                std::uint64_t groups) const;

 private:
  std::shared_ptr<const Device> device_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkPipeline> pipeline_;
};

}  // namespace bridle::vulkan
