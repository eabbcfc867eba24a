#include "runtime/sparse_array.hpp"

#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "runtime/internals.hpp"
#include "runtime/views.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

namespace bridle::runtime {
namespace {

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

SparseArray::SparseArray(std::uint64_t bytes) {
  // A byte more, so that an empty array has an address.
  void* const pages = mmap(nullptr, saturating_add(bytes, 1), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    fail(Status::over_memory, "there is no address space for an array of {} bytes", bytes);
  before_ = Pages(pages, {round_up(bytes + 1, page_bytes())});
  whole_ = {static_cast<std::byte*>(pages), bytes};
  madvise(pages, bytes, MADV_NOHUGEPAGE);
}

void SparseArray::Unmap::operator()(void* pages) const {
  if (bytes > 0) munmap(pages, bytes);
}

void SparseArray::will_fill(std::uint64_t offset, std::uint64_t bytes) const {
  const std::uint64_t low = offset / page_bytes() * page_bytes();
  madvise(whole_.data() + low, offset + bytes - low, MADV_HUGEPAGE);
}

Array SparseArray::piece(std::uint64_t offset, DataType type, Shape shape) {
  const std::uint64_t low = offset / page_bytes() * page_bytes();
  const std::uint64_t high = round_up(offset + byte_count(type, shape) + 1, page_bytes());
  after_ = Pages(whole_.data() + high, {std::exchange(before_.get_deleter().bytes, low) - high});
  const std::shared_ptr<void> kept = Pages(whole_.data() + low, {high - low});
  return Internals::make_array(type, std::move(shape), {kept, whole_.data() + offset});
}

}  // namespace bridle::runtime
