#include <bridle/array.hpp>

#include "base/failure.hpp"
#include "base/float_mode.hpp"
#include "base/saturating.hpp"
#include "runtime/convert.hpp"
#include "runtime/device_memory.hpp"
#include "runtime/views.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <utility>

namespace bridle {
namespace {

// From here on an array gets pages of its own, which start as zeros without being touched.
constexpr std::uint64_t mapped_bytes = std::uint64_t{1} << 20;

std::shared_ptr<void> allocate_zeros(std::uint64_t bytes) {
  if (bytes < mapped_bytes) {
    if (void* memory = std::calloc(bytes + 1, 1)) return {memory, std::free};
  } else if (void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
             pages != MAP_FAILED) {
#ifdef MADV_HUGEPAGE
    madvise(pages, bytes, MADV_HUGEPAGE);
#endif
    return {pages, [bytes](void* start) { munmap(start, bytes); }};
  }
  fail(Status::over_memory, "there is no memory for an array of {} bytes", bytes);
}

DataType known(DataType type) {
  if (type > DataType::f64) fail(Status::bad_input, "the array has no known type");
  return type;
}

}  // namespace

Array::Array(DataType type, Shape shape)
    : type_(known(type)),
      shape_(std::move(shape)),
      size_(runtime::count_of(shape_, {"the array"})),
      memory_(allocate_zeros(saturating_mul(size_, size_of(type)))) {}

Array::Array(DataType type, Shape shape, std::shared_ptr<void> memory)
    : type_(type),
      shape_(std::move(shape)),
      size_(runtime::count_of(shape_, {})),
      memory_(std::move(memory)) {}

Array Array::converted(const ArrayView& source, DataType type, std::string_view label) {
  const FloatMode mode;
  runtime::validate(source, {label});
  bring_to_host(source);
  Array array(type, source.shape);
  runtime::convert(source, type, array.data(), {label});
  return array;
}

void Array::require(DataType type) const {
  if (type != type_) fail(Status::bad_input, "the array holds {}, not {}", name(type_), name(type));
}

}  // namespace bridle
