#include "backend/vulkan/arena.hpp"

#include "backend/vulkan/batch_layout.hpp"
#include "base/rounding.hpp"

#include <algorithm>

namespace bridle::vulkan {
namespace {

using Requests = std::span<const Arena::Request>;

constexpr std::uint64_t shared_buffer_bytes = std::uint64_t{64} << 20;

std::uint64_t padded(const Arena::Request& request) {
  return round_up(std::max<std::uint64_t>(request.bytes, 1), place_alignment);
}

// Calls `visit` with the requests that share each buffer, and its size.
template <class Visit>
void for_each_buffer(Requests requests, const Visit& visit) {
  while (!requests.empty()) {
    std::size_t sharing = 1;
    std::uint64_t bytes = padded(requests[0]);
    while (sharing < requests.size() && bytes + padded(requests[sharing]) <= shared_buffer_bytes)
      bytes += padded(requests[sharing++]);
    visit(requests.first(sharing), MemoryPool::size_for(bytes));
    requests = requests.subspan(sharing);
  }
}

}  // namespace

std::uint64_t Arena::bytes_for(Requests requests) {
  std::uint64_t total = 0;
  for_each_buffer(requests, [&](Requests /*sharing*/, std::uint64_t bytes) { total += bytes; });
  return total;
}

Arena::Arena(MemoryPool& pool, Requests requests, std::uint64_t limit) {
  for_each_buffer(requests, [&](Requests sharing, std::uint64_t bytes) {
    Place place =
        buffers_.emplace_back(pool.take(Buffer::Use::shaders, bytes, limit, sharing[0].purpose))->start();
    for (const Request& request : sharing) {
      places_.push_back(place);
      place = place + padded(request);
    }
  });
}

}  // namespace bridle::vulkan
