// Room for the arrays that stay on a device for a whole job.
#pragma once

#include "backend/vulkan/memory_pool.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace bridle::vulkan {

/// Small arrays share a buffer, since allocations are slow and few are allowed.
class Arena {
 public:
  struct Request {
    std::string purpose;
    std::uint64_t bytes;
  };

  /// What must be claimed for them.
  static std::uint64_t bytes_for(std::span<const Request> requests);

  Arena() = default;
  /// Throws as MemoryPool::take does.
  Arena(MemoryPool& pool, std::span<const Request> requests, std::uint64_t limit);

  Place operator[](std::size_t request) const { return places_[request]; }

 private:
  std::vector<MemoryPool::Loan> buffers_;
  std::vector<Place> places_;
};

}  // namespace bridle::vulkan
