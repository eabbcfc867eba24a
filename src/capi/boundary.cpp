#include "boundary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <span>

namespace bridle::capi {
namespace {

// Far more than any struct will grow to. A size that was never set should not be followed through memory.
constexpr std::size_t max_struct_size = 1024;

Node failure(bridle_status status, const std::string& message) {
  return map({{"status", status_node(status)},
              {"message", text(message)},
              {"description", text(fmt::format("{}: {}", bridle_status_name(status), message))}});
}

// Made ahead, for when no report can be. It is not published, so freeing it does nothing.
const Node out_of_memory = failure(BRIDLE_OVER_MEMORY, "there is not enough memory");

Node current_failure() {
  try {
    throw;
  } catch (const Error& error) {
    return node_of(error);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return failure(BRIDLE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return failure(BRIDLE_INTERNAL_ERROR, "an exception of an unknown type was thrown");
  }
}

}  // namespace

bridle_status report_exception(bridle_report** report) noexcept {
  try {
    Node node = current_failure();
    const auto status = static_cast<bridle_status>(bridle_report_i64(&node, "status", BRIDLE_INTERNAL_ERROR));
    if (report != nullptr) *report = publish(std::move(node));
    return status;
  } catch (...) {
    if (report != nullptr) *report = const_cast<Node*>(&out_of_memory);
    return BRIDLE_OVER_MEMORY;
  }
}

void refuse_null(std::string_view name) { throw Error(Status::bad_input, fmt::format("`{}` is null", name)); }

void copy_sized(const void* given, void* known, std::size_t known_size, std::string_view name) {
  std::size_t size = 0;
  std::memcpy(&size, given, sizeof size);
  if (size == 0 || size % sizeof size != 0 || size > max_struct_size) {
    throw Error(Status::bad_input,
                fmt::format("the `size` of the {} is {}, which no release has", name, size),
                {{"fix", fmt::format("set it to `sizeof({})`", name)}});
  }
  const std::span bytes(static_cast<const unsigned char*>(given), size);
  const std::size_t shared = std::min(size, known_size);
  if (std::ranges::any_of(bytes.subspan(shared), [](unsigned char byte) { return byte != 0; })) {
    throw Error(
        Status::unsupported,
        fmt::format("the {} sets a field that is newer than this library, Bridle {}", name, version()));
  }
  std::memcpy(known, given, shared);
}

}  // namespace bridle::capi
