#include "runtime/sparse_array.hpp"

#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "runtime/internals.hpp"
#include "runtime/views.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

namespace bridle::runtime {

SparseArray::SparseArray(std::uint64_t whole_bytes, std::uint64_t offset, DataType type, Shape shape,
                         Fill fill)
    : piece_(map(whole_bytes, offset, type, std::move(shape), fill)) {}

void SparseArray::Unmap::operator()(void* pages) const {
  if (bytes > 0) munmap(pages, bytes);
}

Array SparseArray::map(std::uint64_t whole_bytes, std::uint64_t offset, DataType type, Shape shape,
                       Fill fill) {
  // A byte more, so that an empty array has an address.
  void* const pages = mmap(nullptr, saturating_add(whole_bytes, 1), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    fail(Status::over_memory, "there is no address space for an array of {} bytes", whole_bytes);
  whole_ = {static_cast<std::byte*>(pages), whole_bytes};

  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t low = offset / page * page;
  const std::uint64_t high = round_up(offset + count_of(shape, {}) * size_of(type) + 1, page);
  before_ = Pages(pages, {low});
  after_ = Pages(whole_.data() + high, {round_up(whole_bytes + 1, page) - high});
  const std::shared_ptr<void> kept = Pages(whole_.data() + low, {high - low});
#ifdef MADV_HUGEPAGE
  madvise(kept.get(), high - low, fill == Fill::dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
  return Internals::make_array(type, std::move(shape), {kept, whole_.data() + offset});
}

}  // namespace bridle::runtime
