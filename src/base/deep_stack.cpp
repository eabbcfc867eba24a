#include "base/deep_stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>
#include <exception>
#include <new>

namespace bridle {
namespace {

constexpr std::size_t stack_bytes = std::size_t{32} << 20;
constexpr std::size_t guard_bytes = std::size_t{1} << 20;

#ifdef __has_feature
#define BRIDLE_HAS_FEATURE __has_feature
#else
#define BRIDLE_HAS_FEATURE(name) 0
#endif

// Sanitizers lose track of a thread whose stack changes.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    BRIDLE_HAS_FEATURE(address_sanitizer) || BRIDLE_HAS_FEATURE(thread_sanitizer)
constexpr bool can_change_stacks = false;
#else
constexpr bool can_change_stacks = true;
#endif

struct Visit {
  const std::function<void()>& function;
  std::exception_ptr thrown;
};

// A context's function takes no pointer.
thread_local Visit* arriving = nullptr;

void arrive() noexcept {
  Visit& visit = *arriving;
  try {
    visit.function();
  } catch (...) {
    visit.thrown = std::current_exception();
  }
}

}  // namespace

DeepStack::DeepStack()
    : pages_(mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (pages_ == MAP_FAILED) throw std::bad_alloc();
  if (mprotect(pages_, guard_bytes, PROT_NONE) == 0) return;
  munmap(pages_, stack_bytes);
  throw std::bad_alloc();
}

DeepStack::~DeepStack() { munmap(pages_, stack_bytes); }

void DeepStack::call(const std::function<void()>& function) {
  ucontext_t here;
  ucontext_t there;
  if (!can_change_stacks || getcontext(&there) != 0) return function();
  there.uc_stack.ss_sp = pages_;
  there.uc_stack.ss_size = stack_bytes;
  there.uc_link = &here;
  makecontext(&there, arrive, 0);
  Visit visit{function};
  arriving = &visit;
  const bool has_run = swapcontext(&here, &there) == 0;
  arriving = nullptr;
  if (!has_run) function();
  if (visit.thrown) std::rethrow_exception(visit.thrown);
}

}  // namespace bridle
