// Files that appear whole and together, or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace bridle::cli {

/// The file that writing to `path` would make or replace, with links followed.
std::filesystem::path resolve_destination(const std::string& path);

/// False if either is not there.
bool is_same_file(const std::string& path, const std::filesystem::path& file);

/// A file beside its destination, which is removed unless it is put in place. It has no name until then, so
/// that even a killed process leaves nothing. Where the file system cannot do that, it has a hidden one.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// As the caller spelled it.
  const std::string& path() const { return path_; }

  void write(std::string_view bytes);

  /// Gives an empty file this length, and its space on the disk. Null, with the file as it was, if it cannot
  /// be mapped.
  std::shared_ptr<void> map(std::size_t bytes);

 private:
  friend class OutputFiles;
  enum class Place : std::uint8_t { unnamed, hidden, created, exchanged, overwritten };

  void hide(const std::function<bool(const char* name)>& make);
  void sync();
  void give_name();
  void close();
  void put_in_place();
  void take_back() noexcept;
  void remove_hidden() noexcept;

  std::string path_;
  std::filesystem::path destination_;
  std::filesystem::path hidden_;
  int descriptor_ = -1;
  bool replaces_ = false;
  Place place_ = Place::unnamed;
};

/// The outputs of one run. `abandon` may be called from any thread; the rest is for one.
class OutputFiles {
 public:
  /// Throws if `path` could not be written. Leaves nothing behind.
  void probe(const std::string& path);

  OutputFile& create(const std::string& path);

  /// Puts every file in place. If one cannot be, puts the others back as they were and throws.
  void commit();

  /// Removes what has not been committed.
  void discard();

  /// For a process about to exit: removes the hidden files, and blocks every later call for good. Returns
  /// false, and does nothing, after `commit` or `discard`.
  bool abandon();

 private:
  std::mutex mutex_;
  std::list<OutputFile> files_;
  bool settled_ = false;
};

}  // namespace bridle::cli
