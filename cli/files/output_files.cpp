#include "files/output_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/refuse.hpp"

namespace bridle::cli {
namespace {

namespace fs = std::filesystem;

constexpr int max_links = 40;  // Linux's own limit.

bool exchange_files(const fs::path& first, const fs::path& second) {
  return ::renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
}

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

OutputFile::OutputFile(std::string path) : path_(std::move(path)), destination_(resolve_destination(path_)) {
  struct stat old{};
  replaces_ = ::stat(destination_.c_str(), &old) == 0;
  if (replaces_) {
    if (S_ISDIR(old.st_mode)) fail_on_file("write", path_, EISDIR);
    if (!S_ISREG(old.st_mode)) refuse("cannot write `{}`: it is not a regular file", path_);
    if (::access(destination_.c_str(), W_OK) != 0) fail_on_file("write", path_, errno);
  }
  const mode_t mode = replaces_ ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  for (unsigned attempt = 0; descriptor_ < 0; ++attempt) {
    hidden_ = destination_.parent_path() / fmt::format(".bridle-{}-{}", ::getpid(), attempt);
    descriptor_ = ::open(hidden_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0 && errno != EEXIST) fail_on_file("write", path_, errno);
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

void OutputFile::close() {
  // An old file is given up only for a new one that would outlast a power cut.
  if (replaces_ && ::fsync(descriptor_) != 0) fail_on_file("write", path_, errno);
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
  for (OutputFile& file : files_) file.close();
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
