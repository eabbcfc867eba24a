// Reading files. Each failure is an Error that names the path.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace bridle::cli {

/// In lower case, with its dot; empty if there is none.
std::string extension_of(const std::string& path);

/// The whole of a kernel's source, which may be a pipe.
std::string read_source(const std::string& path);

/// How much of a file a reader holds in memory at once.
inline constexpr std::size_t max_resident_bytes = std::size_t{16} << 20;

/// A regular file, mapped read-only for as long as this lives.
class MappedFile {
 public:
  explicit MappedFile(std::string path);

  const std::string& path() const { return path_; }
  std::string_view bytes() const { return {static_cast<const char*>(pages_.get()), size_}; }

  /// Gives back the memory of what has been read so far. It stays readable.
  void release_pages() const { release_pages(bytes()); }
  void release_pages(std::string_view part) const;

  /// Throws `io_error` if the file has become shorter. Its last page then reads as zeros, with no fault.
  void require_whole() const;

 private:
  std::string path_;
  struct stat facts_{};
  std::shared_ptr<void> pages_;
  std::size_t size_ = 0;
};

}  // namespace bridle::cli
