#include "backend/host/caller.hpp"

#include "base/float_mode.hpp"
#include "ir/host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace bridle::host {
namespace {

using Passed = ir::HostCall::Passed;

// Enough for a whole group of quick elements, or for one as heavy as an untrusted one may usually be.
constexpr std::uint64_t grace_ops = std::uint64_t{1} << 21;

// A size that is known here makes the copy one instruction.
void copy_value(void* to, const void* from, std::size_t bytes) {
  bytes == 4   ? std::memcpy(to, from, 4)
  : bytes == 8 ? std::memcpy(to, from, 8)
               : std::memcpy(to, from, bytes);
}

// What is being handled.
HostFailure caught() noexcept {
  try {
    try {
      throw;
    } catch (const std::exception& exception) {
      return {exception.what()};
    } catch (...) {
      return {"it threw something that is not a std::exception"};
    }
  } catch (const std::bad_alloc&) {
    return {};
  }
}

}  // namespace

Caller::Caller(const ir::Kernel& kernel, const backend::Job& job, Group group)
    : kernel_(kernel), job_(job), group_(group) {
  std::size_t rows = 0;
  std::size_t values = 0;
  std::size_t arguments = 0;
  for (const ir::HostCall& call : kernel.host_calls) {
    std::size_t in_call = 0;
    for (const Passed& passed : call.arguments) in_call += passed.count;
    rows = std::max<std::size_t>(rows, call.operands + call.results + 1);
    values = std::max(values, in_call);
    arguments = std::max(arguments, call.arguments.size());
  }
  rows_.resize(rows * group.lanes);
  packed_.resize(values * sizeof(ir::Bits));
  arguments_.resize(arguments);
}

// A local keeps whichever NaN the device made, and the host must see the same on all of them.
ir::Bits Caller::local(std::size_t lane, std::size_t first, std::size_t position, DataType type) const {
  const auto word = [&](std::size_t k) -> ir::Bits {
    return group_.locals[lane * group_.lane_step + (first + k) * group_.word_step];
  };
  const ir::Bits bits =
      size_of(type) == 8 ? word(2 * position) | word(2 * position + 1) << 32 : word(position);
  const ir::Type read = ir::read_type(type);
  const ir::Bits infinity = read == ir::Type::f32 ? 0x7F800000 : 0x7FF0000000000000;
  return is_float(read) && (bits & ~sign_bit(read)) > infinity ? canonical_nan(read) : bits;
}

std::optional<HostFailure> Caller::gather(const ir::HostCall& call, std::size_t lane) {
  auto longest = call.function->options.longest.begin();
  std::byte* next = packed_.data();
  for (std::size_t k = 0; k < call.arguments.size(); ++k) {
    const auto [place, first, count] = call.arguments[k];
    const HostType parameter = call.function->parameters[k];
    const std::size_t bytes = size_of(parameter.type);
    const std::uint64_t most = parameter.form == HostType::Form::array ? *longest++ : 0;
    if (place == Passed::Place::input) {
      arguments_[k] = {job_.inputs[first].data(), job_.inputs[first].size() / bytes};
      if (arguments_[k].size <= most) continue;
      return HostFailure{fmt::format("`{}` has {} values, and it takes at most {}",
                                     kernel_.inputs[first].name, arguments_[k].size, most)};
    }
    for (std::size_t position = 0; position < count; ++position) {
      const ir::Bits bits = place == Passed::Place::locals ? local(lane, first, position, parameter.type)
                                                           : rows_[(first + position) * group_.lanes + lane];
      copy_value(next + position * bytes, &bits, bytes);
    }
    arguments_[k] = {next, count};
    next += count * sizeof(ir::Bits);
  }
  return std::nullopt;
}

std::optional<HostFailure> Caller::attempt(const ir::HostCall& call, std::size_t lane, std::uint64_t& cost) {
  const ir::Host& function = *call.function;
  if (std::optional<HostFailure> failure = gather(call, lane)) return failure;
  const std::span arguments(arguments_.data(), call.arguments.size());
  if (function.cost) cost = std::clamp<std::uint64_t>(function.cost(arguments), 1, cost);
  alignas(ir::Bits) std::byte result[4 * sizeof(float)]{};
  if (std::optional<HostFailure> failure = function.call(arguments, result)) return failure;
  for (std::size_t k = 0; k < call.results; ++k) {
    const std::size_t bytes = size_of(function.result->type);
    copy_value(&rows_[(call.operands + k) * group_.lanes + lane], &result[k * bytes], bytes);
  }
  return std::nullopt;
}

// Tells whether it succeeded.
bool Caller::call_in_lane(const ir::HostCall& call, std::size_t lane, std::uint64_t element,
                          std::uint64_t& cost) noexcept {
  std::optional<HostFailure> failure;
  try {
    const FloatMode mode;
    failure = attempt(call, lane, cost);
  } catch (...) {
    failure = caught();
  }
  if (failure && element < failed_element_) {
    failed_element_ = element;
    failure_ = std::move(*failure);
  }
  return !failure;
}

std::uint64_t Caller::call(std::size_t index, std::uint64_t first, std::span<const std::uint8_t> active,
                           std::uint64_t work) noexcept {
  const ir::HostCall& call = kernel_.host_calls[index];
  ir::Bits* results = &rows_[call.operands * group_.lanes];
  std::fill_n(results, (call.results + 1) * group_.lanes, 0);
  std::unique_lock<std::recursive_mutex> turn;
  if (call.function->lock) turn = std::unique_lock(*call.function->lock);

  for (const std::size_t lane : active) {
    if (first + lane >= cut_.end) break;
    if (is_cancelled(work)) {
      cut_ = {first, first};
      break;
    }
    std::uint64_t cost = call.function->options.worst_cost;
    if (!call_in_lane(call, lane, first + lane, cost)) results[call.results * group_.lanes + lane] = 1;
    work = saturating_add(work, cost);
    if (*job_.cancel && cut_.end == saturated)
      cut_ = {first, first + lane + 1, saturating_add(work, grace_ops)};
  }
  return work;
}

void Caller::end_part(backend::Tally& tally) {
  if (tally.fault && kernel_.sites[tally.fault->site].kind == ir::Site::Kind::host)
    tally.fault->message = std::move(failure_.message);
  failed_element_ = saturated;
}

}  // namespace bridle::host
