// No exception crosses the C ABI, wherever memory runs out.
#include "capi/helpers.hpp"

#include <cstdlib>
#include <new>

namespace {

// When it reaches zero, every `new` on this thread fails. Negative: none does.
thread_local long allocations_left = -1;

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  if (allocations_left == 0) return nullptr;
  if (allocations_left > 0) --allocations_left;
  return std::malloc(size + 1);
}

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace capi {
namespace {

class Memory : public Fixture {
 protected:
  // Gives the call one allocation more each time, until it has enough to end as `expected`.
  template <class Call>
  void starve(const Call& call, bridle_status expected = BRIDLE_OK) {
    for (long allowed = 0;; ++allowed) {
      bridle_report** out = report.out();
      allocations_left = allowed;
      const bridle_status status = call(out);
      allocations_left = -1;
      if (status == expected) {
        EXPECT_GT(allowed, 0);
        return;
      }
      ASSERT_EQ(status, BRIDLE_OVER_MEMORY) << text("description");
      ASSERT_EQ(text("status"), "over_memory");
      ASSERT_EQ(held("all", "jobs"), 0);
    }
  }
};

TEST_F(Memory, RunsOutInEachStepOfAProgram) {
  starve([](auto out) { return bridle_ledger_new(Ledger().out(), out); });
  const bridle_runtime_options one_thread{.size = sizeof one_thread, .threads = 1, .ledger = ledger};
  starve([&](auto out) { return bridle_runtime_new(&one_thread, runtime.out(), out); });
  const Kernel kernel = roots();
  const float gain = 2;
  const bridle_view view{&gain, BRIDLE_F32};
  starve([&](auto out) { return bridle_set_param(arguments, "gain", &view, out); });
  starve([&](auto out) { return bridle_kernel_describe(kernel, out); });
  starve([&](auto out) { return bridle_check(runtime, kernel, arguments, nullptr, out); });
  starve([&](auto out) { return bridle_run(runtime, kernel, nullptr, nullptr, out); }, BRIDLE_BAD_INPUT);
  starve([&](auto out) { return bridle_run(runtime, kernel, arguments, nullptr, out); });
  EXPECT_THAT(result<float>("o"), testing::ElementsAre(2, 4, 6));

  const uint64_t budget = 1;
  const bridle_run_options poor{.size = sizeof poor, .budget = &budget};
  starve([&](auto out) { return bridle_run(runtime, kernel, arguments, &poor, out); }, BRIDLE_OVER_BUDGET);
}

TEST_F(Memory, RunsOutWhileCompiling) {
  const Kernel first = roots();  // Later kernels share the built-ins that it read.
  Kernel kernel;
  starve([&](auto out) { return bridle_compile(runtime, roots_source, nullptr, kernel.out(), out); });
  ASSERT_OK(run(kernel));
  EXPECT_EQ(number("work"), 27);
}

TEST_F(Memory, RunsOutWhileSubmitting) {
  const Kernel kernel = roots();
  starve([&](auto out) {
    Job job;
    const bridle_status status = bridle_submit(runtime, kernel, arguments, nullptr, job.out(), out);
    return status != BRIDLE_OK ? status : bridle_job_wait(job, out);
  });
  EXPECT_EQ(number("work"), 27);
}

}  // namespace
}  // namespace capi
