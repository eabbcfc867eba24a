#include "backend/vulkan/stream.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace bridle::vulkan {
namespace {

// Large enough to hide a submission's latency, and small enough to stay in the host's cache.
constexpr std::size_t staging_bytes = std::size_t{4} << 20;
constexpr std::uint64_t for_ever = std::numeric_limits<std::uint64_t>::max();

}  // namespace

Stream::Stream(std::shared_ptr<const Device> device)
    : device_(std::move(device)),
      api_(device_->api()),
      pool_(device_->make(api_.CreateCommandPool, api_.DestroyCommandPool,
                          {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                           .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                           .queueFamilyIndex = device_->adapter().queue_family},
                          "make a command pool")),
      timestamps_(device_->make(api_.CreateQueryPool, api_.DestroyQueryPool,
                                {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                 .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                 .queryCount = 2},
                                "make a query pool")),
      halves_{make_half(), make_half()} {}

Stream::~Stream() {
  for (const Half& half : halves_) {
    VkFence done = half.done.get();
    if (half.state == Half::State::submitted)
      api_.WaitForFences(device_->handle(), 1, &done, VK_TRUE, for_ever);
  }
}

Stream::Half Stream::make_half() const {
  Half half{.staging = Buffer(*device_, Buffer::Use::staging, staging_bytes, "staging"),
            .done = device_->make(api_.CreateFence, api_.DestroyFence,
                                  {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "make a fence")};
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool_.get(),
                                         .commandBufferCount = 1};
  check(api_.AllocateCommandBuffers(device_->handle(), &info, &half.commands), "make a command buffer");
  return half;
}

Stream::Half& Stream::recording() {
  Half& half = halves_[current_];
  if (half.state == Half::State::recording) return half;
  retire(half);
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(api_.BeginCommandBuffer(half.commands, &info), "record commands");
  half.state = Half::State::recording;
  return half;
}

void Stream::stage(std::size_t bytes, const std::function<void(Half&, std::size_t, std::size_t)>& copy) {
  for (std::size_t done = 0; done < bytes;) {
    Half& half = recording();
    const std::size_t size = std::min(bytes - done, staging_bytes - half.staged);
    copy(half, done, size);
    done += size;
    half.staged += (size + 255) / 256 * 256;  // Aligned copies are faster.
    if (half.staged == staging_bytes) submit();
  }
}

void Stream::upload(Place to, std::span<const std::byte> from) {
  stage(from.size(), [&](Half& half, std::size_t offset, std::size_t size) {
    std::memcpy(half.staging.mapped() + half.staged, from.data() + offset, size);
    const VkBufferCopy copy{.srcOffset = half.staged, .dstOffset = to.offset + offset, .size = size};
    api_.CmdCopyBuffer(half.commands, half.staging.start().buffer, to.buffer, 1, &copy);
  });
}

void Stream::download(std::span<std::byte> to, Place from) {
  stage(to.size(), [&](Half& half, std::size_t offset, std::size_t size) {
    const VkBufferCopy copy{.srcOffset = from.offset + offset, .dstOffset = half.staged, .size = size};
    api_.CmdCopyBuffer(half.commands, from.buffer, half.staging.start().buffer, 1, &copy);
    half.deliveries.push_back({to.subspan(offset, size), half.staging.mapped() + half.staged});
  });
}

void Stream::zero(Place place, std::uint64_t bytes) {
  if (bytes != 0)
    api_.CmdFillBuffer(recording().commands, place.buffer, place.offset, (bytes + 3) / 4 * 4, 0);
}

void Stream::compute(const std::function<void(VkCommandBuffer)>& record) {
  VkCommandBuffer commands = recording().commands;
  timed_ = device_->adapter().timestamp_bits != 0;
  const auto stamp = [&](std::uint32_t query) {
    if (timed_)
      api_.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_.get(), query);
  };
  api_.CmdResetQueryPool(commands, timestamps_.get(), 0, 2);
  barrier(commands);
  stamp(0);
  record(commands);
  stamp(1);
  barrier(commands);
}

void Stream::barrier(VkCommandBuffer commands) const {
  const VkMemoryBarrier all{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  api_.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0,
                          nullptr, 0, nullptr);
}

void Stream::submit() {
  Half& half = halves_[current_];
  barrier(half.commands);
  check(api_.EndCommandBuffer(half.commands), "record commands");
  device_->submit(half.commands, half.done.get());
  half.state = Half::State::submitted;
  current_ = 1 - current_;
}

void Stream::retire(Half& half) {
  if (half.state != Half::State::submitted) return;
  VkFence done = half.done.get();
  check(api_.WaitForFences(device_->handle(), 1, &done, VK_TRUE, for_ever), "finish its work");
  for (const Delivery& delivery : half.deliveries) {
    std::memcpy(delivery.to.data(), delivery.from, delivery.to.size());
  }
  half.deliveries.clear();
  half.staged = 0;
  check(api_.ResetFences(device_->handle(), 1, &done), "reset a fence");
  half.state = Half::State::idle;
}

double Stream::finish() {
  if (halves_[current_].state == Half::State::recording) submit();
  retire(halves_[current_]);
  retire(halves_[1 - current_]);
  device_->instance().check_validation();
  return std::exchange(timed_, false) ? read_clock() : 0;
}

double Stream::read_clock() const {
  std::array<std::uint64_t, 2> ticks{};
  check(api_.GetQueryPoolResults(device_->handle(), timestamps_.get(), 0, 2, sizeof ticks, ticks.data(),
                                 sizeof ticks[0], VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read the device's clock");
  const Adapter& adapter = device_->adapter();
  const std::uint64_t valid = ~std::uint64_t{0} >> (64 - adapter.timestamp_bits);  // The clock may wrap.
  return static_cast<double>((ticks[1] - ticks[0]) & valid) * adapter.seconds_per_tick;
}

bool Stream::is_idle() const {
  return std::ranges::all_of(halves_, [](const Half& half) { return half.state == Half::State::idle; });
}

StreamPool::Loan StreamPool::borrow() {
  {
    const std::scoped_lock lock(mutex_);
    for (std::unique_ptr<Stream>& spare : spares_) {
      if (spare) return Loan(spare.release(), {this});
    }
  }
  return Loan(new Stream(device_), {this});
}

void StreamPool::GiveBack::operator()(Stream* stream) const {
  std::unique_ptr<Stream> owned(stream);
  if (!owned->is_idle()) return;
  const std::scoped_lock lock(pool->mutex_);
  const auto vacant = std::find(pool->spares_.begin(), pool->spares_.end(), nullptr);
  if (vacant != pool->spares_.end()) *vacant = std::move(owned);
}

}  // namespace bridle::vulkan
