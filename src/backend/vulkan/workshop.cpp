#include "backend/vulkan/workshop.hpp"

#include "base/bulk_copy.hpp"
#include "base/rounding.hpp"

#include <algorithm>

namespace bridle::vulkan {

Workshop::Workshop(const std::shared_ptr<const Device>& on)
    : device(on),
      memory(std::make_shared<MemoryPool>(on, memory_budget(on->instance(), on->adapter()))),
      tree_pipelines(on),
      capacity(capacity_of(on->adapter())),
      streams_(on) {}

StreamPool::Loan Workshop::borrow_stream() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Worker> resident = worker_;
  lock.unlock();
  if (resident) resident->dismiss();
  return streams_.borrow();
}

std::shared_ptr<Worker> Workshop::worker() {
  std::unique_lock lock(mutex_);
  if (worker_ && worker_->is_spent()) {
    drop_worker(lock);
    lock.lock();
  }
  if (!worker_ && memory->unclaimed() >= Worker::bytes())
    worker_ = std::make_shared<Worker>(device, *memory, caps_loops);
  return worker_;
}

// Its memory wakes the jobs that wait, and an executor may run those on this thread.
void Workshop::drop_worker(std::unique_lock<std::mutex>& lock) {
  const std::shared_ptr<Worker> dropped = std::move(worker_);
  lock.unlock();
}

void Workshop::drop_spares() {
  std::unique_lock lock(mutex_);
  drop_worker(lock);
  memory->drop_spares();
  streams_.drop_spares();
}

void Workshop::upload(Place to, std::span<const std::byte> from, const collect::Workers& workers) {
  const std::uint64_t piece = capacity.batch_bytes / 2;
  workers(divide_up(from.size(), piece), [&](std::uint64_t k) {
    const auto bytes = from.subspan(k * piece, std::min(piece, from.size() - k * piece));
    const StreamPool::Loan stream = borrow_stream();
    stream->begin(bytes.size());
    stream->upload_lasting(to + k * piece, bytes);
    stream->finish();
  });
}

void Workshop::download(Place from, std::uint64_t bytes, std::uint64_t cell_bytes, const Deliver& deliver,
                        const collect::Workers& workers) {
  const std::uint64_t piece = round_up(capacity.batch_bytes / 2, cell_bytes);
  workers(divide_up(bytes, piece), [&](std::uint64_t k) {
    const std::uint64_t size = std::min(piece, bytes - k * piece);
    const StreamPool::Loan stream = borrow_stream();
    stream->begin(size);
    const std::span<const std::byte> arrived = stream->download(from + k * piece, size);
    stream->finish();
    deliver(k * piece, arrived);
  });
}

void Workshop::download(std::span<std::byte> to, Place from, const collect::Workers& workers) {
  download(
      from, to.size(), 1,
      [&](std::uint64_t offset, std::span<const std::byte> piece) { bulk_copy(to.data() + offset, piece); },
      workers);
}

}  // namespace bridle::vulkan
