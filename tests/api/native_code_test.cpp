// The pages and the memory that a kernel's code takes.
#include "support/scale.hpp"

#include <bridle/bridle.hpp>

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <string>

namespace bridle::test {
namespace {

/// Each `number` makes another kernel.
bool compiles_and_runs(Runtime& runtime, int number) {
  const Kernel kernel =
      runtime.compile(fmt::format("let o = output(i32); fn element(i) {{ o[i] = i + {} }}", number));
  return runtime.run(kernel, {.shape = Shape{20}}, {.device = "cpu"})["o"].values<int>()[19] == 19 + number;
}

/// From here on, asking for such a page ends this process.
void forbid_writable_code() {
  constexpr unsigned both = PROT_WRITE | PROT_EXEC;
  std::array<sock_filter, 9> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pkey_mprotect, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, both),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, both, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{steps.size(), steps.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    std::abort();
}

TEST(NativeCodeDeathTest, IsNeverWritableAndExecutableAtOnce) {
  if (prctl(PR_GET_SECCOMP) < 0) GTEST_SKIP() << "this system filters no calls";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto ask_for_such_a_page = [] {
    forbid_writable_code();
    std::_Exit(mmap(nullptr, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
  };
  EXPECT_EXIT(ask_for_such_a_page(), testing::KilledBySignal(SIGSYS), "");
  const auto run_two_kernels = [] {
    forbid_writable_code();
    Runtime runtime({.use_cache = false});
    std::_Exit(compiles_and_runs(runtime, 1) && compiles_and_runs(runtime, 2) ? 0 : 1);
  };
  EXPECT_EXIT(run_two_kernels(), testing::ExitedWithCode(0), "");
}

std::int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

std::int64_t executable_bytes() {
  std::ifstream maps("/proc/self/maps");
  std::int64_t bytes = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line[line.find(' ') + 3] != 'x') continue;
    bytes += static_cast<std::int64_t>(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) -
                                       std::stoull(line, nullptr, 16));
  }
  return bytes;
}

TEST(NativeCode, GoesWithItsKernel) {
  const int cycles = scaled(1000);
  Runtime runtime({.threads = 1, .use_cache = false});
  for (int k = 1; k <= 100; ++k) ASSERT_TRUE(compiles_and_runs(runtime, -k));
  const std::int64_t heap = heap_bytes();
  const std::int64_t code = executable_bytes();
  for (int k = 1; k <= cycles; ++k) ASSERT_TRUE(compiles_and_runs(runtime, k));
  EXPECT_EQ(executable_bytes(), code);
  // Less than the smallest allocation for each kernel.
  EXPECT_LT(heap_bytes() - heap, 32'000);
}

}  // namespace
}  // namespace bridle::test
