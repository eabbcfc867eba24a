#include "runtime/execute.hpp"

#include "base/float_mode.hpp"
#include "base/rounding.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <utility>

namespace bridle::runtime {
namespace {

// A part with a smaller worst case is done before another thread could wake.
constexpr std::uint64_t least_part_ops = std::uint64_t{1} << 17;
// Elements may differ greatly in cost, so each thread gets many parts.
constexpr std::uint64_t parts_per_thread = 32;

std::uint64_t part_size(const backend::Pace& pace, const backend::Job& job, unsigned threads) {
  if (threads == 1) return pace.part;
  const std::uint64_t balanced = std::max({job.elements / (threads * parts_per_thread),
                                           least_part_ops / job.element_worst_case, std::uint64_t{1}});
  return std::min(divide_up(balanced, pace.granule) * pace.granule, pace.part);
}

}  // namespace

backend::Tally execute(const ir::Kernel& kernel, backend::Launch& launch, const backend::Job& job,
                       ThreadPool& pool, unsigned threads, std::uint64_t budget) {
  const backend::Pace pace = launch.pace();
  threads = std::min(threads, pace.most_threads);
  std::uint64_t part = part_size(pace, job, threads);
  // Each part is then one block of the tree.
  if (!kernel.reductions.empty() && std::has_single_bit(pace.granule)) part = std::bit_floor(part);
  const auto is_decided = [&](const backend::Tally& tally) {
    return tally.work > budget || (budget == saturated && job.room->overflowed());
  };

  std::mutex mutex;
  std::uint64_t next = 0;
  backend::Tally total;
  pool.run(static_cast<unsigned>(std::min<std::uint64_t>(threads, divide_up(job.elements, part))), [&] {
    const FloatMode mode;
    std::unique_lock lock(mutex);
    while (next < job.elements && !is_decided(total)) {
      const backend::Range range{next, std::min(part, job.elements - next)};
      const std::uint64_t allowance = budget - total.work;
      next += range.count;
      lock.unlock();
      backend::Tally tally = launch.run(range, {allowance});
      lock.lock();
      total.merge(std::move(tally));
    }
  });
  return total;
}

collect::Workers workers_of(ThreadPool& pool, unsigned threads) {
  return [&pool, threads](std::uint64_t count, const std::function<void(std::uint64_t)>& task) {
    std::atomic<std::uint64_t> next = 0;
    pool.run(static_cast<unsigned>(std::min<std::uint64_t>(threads, count)), [&] {
      const FloatMode mode;
      for (std::uint64_t k = next++; k < count; k = next++) task(k);
    });
  };
}

}  // namespace bridle::runtime
