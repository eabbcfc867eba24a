#include "files/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <filesystem>

#include "base/refuse.hpp"

namespace bridle::cli {
namespace {

/// Stops a data file or an endless pipe, given in the kernel's place, from filling memory.
constexpr std::size_t max_source_bytes = std::size_t{64} << 20;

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
    if (source.size() > max_source_bytes)
      refuse("`{}` is over {} MiB, too long for a kernel", path, max_source_bytes >> 20);
  }
  return source;
}

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  const OpenFile file(path_, O_NONBLOCK);  // Opening a named pipe must not wait for its writer.
  struct stat facts{};
  if (::fstat(file.descriptor, &facts) != 0) fail_on_file("read", path_, errno);
  if (S_ISDIR(facts.st_mode)) fail_on_file("read", path_, EISDIR);
  if (!S_ISREG(facts.st_mode)) refuse("cannot read `{}`: it is not a regular file", path_);
  size_ = static_cast<std::size_t>(facts.st_size);
  if (size_ == 0) return;
  data_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.descriptor, 0);
  if (data_ == MAP_FAILED) fail_on_file("read", path_, errno);
}

MappedFile::~MappedFile() {
  if (data_) ::munmap(data_, size_);
}

void MappedFile::release_pages() const {
  if (data_) ::madvise(data_, size_, MADV_DONTNEED);
}

}  // namespace bridle::cli
