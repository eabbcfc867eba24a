#include "files/scratch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "base/values.hpp"
#include "files/mapping.hpp"

namespace bridle::cli {
namespace {

constexpr std::int64_t max_small_bytes = std::int64_t{8} << 20;
constexpr std::int64_t max_file_bytes = std::int64_t{1} << 62;

int open_unnamed(const std::filesystem::path& folder) {
  int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) return descriptor;
  std::string path = folder / ".bridle-XXXXXX";
  descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) ::unlink(path.c_str());
  return descriptor;
}

std::shared_ptr<void> map_unnamed(const std::filesystem::path& folder, std::size_t bytes) {
  std::string loss = fmt::format("cannot use a temporary file in `{}`: its disk failed", folder.string());
  const int descriptor = open_unnamed(folder);
  if (descriptor < 0) return nullptr;
  std::shared_ptr<void> pages = map_file(descriptor, bytes, Access::write, std::move(loss));
  if (pages && reserve_space(descriptor, pages.get(), bytes) != 0) pages.reset();
  ::close(descriptor);
  return pages;
}

}  // namespace

std::optional<std::size_t> bytes_if_large(DataType type, const Shape& shape) {
  const std::int64_t bytes =
      value_count(concatenated(shape, {static_cast<std::int64_t>(size_of(type))})).value_or(0);
  if (bytes <= max_small_bytes || bytes > max_file_bytes) return std::nullopt;
  return static_cast<std::size_t>(bytes);
}

Scratch::Scratch(const std::optional<std::filesystem::path>& preferred) {
  if (preferred) folders_.push_back(*preferred);
  const char* const chosen = std::getenv("TMPDIR");
  folders_.emplace_back(chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp");  // /tmp is often memory.
}

StoredArray Scratch::make(DataType type, const Shape& shape) const {
  if (const std::optional<std::size_t> bytes = bytes_if_large(type, shape)) {
    for (const std::filesystem::path& folder : folders_) {
      if (std::shared_ptr<void> pages = map_unnamed(folder, *bytes)) return {type, shape, std::move(pages)};
    }
  }
  return StoredArray(Array(type, shape));
}

}  // namespace bridle::cli
