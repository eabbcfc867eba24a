#include "backend/vulkan/worker.hpp"

#include "backend/spirv/worker_shader.hpp"
#include "base/failure.hpp"
#include "base/stopwatch.hpp"

#include <algorithm>
#include <cstring>

namespace bridle::vulkan {
namespace {

using namespace spirv::worker;

const std::uint64_t ring_bytes = MemoryPool::size_for(signal_offset + sizeof(std::uint64_t));

// On an H100, about a millisecond and under ten.
constexpr std::uint32_t most_idle_polls = 2048;
constexpr std::uint32_t steps_of_shift = 1 << 17;
// With the last job's, this stays under lavapipe's cap.
constexpr std::uint32_t capped_steps_of_shift = 1 << 14;

constexpr double most_spun_seconds = 3e-4;
constexpr unsigned most_misses = 16;
constexpr std::uint32_t last_job = 1U << 31;

std::uint64_t* words_of(const Buffer& ring, std::uint64_t offset) {
  return reinterpret_cast<std::uint64_t*>(ring.mapped() + offset);
}
std::uint64_t read(std::uint64_t& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }
void write(std::uint64_t& word, std::uint64_t value) {
  std::atomic_ref(word).store(value, std::memory_order_relaxed);
}

// Writes to a device's memory are gathered, and may otherwise linger in the processor.
void push_writes() {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

}  // namespace

std::uint64_t Worker::bytes() { return 2 * ring_bytes; }

Worker::Worker(const std::shared_ptr<const Device>& device, MemoryPool& memory, bool caps_loops)
    : claim_(memory.claim_lasting(bytes())),
      packets_(memory.take(Buffer::Use::signalled, ring_bytes, saturated, "the resident worker")),
      answers_(memory.take(Buffer::Use::answered, ring_bytes, saturated, "the resident worker")),
      pipeline_(device, make_shader(device->adapter().has_f64)),
      steps_of_shift_(caps_loops ? capped_steps_of_shift : steps_of_shift),
      // A software device would poll on the cores that the host needs. A GPU may not see the host's memory
      // change.
      polls_(device->adapter().kind != Adapter::Kind::software && packets_->mapped() != nullptr),
      stream_(device, 0) {
  if (packets_->mapped() == nullptr) {
    packets_.reset();
    packets_ = memory.take(Buffer::Use::answered, ring_bytes, saturated, "the resident worker");
  }
  for (const Buffer* ring : {packets_.get(), answers_.get()}) std::memset(ring->mapped(), 0, ring_bytes);
}

Worker::~Worker() {
  try {
    if (!Instance::process_is_exiting()) dismiss();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
    // The device has been given up, and nothing of it is destroyed.
  }
}

bool Worker::has_left() const { return read(*words_of(*answers_, signal_offset)) != 0; }

void Worker::start() try {
  if (is_spent_ && !stream_.is_idle()) fail(Status::device_error, "the resident worker has failed");
  for (const Buffer* ring : {packets_.get(), answers_.get()}) write(*words_of(*ring, signal_offset), 0);
  push_writes();
  stream_.begin(0);
  stream_.compute([&](VkCommandBuffer commands) {
    pipeline_.dispatch(commands,
                       pack({packets_->start().address, answers_->start().address, first_unanswered_,
                             polls_ ? most_idle_polls : 0, steps_of_shift_}),
                       1);
  });
  stream_.submit();
  is_running_ = true;
  if (next_job_ >= last_job) is_spent_ = true;
} catch (...) {
  is_spent_ = true;
  throw;
}

void Worker::see_off() {
  if (!is_running_) return;
  write(*words_of(*packets_, signal_offset), 1);
  push_writes();
  try {
    stream_.wait();
  } catch (...) {
    is_spent_ = true;
    is_running_ = false;
    throw;
  }
  first_unanswered_ = static_cast<std::uint32_t>(read(*words_of(*answers_, signal_offset)));
  is_running_ = false;
}

void Worker::dismiss() {
  if (!is_running_) return;
  const Lock lock(mutex_);
  see_off();
}

std::uint32_t Worker::post(std::span<const std::uint32_t> packet) {
  Lock lock(mutex_);
  slot_freed_.wait(lock, [&] { return !is_taken_[next_job_ % slots]; });
  if (is_running_ && has_left()) see_off();
  const std::uint32_t job = next_job_;
  std::uint64_t* slot = words_of(*packets_, job % slots * slot_bytes);
  for (std::size_t k = 0; k < packet.size(); ++k) write(slot[k], std::uint64_t{job} << 32 | packet[k]);
  push_writes();
  if (!is_running_) start();
  is_taken_[next_job_++ % slots] = true;
  return job;
}

// Returns once a shader that has answered the job has left.
void Worker::insist(std::uint32_t job) {
  const Lock lock(mutex_);
  see_off();
  misses_ = first_unanswered_ > job ? 0 : misses_ + 1;
  if (misses_ >= most_misses) polls_ = false;
  while (first_unanswered_ <= job) {
    const std::uint32_t before = first_unanswered_;
    start();
    see_off();
    if (first_unanswered_ != before) continue;
    is_spent_ = true;
    fail(Status::device_error, "the resident worker does not answer");
  }
}

bool Worker::take_answer(std::uint32_t job, std::span<std::uint32_t> memory) const {
  std::uint64_t* slot = words_of(*answers_, job % slots * slot_bytes);
  const std::uint32_t start = memory[answer_start];
  const std::uint32_t log_start = memory[sizes] >> 16;
  const auto take = [&](std::uint32_t first, std::uint32_t end) {
    for (std::uint32_t place = first; place < end; ++place) {
      const std::uint64_t word = read(slot[place - start]);
      if (word >> 32 != job) return false;
      memory[place] = static_cast<std::uint32_t>(word);
    }
    return true;
  };
  if (!take(start, log_start)) return false;
  const std::uint32_t logged = memory[(memory[sizes] & 0xFFFF) + log_words];
  return take(log_start, log_start + std::min(logged, memory[log_end] - log_start));
}

void Worker::run(std::span<std::uint32_t> memory) {
  const std::uint32_t job = post(memory.first(memory[sizes] & 0xFFFF));
  const auto free_slot = [job](Worker* self) {
    const Lock lock(self->mutex_);
    self->is_taken_[job % slots] = false;
    self->slot_freed_.notify_all();
  };
  const std::unique_ptr<Worker, decltype(free_slot)> slot(this, free_slot);
  for (const Stopwatch watch; polls_ && is_running_ && !has_left() && watch.elapsed() < most_spun_seconds;) {
    if (!take_answer(job, memory)) continue;
    misses_ = 0;
    return;
  }
  insist(job);
  if (!take_answer(job, memory)) fail(Status::device_error, "the resident worker's answer did not arrive");
}

}  // namespace bridle::vulkan
