#include "backend/vulkan/device_buffer.hpp"

#include "backend/vulkan/gpu.hpp"
#include "backend/vulkan/sweep.hpp"
#include "base/failure.hpp"

#include <utility>

namespace bridle::vulkan {

DeviceBuffer::DeviceBuffer(std::shared_ptr<Workshop> workshop, std::uint64_t bytes)
    : workshop_(std::move(workshop)) {
  const std::uint64_t needed = saturating_add(bytes, 2 * margin);
  const std::uint64_t size = MemoryPool::size_for(needed);
  const Adapter& adapter = workshop_->device->adapter();
  if (size > adapter.largest_allocation) {
    fail(Status::device_error, "the array takes {} bytes, but {} holds at most {} in one piece", bytes,
         adapter.name, MemoryPool::size_within(adapter.largest_allocation) - 2 * margin);
  }
  claim_ = workshop_->memory->claim_lasting(size);
  buffer_ = workshop_->memory->take(Buffer::Use::shaders, size, saturated, "a device array");
  const StreamPool::Loan stream = workshop_->borrow_stream();
  Sweep sweep(*stream, workshop_->capacity.sweep_bytes);
  sweep.zero(buffer_->start(), needed);
  sweep.finish();
}

bool DeviceBuffer::is_on(const backend::Backend& device) const {
  const auto* gpu = dynamic_cast<const Gpu*>(&device);
  return gpu != nullptr && &gpu->workshop() == workshop_.get();
}

void DeviceBuffer::upload(std::span<const std::byte> from, const collect::Workers& workers) {
  workshop_->upload(start(), from, workers);
}

void DeviceBuffer::download(std::span<std::byte> to, std::uint64_t offset,
                            const collect::Workers& workers) const {
  workshop_->download(to, start() + offset, workers);
}

}  // namespace bridle::vulkan
