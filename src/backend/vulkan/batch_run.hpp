// One batch's way to the device and back.
#pragma once

#include "backend/vulkan/memory_plan.hpp"
#include "backend/vulkan/program.hpp"

#include <optional>
#include <vector>

namespace bridle::vulkan {

/// What all the batches of a job share.
struct Setting {
  const Program& program;
  Arrangement arrays;
  std::uint64_t limit;  ///< The most that the job may hold.
  std::vector<ir::Bits> prologue;
  MemoryPlan plan;
  const Pipelines* pipelines = nullptr;

  // Where each array is, if it is on the device whole.
  std::vector<std::optional<Place>> inputs;
  std::vector<std::optional<Place>> outputs;
  std::vector<Place> tables;
};

/// The buffers of one batch at a time. See MemoryPlan.
struct Bay {
  MemoryPool::Loan buffer;
  MemoryPool::Loan signal;
  MemoryPool::Loan window;  ///< Taken when first needed.
};

/// Does what backend::Launch::run promises. The host's arrays change only after the last call that can fail.
backend::Tally run_batch(const Setting& setting, const BatchLayout& batch, Bay& bay, backend::Range range,
                         std::uint64_t budget);

}  // namespace bridle::vulkan
