// Folds and scans cells that are on a device, by the tree of collect/tree.hpp.
#pragma once

#include "backend/spirv/tree_shaders.hpp"
#include "backend/vulkan/memory.hpp"
#include "backend/vulkan/pipeline.hpp"
#include "backend/vulkan/sweep.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <tuple>

namespace bridle::vulkan {

/// Packed cells of a collector, with spare ones after them.
struct Cells {
  Place place;
  std::uint64_t count = 0;
};

/// Compiles each shader when it is first needed, and keeps it. Thread-safe.
class TreePipelines {
 public:
  explicit TreePipelines(std::shared_ptr<const Device> device) : device_(std::move(device)) {}

  const Device& device() const { return *device_; }
  /// `target` must be the same in every call.
  const Pipeline& find(spirv::TreeStep step, const ir::Collector& collector, const passes::Target& target);

 private:
  std::shared_ptr<const Device> device_;
  std::mutex mutex_;
  std::map<std::tuple<spirv::TreeStep, ir::Combine, ir::Type, bool>, Pipeline> pipelines_;
};

/// Records commands, which see what the shaders before them wrote. The pipelines must outlive each call.
class Trees {
 public:
  Trees(TreePipelines& pipelines, const passes::Target& target) : pipelines_(pipelines), target_(target) {}

  /// What either of the two needs as `scratch`, for up to `count` cells.
  static std::uint64_t scratch_bytes(const ir::Collector& collector, std::uint64_t count);

  /// Gives the totals of blocks, so few that the host is quicker to finish.
  Cells fold(VkCommandBuffer commands, const ir::Collector& collector, Cells leaves, Place scratch) const;
  /// Turns leaves into running values.
  void scan(VkCommandBuffer commands, const ir::Collector& collector, Cells leaves, Place scratch) const;
  /// Likewise, for more than a batch has. The collector and these Trees must outlive the sweep's end.
  void scan(Sweep& sweep, const ir::Collector& collector, Cells leaves, Place scratch) const;

 private:
  struct Stage {
    spirv::TreeStep step;
    spirv::TreeJob job;
    backend::Range items;
  };

  static std::vector<Stage> stages_of_scan(Cells leaves, Place scratch);
  void run(VkCommandBuffer commands, const ir::Collector& collector, Stage stage) const;

  TreePipelines& pipelines_;
  passes::Target target_;
};

}  // namespace bridle::vulkan
