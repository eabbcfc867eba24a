// A kernel as compute pipelines.
#pragma once

#include "backend/backend.hpp"
#include "backend/spirv/shader.hpp"
#include "backend/vulkan/pipeline.hpp"
#include "backend/vulkan/slicing.hpp"
#include "backend/vulkan/stream.hpp"
#include "backend/vulkan/trees.hpp"

#include <cstdint>
#include <memory>
#include <optional>

namespace bridle::vulkan {

/// What the programs of a device share. They need it only while they are launched.
struct Workshop {
  explicit Workshop(const std::shared_ptr<const Device>& on)
      : device(on), streams(on), tree_pipelines(on), capacity(capacity_of(on->adapter())) {}

  std::shared_ptr<const Device> device;
  StreamPool streams;
  TreePipelines tree_pipelines;
  Capacity capacity;
};

struct Program final : backend::Program {
  /// `prepared` is the kernel's native IR. Throws `unsupported` if the device cannot run it, and
  /// `device_error`.
  Program(Workshop& shared, const ir::Kernel& source, ir::Function prepared, const backend::Variant& variant,
          const spirv::Options& options);

  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override;

  Workshop& workshop;
  const ir::Kernel& kernel;
  Trees trees;
  ir::Function native;  ///< Only its prologue is kept.
  ir::Values uniforms;
  spirv::Shader shader;  ///< Of the runner, without its words.
  Pipeline runner;
  std::optional<Pipeline> writer;  ///< If the kernel emits.
};

}  // namespace bridle::vulkan
