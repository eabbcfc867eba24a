#include "plan/plan.hpp"

#include "base/failure.hpp"

#include <charconv>

namespace bridle::plan {
namespace {

// The interpreter does about this many ops in the time that LLVM takes to start, and for each instruction.
constexpr std::uint64_t ops_to_start_compiling = std::uint64_t{1} << 22;
constexpr std::uint64_t ops_to_compile_one = std::uint64_t{1} << 15;

}  // namespace

std::string Device::name() const {
  if (kind == Kind::gpu) return fmt::format("gpu:{}", index.value_or(0));
  return kind == Kind::cpu ? "cpu" : "interp";
}

std::optional<Device> parse_device(std::string_view request) {
  if (request == "auto") return std::nullopt;
  if (request == "interp") return Device{Device::Kind::interp};
  if (request == "cpu") return Device{Device::Kind::cpu};
  if (request == "gpu") return Device{Device::Kind::gpu};
  if (constexpr std::string_view prefix = "gpu:"; request.starts_with(prefix)) {
    std::size_t index = 0;
    const auto [stop, error] =
        std::from_chars(request.data() + prefix.size(), request.data() + request.size(), index);
    if (error == std::errc{} && stop == request.data() + request.size())
      return Device{Device::Kind::gpu, index};
  }
  fail(Status::bad_input, "`{}` is not a device: the choices are auto, interp, cpu, gpu and gpu:N", request);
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
