#include "backend/vulkan/trees.hpp"

#include "backend/spirv/combiner.hpp"
#include "backend/spirv/interface.hpp"
#include "base/rounding.hpp"

#include <algorithm>
#include <utility>

namespace bridle::vulkan {
namespace {

using spirv::sheaf_cells;
using spirv::TreeStep;

// The host folds this many words in less time than a dispatch takes.
constexpr std::uint64_t host_words = 1024;

std::uint32_t parts_of(const ir::Collector& collector) {
  return collector.width / spirv::part_words(collector);
}

// A multiple of 16, since a sheaf's cells are.
std::uint64_t level_bytes(const ir::Collector& collector, std::uint64_t count) {
  return round_up(count, sheaf_cells) * cell_bytes(collector);
}

}  // namespace

const Pipeline& TreePipelines::find(TreeStep step, const ir::Collector& collector,
                                    const passes::Target& target) {
  const std::tuple key(step, collector.combine, collector.type, parts_of(collector) == 1);
  const std::scoped_lock lock(mutex_);
  if (!pipelines_.contains(key))
    pipelines_.try_emplace(key, device_, spirv::tree_shader(step, collector, target));
  return pipelines_.at(key);
}

std::uint64_t Trees::scratch_bytes(const ir::Collector& collector, std::uint64_t count) {
  std::uint64_t bytes = 0;
  while (count > 1) {
    count = divide_up(count, sheaf_cells);
    bytes += level_bytes(collector, count);
  }
  return bytes;
}

Cells Trees::fold(VkCommandBuffer commands, const ir::Collector& collector, Cells leaves,
                  Place scratch) const {
  while (leaves.count > 1 && leaves.count * collector.width > host_words) {
    const Cells totals{scratch, divide_up(leaves.count, sheaf_cells)};
    run(commands, collector,
        {TreeStep::fold, {leaves.place.address, scratch.address, leaves.count}, {0, totals.count}});
    scratch = scratch + level_bytes(collector, totals.count);
    leaves = totals;
  }
  return leaves;
}

std::vector<Trees::Stage> Trees::stages_of_scan(Cells leaves, Place scratch) {
  spirv::TreeJob job{leaves.place.address, scratch.address, leaves.count};
  const std::uint64_t sheaves = divide_up(leaves.count, sheaf_cells);
  const std::uint64_t earlier = sheaves - 1;  // Nothing comes after the last, so its total is not needed.
  std::vector<Stage> stages{{TreeStep::fold, job, {0, earlier}}};
  for (; job.span <= earlier / 2; job.span *= 2)
    stages.push_back({TreeStep::climb, job, {0, earlier / 2 / job.span}});
  stages.push_back({TreeStep::spread, job, {0, sheaves}});
  return stages;
}

void Trees::scan(VkCommandBuffer commands, const ir::Collector& collector, Cells leaves,
                 Place scratch) const {
  for (const Stage& stage : stages_of_scan(leaves, scratch)) run(commands, collector, stage);
}

void Trees::scan(Sweep& sweep, const ir::Collector& collector, Cells leaves, Place scratch) const {
  for (const Stage& stage : stages_of_scan(leaves, scratch)) {
    const std::uint64_t sheaves_moved = stage.step == TreeStep::spread ? 2 : 1;
    sweep.add(stage.items.count, sheaves_moved * sheaf_cells * cell_bytes(collector),
              [this, &collector, stage](VkCommandBuffer commands, std::uint64_t first, std::uint64_t count) {
                run(commands, collector, {stage.step, stage.job, {first, count}});
              });
  }
}

void Trees::run(VkCommandBuffer commands, const ir::Collector& collector, Stage stage) const {
  auto [step, job, items] = stage;
  if (items.count == 0) return;
  const Device& device = pipelines_.device();
  const Pipeline& pipeline = pipelines_.find(step, collector, target_);
  const VkMemoryBarrier written{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
  constexpr VkPipelineStageFlags shaders = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  device.api().CmdPipelineBarrier(commands, shaders, shaders, 0, 1, &written, 0, nullptr, 0, nullptr);

  job.parts = parts_of(collector);
  const std::uint64_t end = items.end() * job.parts;
  const std::uint64_t most =
      std::min(device.adapter().most_workgroups, 1U << 23) * std::uint64_t{spirv::workgroup_size};
  for (std::uint64_t first = items.first * job.parts; first < end; first += most) {
    const auto count = static_cast<std::uint32_t>(std::min(most, end - first));
    pipeline.dispatch(commands, spirv::pack(job, first, count), divide_up(count, spirv::workgroup_size));
  }
}

}  // namespace bridle::vulkan
