#include "support/guarded_array.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace bridle::test {
namespace {

constexpr std::byte filler{0xA5};

void protect(std::span<std::byte> pages, int access) {
  if (mprotect(pages.data(), pages.size(), access) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
}

}  // namespace

GuardedArray::GuardedArray(DataType type, Shape shape, Guard guard) : type_(type), shape_(std::move(shape)) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t size = count_of(shape_) * size_of(type);
  const std::size_t open_size = (size / page + 1) * page;
  void* start = mmap(nullptr, open_size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  mapping_ = {static_cast<std::byte*>(start), open_size + 2 * page};
  open_pages_ = mapping_.subspan(page, open_size);
  bytes_ = guard == Guard::after ? open_pages_.last(size) : open_pages_.first(size);
  protect(open_pages_, PROT_READ | PROT_WRITE);
  std::memset(open_pages_.data(), static_cast<int>(filler), open_size);
}

GuardedArray::GuardedArray(const Values& values, Guard guard)
    : GuardedArray(values.type, values.shape, guard) {
  store(values, bytes_.data());
  protect(open_pages_, PROT_READ);
}

GuardedArray::~GuardedArray() { munmap(mapping_.data(), mapping_.size()); }

bool GuardedArray::surroundings_intact() const {
  const auto is_filler = [](std::byte value) { return value == filler; };
  return std::all_of(open_pages_.data(), bytes_.data(), is_filler) &&
         std::all_of(bytes_.data() + bytes_.size(), open_pages_.data() + open_pages_.size(), is_filler);
}

}  // namespace bridle::test
