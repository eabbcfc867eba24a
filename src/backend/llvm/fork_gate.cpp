#include "backend/llvm/fork_gate.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace bridle::cpu {
namespace {

std::mutex entrance;
std::atomic<unsigned> inside = 0;

void close_gate() {
  entrance.lock();
  while (inside > 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

void open_gate() { entrance.unlock(); }

[[maybe_unused]] const int is_watched = pthread_atfork(close_gate, open_gate, open_gate);

}  // namespace

ForkGate::ForkGate() {
  const std::scoped_lock lock(entrance);
  ++inside;
}

ForkGate::~ForkGate() { --inside; }

}  // namespace bridle::cpu
