#include "plan/plan.hpp"

#include "base/failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace bridle::plan {
namespace {

// The interpreter does about this many ops in the time that LLVM takes to start, and for each instruction.
constexpr std::uint64_t ops_to_start_compiling = std::uint64_t{1} << 22;
constexpr std::uint64_t ops_to_compile_one = std::uint64_t{1} << 15;

// Empty unless it is numbers with commas between them.
std::vector<std::size_t> parse_indices(std::string_view list) {
  std::vector<std::size_t> indices;
  const char* const end = list.data() + list.size();
  for (const char* next = list.data();;) {
    const auto [stop, error] = std::from_chars(next, end, indices.emplace_back());
    if (error != std::errc{} || (stop != end && *stop != ',')) return {};
    if (stop == end) return indices;
    next = stop + 1;
  }
}

void require_distinct(std::vector<std::size_t> indices, std::string_view request) {
  std::ranges::sort(indices);
  if (const auto twice = std::ranges::adjacent_find(indices); twice != indices.end())
    fail(Status::bad_input, "`{}` names gpu:{} twice", request, *twice);
}

}  // namespace

std::string Device::name() const {
  if (all) return "gpu:all";
  if (kind == Kind::gpu) return indices.empty() ? "gpu" : fmt::format("gpu:{}", fmt::join(indices, ","));
  return kind == Kind::cpu ? "cpu" : "interp";
}

std::optional<Device> parse_device(std::string_view request) {
  if (request == "auto") return std::nullopt;
  if (request == "interp") return Device{Device::Kind::interp};
  if (request == "cpu") return Device{Device::Kind::cpu};
  if (request == "gpu") return Device{Device::Kind::gpu};
  if (request == "gpu:all") return Device{Device::Kind::gpu, {}, true};
  if (constexpr std::string_view prefix = "gpu:"; request.starts_with(prefix)) {
    const std::vector<std::size_t> indices = parse_indices(request.substr(prefix.size()));
    require_distinct(indices, request);
    if (!indices.empty()) return Device{Device::Kind::gpu, indices};
  }
  fail(Status::bad_input,
       "`{}` is not a device: the choices are auto, interp, cpu, gpu, gpu:N, gpu:N,M and gpu:all", request);
}

Choice choose_device(std::string_view request, const Facts& facts) {
  const Device interp{Device::Kind::interp};
  const Device cpu{Device::Kind::cpu};
  if (const std::optional<Device> named = parse_device(request)) return {*named, "the caller chose it"};
  if (!facts.cpu_can_run) return {interp, "there can be no native code for this kernel"};
  if (facts.cpu_code_ready) return {cpu, "the kernel's native code is ready"};
  if (!facts.worst_case) return {cpu, "the job's size is not known, and only a small job is interpreted"};
  const std::uint64_t ops_worth_interpreting =
      ops_to_start_compiling + ops_to_compile_one * facts.kernel_size;
  if (*facts.worst_case <= ops_worth_interpreting) {
    return {interp, fmt::format("a worst case of {} ops is at most {}, too little to repay compiling",
                                *facts.worst_case, ops_worth_interpreting)};
  }
  return {cpu, fmt::format("a worst case of {} ops is past {}, enough to repay compiling", *facts.worst_case,
                           ops_worth_interpreting)};
}

}  // namespace bridle::plan
