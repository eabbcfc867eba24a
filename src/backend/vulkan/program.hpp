// A kernel as compute pipelines.
#pragma once

#include "backend/backend.hpp"
#include "backend/spirv/effort.hpp"
#include "backend/spirv/shader.hpp"
#include "backend/vulkan/pipeline.hpp"
#include "backend/vulkan/workshop.hpp"

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace bridle::vulkan {

struct Pipelines {
  Pipeline runner;
  std::optional<Pipeline> writer;  ///< If the kernel emits.
};

/// It needs its workshop only while it is launched.
class Program final : public backend::Program {
 public:
  /// `prepared` is the kernel's native IR. Throws `unsupported` if the device cannot run it, and
  /// `device_error`.
  Program(Workshop& shared, const ir::Kernel& source, ir::Function prepared, backend::Variant variant,
          spirv::Options options);

  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override;

  std::vector<backend::Form> forms() const override;

  /// For Options::windowed. They are compiled when first needed.
  const Pipelines& pipelines(const std::vector<std::uint32_t>& windowed) const;

  Workshop& workshop;
  const ir::Kernel& kernel;
  const Trees trees;
  const ir::Function native;
  const ir::Values uniforms;
  spirv::Shader shader;                            ///< Of the runner, without its words.
  mutable std::atomic<double> seconds_per_op = 0;  ///< The last job's Pacer's.

 private:
  /// The runner's, and then any writer's.
  using Shaders = std::vector<spirv::Shader>;

  Shaders translate(const spirv::Options& options) const;
  std::uint64_t effort_of(const Shaders& shaders) const { return spirv::effort_of(shaders, limits_.driver); }
  /// The largest that any job could need, so that no input's size decides whether the kernel is declined.
  Shaders with_every_window(const Shaders& plain) const;
  Pipelines compile(const Shaders& shaders, spirv::Options options) const;

  backend::Variant variant_;
  const spirv::Options options_;
  const spirv::ShaderLimits limits_;
  bool fits_twice_ = false;  ///< In the limit on effort.
  mutable std::mutex mutex_;
  mutable std::map<std::vector<std::uint32_t>, Pipelines> pipelines_;
};

}  // namespace bridle::vulkan
