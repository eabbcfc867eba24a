// Files that appear whole and together, or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <mutex>
#include <string>
#include <string_view>

namespace bridle::cli {

/// The file that writing to `path` would make or replace, with links followed.
std::filesystem::path resolve_destination(const std::string& path);

/// A hidden file beside its destination, which is removed unless it is put in place.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// As the caller spelled it.
  const std::string& path() const { return path_; }

  void write(std::string_view bytes);

 private:
  friend class OutputFiles;
  enum class Place : std::uint8_t { hidden, created, exchanged, overwritten };

  void close();
  void put_in_place();
  void take_back() noexcept;
  void remove_hidden() noexcept;

  std::string path_;
  std::filesystem::path destination_;
  std::filesystem::path hidden_;
  int descriptor_ = -1;
  bool replaces_ = false;
  Place place_ = Place::hidden;
};

/// The outputs of one run. `abandon` may be called from any thread; the rest is for one.
class OutputFiles {
 public:
  /// Throws if `path` could not be written. Leaves nothing behind, so that a run may be killed outright.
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
