// The memory of a device array.
#pragma once

#include "backend/backend.hpp"
#include "backend/vulkan/workshop.hpp"

#include <memory>

namespace bridle::vulkan {

class DeviceBuffer final : public backend::DeviceBuffer {
 public:
  /// All zeros. Throws `device_error`.
  DeviceBuffer(std::shared_ptr<Workshop> workshop, std::uint64_t bytes);

  Place start() const { return buffer_->start() + margin; }
  bool is_on(const backend::Backend& device) const override;
  void upload(std::span<const std::byte> from, const collect::Workers& workers) override;
  void download(std::span<std::byte> to, std::uint64_t offset,
                const collect::Workers& workers) const override;

 private:
  std::shared_ptr<Workshop> workshop_;
  MemoryPool::Claim claim_;
  MemoryPool::Loan buffer_;
};

/// Of one of a job's arrays, if it is a device array.
inline std::optional<Place> place_of(const std::vector<backend::DeviceBuffer*>& buffers, std::size_t k) {
  if (k >= buffers.size() || buffers[k] == nullptr) return std::nullopt;
  return static_cast<const DeviceBuffer*>(buffers[k])->start();
}

}  // namespace bridle::vulkan
