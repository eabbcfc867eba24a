#include "runtime/pipeline/temporaries.hpp"

#include "runtime/device_memory.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::runtime {
namespace {

std::uint64_t with_margins(std::uint64_t bytes) {
  return saturating_add(bytes, 2 * backend::DeviceBuffer::margin);
}

}  // namespace

void Temporaries::use_gpu(OpenDevice gpu, std::uint64_t budget) {
  most_on_gpu_ = std::min(budget, gpu.backend->room_for_jobs()) / 2;
  gpu_ = std::move(gpu);
}

bool Temporaries::has_room_on_gpu(std::uint64_t bytes) const {
  return bytes != 0 && with_margins(bytes) <= most_on_gpu_ - on_gpu_;
}

std::shared_ptr<Temporaries::Block> Temporaries::allocate(std::uint64_t bytes) {
  auto block = std::make_shared<Block>(
      Array(DataType::u8, {static_cast<std::int64_t>(std::min(bytes, saturated / 2))}));
  allocated_ += bytes;
  if (!has_room_on_gpu(bytes)) return block;
  try {
    block->on_gpu = std::make_unique<DeviceMemory>(block->bytes, gpu_->name, Devices::allocate(*gpu_, bytes),
                                                   engine_.workers());
    on_gpu_ += with_margins(bytes);
  } catch (const Error&) {
    most_on_gpu_ = on_gpu_;  // Other jobs hold the memory, and the host's does as well.
  }
  return block;
}

std::shared_ptr<Value> Temporaries::make(DataType type, const Shape& shape) {
  const std::uint64_t bytes = byte_count(type, shape);
  const auto is_free = [](const std::shared_ptr<Block>& block) { return block.use_count() == 1; };
  std::erase_if(blocks_, [&](const std::shared_ptr<Block>& block) {
    if (is_static_ || !is_free(block)) return false;
    if (block->on_gpu) on_gpu_ -= with_margins(block->bytes.size());
    return true;
  });
  const auto found = std::ranges::find_if(
      blocks_, [&](const auto& block) { return is_free(block) && block->bytes.size() == bytes; });
  const std::shared_ptr<Block>& block =
      found != blocks_.end() ? *found : blocks_.emplace_back(allocate(bytes));
  // Whichever side comes to write it, the old values need not go there first.
  if (block->on_gpu) block->on_gpu->forget();
  return std::make_shared<Value>(Value{
      .view = {.data = block->bytes.data(), .type = type, .shape = shape, .on_device = block->on_gpu.get()},
      .keeper = block});
}

}  // namespace bridle::runtime
