#include "backend/vulkan/stream.hpp"

#include "base/bulk_copy.hpp"
#include "base/rounding.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace bridle::vulkan {
namespace {

constexpr std::uint64_t copy_alignment = 256;  // Aligned copies are faster.
// For what `begin` is not told of: parameters, counters and totals.
constexpr std::uint64_t extra_staging = std::uint64_t{128} << 10;
constexpr std::size_t most_spare_streams = 32;
constexpr std::uint64_t most_spare_staging = std::uint64_t{512} << 20;

}  // namespace

Stream::Stream(std::shared_ptr<const Device> device, std::size_t queue, UploadRace* race)
    : device_(std::move(device)),
      api_(device_->api()),
      queue_(queue),
      race_(race),
      pool_(device_->make(api_.CreateCommandPool, api_.DestroyCommandPool,
                          {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                           .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                           .queueFamilyIndex = device_->adapter().queue_family},
                          "make a command pool")),
      timestamps_(device_->make(api_.CreateQueryPool, api_.DestroyQueryPool,
                                {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                 .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                 .queryCount = stamp_count},
                                "make a query pool")),
      done_(device_->make(api_.CreateFence, api_.DestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                          "make a fence")) {
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool_.get(),
                                         .commandBufferCount = 1};
  device_->check(api_.AllocateCommandBuffers(device_->handle(), &info, &commands_), "make a command buffer");
}

void Stream::begin(std::uint64_t bytes, Runs runs) {
  is_idle_ = false;
  // If the last submission outgrew its buffer, this one is likely to as well.
  expected_bytes_ = std::max(bytes + extra_staging, staging_.size() > 1 ? staging_bytes() : 0);
  if (staging_.size() > 1 || staging_bytes() < expected_bytes_) staging_.clear();
  staged_ = 0;
  stamps_ = 0;
  VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  if (runs == Runs::once) info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  device_->check(api_.BeginCommandBuffer(commands_, &info), "record commands");
  api_.CmdResetQueryPool(commands_, timestamps_.get(), 0, stamp_count);
  barrier();  // For what other queues wrote.
  stamp_through(started);
}

std::uint64_t Stream::staging_bytes() const {
  std::uint64_t bytes = 0;
  for (const Buffer& buffer : staging_) bytes += buffer.bytes();
  return bytes;
}

Place Stream::stage(std::uint64_t bytes) {
  bytes = round_up(bytes, copy_alignment);
  if (staging_.empty() || staged_ + bytes > staging_.back().bytes()) {
    const std::uint64_t size = std::max(bytes, staging_.empty() ? expected_bytes_ : extra_staging);
    staging_.emplace_back(*device_, Buffer::Use::staging, round_up(size, extra_staging), "staging");
    staged_ = 0;
  }
  return staging_.back().start() + std::exchange(staged_, staged_ + bytes);
}

void Stream::copy(Place to, Place from, std::uint64_t bytes) {
  const VkBufferCopy region{.srcOffset = from.offset, .dstOffset = to.offset, .size = bytes};
  if (bytes != 0) api_.CmdCopyBuffer(commands_, from.buffer, to.buffer, 1, &region);
}

void Stream::upload(Place to, std::span<const std::byte> from) {
  if (from.empty()) return;
  const Place reached = to.mapped != nullptr ? to : stage(from.size());
  bulk_copy(reached.on_host(), from);
  if (to.mapped == nullptr) copy(to, reached, from.size());
}

void Stream::upload_lasting(Place to, std::span<const std::byte> from) {
  if (race_ == nullptr || from.size() < UploadRace::least_bytes) return upload(to, from);
  const UploadRace::Way way = race_->choose();
  if (way == UploadRace::Way::staged) stage(0);  // Making the buffer is paid for once, so it is not timed.
  Stopwatch watch;
  std::optional<HostPages> pages =
      way == UploadRace::Way::imported ? HostPages::import(*device_, from) : std::nullopt;
  if (!pages) {
    upload(to, from);
    return race_->measured(way, from.size(), watch.lap());
  }
  const HostPages& inner = imports_.emplace_back(std::move(*pages), watch.lap()).pages;
  const auto first = static_cast<std::uint64_t>(inner.bytes().data() - from.data());
  const std::uint64_t end = first + inner.bytes().size();
  upload(to, from.first(first));
  copy(to + first, inner.start(), inner.bytes().size());
  upload(to + end, from.subspan(end));
}

void Stream::release_imports() {
  while (!imports_.empty()) {
    const std::uint64_t bytes = imports_.front().pages.bytes().size();
    const double importing = imports_.front().seconds;
    Stopwatch watch;
    imports_.pop_front();
    race_->measured(UploadRace::Way::imported, bytes, importing + watch.lap());
  }
}

std::span<const std::byte> Stream::download(Place from, std::uint64_t bytes) {
  if (from.mapped != nullptr || bytes == 0) return {from.on_host(), bytes};
  const Place staged = stage(bytes);
  copy(staged, from, bytes);
  return {staged.on_host(), bytes};
}

void Stream::zero(Place place, std::uint64_t bytes) {
  if (bytes != 0) api_.CmdFillBuffer(commands_, place.buffer, place.offset, round_up(bytes, 4), 0);
}

void Stream::compute(const std::function<void(VkCommandBuffer)>& record) {
  barrier();
  stamp_through(uploaded);
  record(commands_);
  stamp_through(computed);
  barrier();
}

void Stream::stamp_through(Stamp last) {
  for (; stamps_ <= last && device_->adapter().timestamp_bits != 0; ++stamps_)
    api_.CmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_.get(), stamps_);
}

void Stream::barrier() const {
  const VkMemoryBarrier all{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  api_.CmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0,
                          nullptr, 0, nullptr);
}

void Stream::submit() {
  computes_ = stamps_ > computed;
  barrier();
  stamp_through(downloaded);
  device_->check(api_.EndCommandBuffer(commands_), "record commands");
  enqueue();
}

void Stream::enqueue() {
  is_idle_ = false;
  since_submitted_.lap();
  device_->submit(commands_, done_.get(), queue_);
}

Stream::Times Stream::repeat(double worst_seconds) {
  enqueue();
  return wait(worst_seconds);
}

Stream::Times Stream::wait(double worst_seconds, const std::function<void()>& meanwhile) {
  VkFence done = done_.get();
  device_->wait(done, worst_seconds, meanwhile);
  Times times{.compute = since_submitted_.lap()};
  if (stamps_ != 0) {
    const std::vector<double> phases = device_->read_intervals(timestamps_.get(), downloaded);
    times = computes_ ? Times{phases[0], phases[1], phases[2]}
                      : Times{.download = phases[0] + phases[1] + phases[2]};
  }
  device_->check(api_.ResetFences(device_->handle(), 1, &done), "reset a fence");
  release_imports();
  device_->instance().check_validation();
  is_idle_ = true;
  return times;
}

StreamPool::StreamPool(std::shared_ptr<const Device> device) : device_(std::move(device)) {
  spares_.reserve(most_spare_streams);  // So that giving one back cannot fail.
}

StreamPool::Loan StreamPool::borrow() {
  std::unique_lock lock(mutex_);
  if (!spares_.empty()) {
    Loan loan(spares_.back().release(), {this});
    spares_.pop_back();
    return loan;
  }
  const std::size_t queue = made_++;
  lock.unlock();
  return Loan(new Stream(device_, queue, device_->adapter().import_alignment != 0 ? &race_ : nullptr),
              {this});
}

void StreamPool::drop_spares() {
  const std::scoped_lock lock(mutex_);
  spares_.clear();
}

void StreamPool::GiveBack::operator()(Stream* stream) const {
  std::unique_ptr<Stream> owned(stream);
  if (!owned->is_idle() || pool->device_->is_lost()) return;
  const std::scoped_lock lock(pool->mutex_);
  std::uint64_t staging = owned->staging_bytes();
  for (const auto& spare : pool->spares_) staging += spare->staging_bytes();
  if (pool->spares_.size() < most_spare_streams && staging <= most_spare_staging)
    pool->spares_.push_back(std::move(owned));
}

}  // namespace bridle::vulkan
