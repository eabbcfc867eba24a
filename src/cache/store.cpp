// An entry is a file: a checksum of its name and its bytes, and then the bytes. It appears whole, by a
// rename. Entries are spread over *shelves*, so that making room reads one small folder.
#include "cache/store.hpp"

#include "base/rounding.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

namespace bridle::cache {
namespace {

constexpr unsigned shelves = 64;
constexpr std::uint64_t block_bytes = 4096;

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  explicit operator bool() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }
  File open(const std::string& name, int flags) const {
    return File(openat(descriptor_, name.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600));
  }

 private:
  int descriptor_;
};

// Entries hold machine code, so whoever can write one can run anything.
bool is_private(const File& file, struct stat& facts) {
  return file && fstat(file.get(), &facts) == 0 && facts.st_uid == geteuid() &&
         (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_folders(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), 0700);
  }
}

File open_shelf(const std::string& folder, const Digest& digest, bool makes) {
  if (makes && access(folder.c_str(), F_OK) != 0) make_folders(folder);
  const File root(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat facts{};
  if (!is_private(root, facts)) return File(-1);
  const std::string name = fmt::format("{:02x}", digest[0] % shelves);
  if (makes) mkdirat(root.get(), name.c_str(), 0700);
  return root.open(name, O_RDONLY | O_DIRECTORY);
}

std::string checksum(const std::string& name, std::string_view bytes) {
  const Digest digest = Key(name).add(bytes).digest();
  return {digest.begin(), digest.end()};
}

// Passing the limit would send the host a signal.
bool is_within_file_limit(std::uint64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

// What a writer that was killed has left goes in its turn too.
void trim(const File& shelf, std::uint64_t most_bytes) {
  const int copy = fcntl(shelf.get(), F_DUPFD_CLOEXEC, 0);
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(fdopendir(copy));
  if (!listing) return static_cast<void>(File(copy));

  std::vector<std::tuple<time_t, long, std::uint64_t, std::string>> entries;
  std::uint64_t total = 0;
  while (const dirent* entry = readdir(listing.get())) {
    struct stat facts{};
    if (fstatat(shelf.get(), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(facts.st_mode))
      continue;
    const std::uint64_t bytes = round_up(static_cast<std::uint64_t>(facts.st_size) + 1, block_bytes);
    entries.emplace_back(facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, bytes, entry->d_name);
    total += bytes;
  }
  if (total > most_bytes) std::ranges::sort(entries);
  for (const auto& [seconds, nanoseconds, bytes, name] : entries) {
    if (total <= most_bytes) break;
    unlinkat(shelf.get(), name.c_str(), 0);
    total -= bytes;
  }
}

}  // namespace

std::string default_folder() {
  const auto absolute = [](const char* variable) {
    const char* path = secure_getenv(variable);
    return path != nullptr && path[0] == '/' ? std::string(path) : "";
  };
  if (const std::string given = absolute("XDG_CACHE_HOME"); !given.empty()) return given + "/bridle";
  const std::string home = absolute("HOME");
  return home.empty() ? "" : home + "/.cache/bridle";
}

Store::Store(std::string folder, std::uint64_t most_bytes)
    : folder_(std::move(folder)), shelf_bytes_(most_bytes / shelves) {}

std::optional<std::string> Store::load(const Key& key) const {
  if (!is_on()) return std::nullopt;
  const Digest digest = key.digest();
  const std::string name = hexadecimal(digest);
  const File file = open_shelf(folder_, digest, false).open(name, O_RDONLY);
  struct stat facts{};
  if (!is_private(file, facts) || std::cmp_less(facts.st_size, sizeof digest) ||
      std::cmp_greater(facts.st_size, shelf_bytes_))
    return std::nullopt;

  std::string bytes(static_cast<std::size_t>(facts.st_size), '\0');
  if (read(file.get(), bytes.data(), bytes.size()) != facts.st_size) return std::nullopt;
  if (!bytes.starts_with(checksum(name, std::string_view(bytes).substr(sizeof digest)))) return std::nullopt;
  futimens(file.get(), nullptr);
  return bytes.substr(sizeof digest);
}

void Store::save(const Key& key, std::string_view bytes) const {
  const std::uint64_t size = sizeof(Digest) + bytes.size();
  if (!is_on() || size > shelf_bytes_ / 2 || !is_within_file_limit(size)) return;
  const Digest digest = key.digest();
  const std::string name = hexadecimal(digest);
  const std::string entry = checksum(name, bytes).append(bytes);
  const std::string draft = fmt::format("{}.{}", name, gettid());
  const File shelf = open_shelf(folder_, digest, true);
  const File file = shelf.open(draft, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file) return;
  if (std::cmp_not_equal(write(file.get(), entry.data(), entry.size()), entry.size()) ||
      renameat(shelf.get(), draft.c_str(), shelf.get(), name.c_str()) != 0)
    unlinkat(shelf.get(), draft.c_str(), 0);
  trim(shelf, shelf_bytes_);
}

}  // namespace bridle::cache
