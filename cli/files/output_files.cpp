#include "files/output_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/refuse.hpp"
#include "files/mapping.hpp"

namespace bridle::cli {
namespace {

namespace fs = std::filesystem;

constexpr int max_links = 40;  // Linux's own limit.

bool exchange_files(const fs::path& first, const fs::path& second) {
  return ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
}

/// Only through this can an ordinary user give a name to a file that has none.
std::string link_to(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

fs::path resolve_destination(const std::string& path) {
  try {
    // The last link is followed by hand, since it may lead to a file that is not there yet.
    fs::path file = fs::absolute(path);
    for (int links = 0; fs::is_symlink(file); ++links) {
      if (links == max_links) fail_on_file("write", path, ELOOP);
      file = file.parent_path() / fs::read_symlink(file);
    }
    return fs::canonical(file.parent_path()) / file.filename();
  } catch (const fs::filesystem_error& error) {
    fail_on_file("write", path, error.code().value());
  }
}

bool is_same_file(const std::string& path, const fs::path& file) {
  std::error_code absent;
  return fs::equivalent(path, file, absent);
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)), destination_(resolve_destination(path_)) {
  struct stat old{};
  replaces_ = ::stat(destination_.c_str(), &old) == 0;
  if (replaces_) {
    if (S_ISDIR(old.st_mode)) fail_on_file("write", path_, EISDIR);
    if (!S_ISREG(old.st_mode)) refuse("cannot write `{}`: it is not a regular file", path_);
    if (::access(destination_.c_str(), W_OK) != 0) fail_on_file("write", path_, errno);
  }
  const mode_t mode = replaces_ ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  descriptor_ = ::open(destination_.parent_path().c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
  if (descriptor_ >= 0 && ::access(link_to(descriptor_).c_str(), F_OK) != 0)
    ::close(std::exchange(descriptor_, -1));
  if (descriptor_ < 0) {
    hide([&](const char* name) {
      descriptor_ = ::open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
      return descriptor_ >= 0;
    });
  }
  if (replaces_) ::fchmod(descriptor_, mode);  // The umask is for new files only.
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  remove_hidden();
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0) fail_on_file("write", path_, errno);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::shared_ptr<void> OutputFile::map(std::size_t bytes) {
  std::shared_ptr<void> pages =
      map_file(descriptor_, bytes, Access::write,
               fmt::format("cannot write `{}`: its disk is full, or failed", path_));
  if (const int code = pages ? reserve_space(descriptor_, pages.get(), bytes) : 0)
    fail_on_file("write", path_, code);
  return pages;
}

/// Offers `make` hidden names until one is free.
void OutputFile::hide(const std::function<bool(const char* name)>& make) {
  for (unsigned attempt = 0;; ++attempt) {
    hidden_ = destination_.parent_path() / fmt::format(".bridle-{}-{}", ::getpid(), attempt);
    if (make(hidden_.c_str())) break;
    if (errno != EEXIST) fail_on_file("write", path_, errno);
  }
  place_ = Place::hidden;
}

void OutputFile::sync() {
  // An old file is given up only for a new one that would outlast a power cut.
  if (replaces_ && ::fsync(descriptor_) != 0) fail_on_file("write", path_, errno);
}

void OutputFile::give_name() {
  if (place_ != Place::unnamed) return;
  const std::string link = link_to(descriptor_);
  hide([&](const char* name) {
    return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  });
}

void OutputFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_on_file("write", path_, errno);
}

void OutputFile::put_in_place() {
  // Exchanging keeps the old file, under the hidden name, until every output is in place. Not every file
  // system can.
  if (replaces_ && exchange_files(hidden_, destination_)) {
    place_ = Place::exchanged;
    return;
  }
  if (std::rename(hidden_.c_str(), destination_.c_str()) != 0) fail_on_file("write", path_, errno);
  place_ = replaces_ ? Place::overwritten : Place::created;
}

void OutputFile::take_back() noexcept {
  if (place_ == Place::exchanged) exchange_files(hidden_, destination_);
  if (place_ == Place::created) ::unlink(destination_.c_str());
}

void OutputFile::remove_hidden() noexcept {
  if (place_ == Place::hidden || place_ == Place::exchanged) ::unlink(hidden_.c_str());
}

void OutputFiles::probe(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const OutputFile trial(path);
}

OutputFile& OutputFiles::create(const std::string& path) {
  const std::lock_guard lock(mutex_);
  return files_.emplace_back(path);
}

void OutputFiles::commit() {
  for (OutputFile& file : files_) file.sync();
  for (OutputFile& file : files_) {
    {
      const std::lock_guard lock(mutex_);
      file.give_name();
    }
    file.close();
  }
  const std::lock_guard lock(mutex_);
  settled_ = true;
  try {
    for (OutputFile& file : files_) file.put_in_place();
  } catch (...) {
    for (OutputFile& file : files_) file.take_back();
    files_.clear();
    throw;
  }
  files_.clear();
}

void OutputFiles::discard() {
  const std::lock_guard lock(mutex_);
  settled_ = true;
  files_.clear();
}

bool OutputFiles::abandon() {
  std::unique_lock lock(mutex_);
  if (settled_) return false;
  for (OutputFile& file : files_) file.remove_hidden();
  return lock.release() != nullptr;
}

}  // namespace bridle::cli
