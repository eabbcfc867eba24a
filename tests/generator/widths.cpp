#include "generator/widths.hpp"

#include "backend/llvm/cpu.hpp"
#include "runtime/internals.hpp"

#include <map>

namespace bridle::test {
namespace {

std::string processor_with([[maybe_unused]] unsigned lanes) {
#ifdef __x86_64__
  if (lanes == 4) return "x86-64";
  if (lanes == 8 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "x86-64-v3";
#endif
  return "";
}

Runtime& runtime_at(Width width) {
  static std::map<Width, Runtime> runtimes;
  const auto [entry, is_new] = runtimes.try_emplace(width, RuntimeOptions{.use_cache = false});
  if (is_new)
    Internals::devices_of(entry->second)
        .tune_cpu({processor_with(width.lanes), width.vectors, width.lanes == 16});
  return entry->second;
}

}  // namespace

Outcome run_at_width(const Kernel& kernel, const Job& job, const std::string& device) {
  return device == "cpu" ? run_job_on(runtime_at(job.width), kernel, job, device)
                         : run_job(kernel, job, device);
}

}  // namespace bridle::test
