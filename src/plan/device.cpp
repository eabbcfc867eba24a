#include "plan/device.hpp"

#include "base/failure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace bridle::plan {
namespace {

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

}  // namespace bridle::plan
