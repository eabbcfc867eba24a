#include "files/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <filesystem>

#include "base/limits.hpp"
#include "base/refuse.hpp"
#include "files/mapping.hpp"

namespace bridle::cli {
namespace {

/// Stops a data file or an endless pipe, given in the kernel's place, from filling memory. The library does
/// not count a byte order mark, or the CR of a CRLF.
constexpr std::size_t max_source_bytes = 2 * Limits{}.source_bytes + 3;

struct OpenFile {
  OpenFile(const std::string& path, int flags)
      : descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | flags)) {
    if (descriptor < 0) fail_on_file("read", path, errno);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor); }

  int descriptor;
};

std::string loss_text(const std::string& path) {
  return fmt::format("cannot read `{}`: it was cut short while in use, or its disk failed", path);
}

}  // namespace

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

std::string read_source(const std::string& path) {
  const OpenFile file(path, 0);
  std::string source;
  std::array<char, 16384> chunk;
  while (const ssize_t count = ::read(file.descriptor, chunk.data(), chunk.size())) {
    if (count < 0) fail_on_file("read", path, errno);
    source.append(chunk.data(), static_cast<std::size_t>(count));
    if (source.size() > max_source_bytes) {
      throw Error(Status::compile_error,
                  fmt::format("`{}` is too long for a kernel: the most allowed is {} bytes", path,
                              Limits{}.source_bytes));
    }
  }
  return source;
}

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  const OpenFile file(path_, O_NONBLOCK);  // Opening a named pipe must not wait for its writer.
  if (::fstat(file.descriptor, &facts_) != 0) fail_on_file("read", path_, errno);
  if (S_ISDIR(facts_.st_mode)) fail_on_file("read", path_, EISDIR);
  if (!S_ISREG(facts_.st_mode)) refuse("cannot read `{}`: it is not a regular file", path_);
  size_ = static_cast<std::size_t>(facts_.st_size);
  if (size_ == 0) return;
  pages_ = map_file(file.descriptor, size_, Access::read, loss_text(path_));
  if (!pages_) fail_on_file("read", path_, errno);
}

void MappedFile::release_pages(std::string_view part) const {
  if (part.empty()) return;
  const auto start = static_cast<std::size_t>(part.data() - bytes().data());
  const std::size_t before = start % static_cast<std::size_t>(::getpagesize());
  ::madvise(static_cast<char*>(pages_.get()) + start - before, before + part.size(), MADV_DONTNEED);
}

void MappedFile::require_whole() const {
  struct stat now{};
  const bool is_same =
      ::stat(path_.c_str(), &now) == 0 && now.st_dev == facts_.st_dev && now.st_ino == facts_.st_ino;
  if (is_same && now.st_size < facts_.st_size) throw Error(Status::io_error, loss_text(path_));
}

}  // namespace bridle::cli
