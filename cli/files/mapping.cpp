#include "files/mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <map>
#include <mutex>
#include <utility>

namespace bridle::cli {
namespace {

struct Mappings {
  struct Entry {
    std::size_t bytes;
    std::string loss;
  };

  std::mutex mutex;
  std::map<std::uintptr_t, Entry, std::greater<>> by_start;
  std::function<void(const Error&)> give_up;
};

Mappings& mappings() {
  static Mappings& all = *new Mappings;  // Never destroyed, since a thread may outlive main.
  return all;
}

/// A fault comes from the access itself, and neither the allocator nor anything that holds these locks
/// touches a mapped file. So this may do more than a handler usually can.
void on_bus_error(int number, siginfo_t* fault, void* /*context*/) {
  if (fault->si_code == BUS_ADRERR) {
    const auto address = reinterpret_cast<std::uintptr_t>(fault->si_addr);
    Mappings& all = mappings();
    const std::lock_guard lock(all.mutex);
    const auto found = all.by_start.lower_bound(address);
    if (found != all.by_start.end() && address - found->first < found->second.bytes)
      all.give_up(Error(Status::io_error, found->second.loss));
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

std::shared_ptr<void> map_file(int descriptor, std::size_t bytes, Access access, std::string loss) {
  void* const start = access == Access::read
                          ? ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0)
                          : ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return nullptr;
  std::shared_ptr<void> pages(start, [bytes](void* first) {
    const std::lock_guard lock(mappings().mutex);
    mappings().by_start.erase(reinterpret_cast<std::uintptr_t>(first));
    ::munmap(first, bytes);
  });
  const std::lock_guard lock(mappings().mutex);
  mappings().by_start[reinterpret_cast<std::uintptr_t>(start)] = {bytes, std::move(loss)};
  return pages;
}

int reserve_space(int descriptor, void* pages, std::size_t bytes) {
  // Trying would fill the disk for a moment, and fail other programs' writes.
  struct statvfs disk{};
  if (::fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0 && disk.f_frsize > 0 &&
      bytes / disk.f_frsize > disk.f_bfree) {
    return ENOSPC;
  }
  if (const int code = ::posix_fallocate(descriptor, 0, static_cast<off_t>(bytes))) return code;
  ::madvise(pages, bytes, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
  // One call is cheaper than a fault for each page, unless so many are dirty that their zeros go to the disk.
  const auto memory = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::getpagesize());
  if (bytes <= memory / 16) ::madvise(pages, bytes, MADV_POPULATE_WRITE);
#endif
  return 0;
}

void on_lost_page(std::function<void(const Error&)> give_up) {
  mappings().give_up = std::move(give_up);
  struct sigaction action{};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, nullptr);
}

}  // namespace bridle::cli
