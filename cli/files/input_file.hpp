// Reading files. Each failure is an Error that names the path.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace bridle::cli {

/// In lower case, with its dot; empty if there is none.
std::string extension_of(const std::string& path);

/// The whole of a kernel's source, which may be a pipe.
std::string read_source(const std::string& path);

/// A regular file, mapped read-only for as long as this lives.
class MappedFile {
 public:
  explicit MappedFile(std::string path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  const std::string& path() const { return path_; }
  std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

  /// Gives back the memory of what has been read so far. It stays readable.
  void release_pages() const;

 private:
  std::string path_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace bridle::cli
