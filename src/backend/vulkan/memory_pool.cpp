#include "backend/vulkan/memory_pool.hpp"

#include "base/failure.hpp"
#include "base/saturating.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace bridle::vulkan {
namespace {

constexpr std::uint64_t least_size = 4096;
constexpr std::uint64_t sizes_per_doubling = 32;
// Other programs may want the memory, and Vulkan promises only 4,096 allocations.
constexpr std::uint64_t share_kept_spare = 8;
constexpr std::uint64_t least_kept_spare = std::uint64_t{256} << 20;
constexpr std::size_t most_spares = 256;

std::uint64_t step_at(std::uint64_t bytes) {
  return std::max(std::bit_floor(bytes) / sizes_per_doubling, least_size);
}

}  // namespace

MemoryPool::MemoryPool(std::shared_ptr<const Device> device, std::uint64_t budget)
    : device_(std::move(device)), budget_(budget) {}

std::uint64_t MemoryPool::size_for(std::uint64_t bytes) {
  return size_within(saturating_add(std::max<std::uint64_t>(bytes, 1), step_at(bytes) - 1));
}

std::uint64_t MemoryPool::size_within(std::uint64_t bytes) { return bytes - bytes % step_at(bytes); }

std::uint64_t MemoryPool::budget() const {
  const Lock lock(mutex_);
  return budget_;
}

void MemoryPool::set_budget(std::uint64_t bytes) {
  const Lock lock(mutex_);
  budget_ = std::max(bytes, claimed_);
  drop_spares_past(budget_);
}

std::uint64_t MemoryPool::held() const {
  const Lock lock(mutex_);
  return held_;
}

std::uint64_t MemoryPool::unclaimed() const {
  const Lock lock(mutex_);
  return budget_ - claimed_;
}

std::uint64_t MemoryPool::room_for_jobs() const {
  const Lock lock(mutex_);
  return budget_ - claimed_lasting_;
}

MemoryPool::Claim MemoryPool::claim(std::uint64_t fixed, std::uint64_t each, unsigned most,
                                    std::uint64_t limit, const std::function<void()>& wake) {
  const Lock lock(mutex_);
  const std::uint64_t unclaimed = budget_ - claimed_;
  if (fixed + each > unclaimed) {
    if (!wake || claimed_ == claimed_lasting_) {
      fail(Status::device_error, "the job needs {} bytes of {}, and only {} of its budget are free",
           fixed + each, device_->adapter().name, unclaimed);
    }
    waiting_.push_back(wake);
    return nullptr;
  }
  const std::uint64_t bytes = fixed + std::min<std::uint64_t>(most, (unclaimed - fixed) / each) * each;
  claimed_ += bytes;
  drop_spares_past(saturating_add(limit, claimed_ - bytes));
  return Claim(this, {bytes, false, shared_from_this()});
}

MemoryPool::Claim MemoryPool::claim_lasting(std::uint64_t bytes) {
  const Lock lock(mutex_);
  if (bytes > budget_ - claimed_) {
    throw Error(Status::device_error,
                fmt::format("the array needs {} bytes of {}, and only {} of its budget of {} are free", bytes,
                            device_->adapter().name, budget_ - claimed_, budget_),
                {{"limit", budget_}});
  }
  claimed_ += bytes;
  claimed_lasting_ += bytes;
  return Claim(this, {bytes, true, shared_from_this()});
}

void MemoryPool::Release::operator()(MemoryPool* /*same*/) const {
  Lock lock(pool->mutex_);
  pool->claimed_ -= bytes;
  if (is_lasting) pool->claimed_lasting_ -= bytes;
  const auto waiting = std::exchange(pool->waiting_, {});
  lock.unlock();
  for (const auto& wake : waiting) wake();
}

void MemoryPool::drop_spares_past(std::uint64_t most_held) {
  for (; held_ > most_held && !spares_.empty(); spares_.pop_front()) {
    held_ -= spares_.front().bytes();
    spare_bytes_ -= spares_.front().bytes();
  }
}

void MemoryPool::drop_spares() {
  const Lock lock(mutex_);
  drop_spares_past(0);
}

MemoryPool::Loan MemoryPool::take(Buffer::Use use, std::uint64_t bytes, std::uint64_t limit,
                                  std::string_view purpose) {
  Lock lock(mutex_);
  const auto spare = std::ranges::find_if(
      spares_, [&](const Buffer& each) { return each.use() == use && each.bytes() == bytes; });
  if (spare != spares_.end()) {
    Loan loan(new Buffer(std::move(*spare)), {this});
    spares_.erase(spare);
    spare_bytes_ -= bytes;
    return loan;
  }
  held_ += bytes;
  drop_spares_past(std::min(budget_, std::max(limit, claimed_)));
  lock.unlock();
  try {
    return Loan(new Buffer(*device_, use, bytes, purpose), {this});
  } catch (...) {
    lock.lock();
    held_ -= bytes;
    drop_spares_past(0);  // They may be what is in the way.
    throw;
  }
}

void MemoryPool::Keep::operator()(Buffer* buffer) const {
  const Lock lock(pool->mutex_);
  const std::unique_ptr<Buffer> owned(buffer);
  const std::uint64_t bytes = owned->bytes();
  try {
    pool->spares_.push_back(std::move(*owned));
  } catch (const std::bad_alloc&) {
    pool->held_ -= bytes;
    return;
  }
  pool->spare_bytes_ += bytes;
  const std::uint64_t most_spare =
      pool->device_->is_lost() ? 0 : std::max(pool->budget_ / share_kept_spare, least_kept_spare);
  pool->drop_spares_past(pool->held_ - pool->spare_bytes_ + most_spare);
  if (pool->spares_.size() > most_spares) pool->drop_spares_past(pool->held_ - 1);
}

}  // namespace bridle::vulkan
