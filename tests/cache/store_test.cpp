#include "cache/store.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace bridle::cache {
namespace {

namespace fs = std::filesystem;

class Folder : public testing::Test {
 protected:
  ~Folder() override { fs::remove_all(root_); }

  std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const auto& entry : fs::recursive_directory_iterator(root_)) {
      if (entry.is_regular_file()) found.push_back(entry);
    }
    return found;
  }

  const fs::path root_ = fs::path(testing::TempDir()) / ("bridle_store_" + std::to_string(getpid()));
  const fs::path folder_ = root_ / "not" / "there";
  const Store store_{folder_};
  const Key key_ = Key("test").add("a");
};

// From the reference implementation's `b2sum -l 256`.
TEST(Digest, IsBlake2b) {
  EXPECT_EQ(hexadecimal(digest_of("abc")),
            "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319");
  EXPECT_NE(Key("k").add("ab").add("c").digest(), Key("k").add("a").add("bc").digest());
}

TEST_F(Folder, GivesBackWhatWasSavedUnderThatKeyAlone) {
  EXPECT_EQ(store_.load(key_), std::nullopt);
  store_.save(key_, "first");
  store_.save(key_, "second");
  EXPECT_EQ(Store(folder_).load(key_), "second");
  EXPECT_EQ(store_.load(Key("test").add("b")), std::nullopt);
  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(files().at(0)).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Folder, TakesACutOrDamagedEntryForAMiss) {
  for (std::size_t place = 0; place < sizeof(Digest) + 5; ++place) {
    store_.save(key_, "whole");
    fs::resize_file(files().at(0), place);
    EXPECT_EQ(store_.load(key_), std::nullopt);
    store_.save(key_, "whole");
    std::fstream file(files().at(0));
    const int byte = file.seekg(static_cast<std::streamoff>(place)).peek();
    file.seekp(static_cast<std::streamoff>(place)).put(static_cast<char>(byte ^ 1)).flush();
    EXPECT_EQ(store_.load(key_), std::nullopt);
  }
}

TEST_F(Folder, IsNotUsedIfOthersMayWriteToIt) {
  store_.save(key_, "code");
  fs::permissions(folder_, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(store_.load(key_), std::nullopt);
  store_.save(Key("other"), "code");
  EXPECT_EQ(files().size(), 1);
}

TEST_F(Folder, StaysWithinItsSizeAndKeepsWhatIsInUse) {
  constexpr std::uint64_t most_bytes = 2 << 20;
  const Store small(folder_, most_bytes);
  small.save(key_, "used");
  for (std::uint64_t k = 0; k < 2000; ++k) {
    small.save(Key("filler").add(k), std::string(4000, 'x'));
    ASSERT_EQ(small.load(key_), "used");
  }
  std::uint64_t total = 0;
  for (const fs::path& file : files()) total += fs::file_size(file);
  EXPECT_LE(total, most_bytes);
  EXPECT_GT(total, most_bytes / 2);
}

TEST_F(Folder, ThatCannotBeMadeOrFilledIsHarmless) {
  fs::create_directories(root_);
  std::ofstream(root_ / "not") << "a file";
  store_.save(key_, "code");
  EXPECT_EQ(store_.load(key_), std::nullopt);
  fs::remove(root_ / "not");

  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{40, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  store_.save(key_, std::string(100, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(store_.load(key_), std::nullopt);
}

TEST_F(Folder, ShowsEightProcessesOnlyWholeEntries) {
  for (char letter = 'a'; letter < 'i'; ++letter) {
    if (fork() != 0) continue;
    for (int k = 0; k < 100; ++k) {
      store_.save(key_, std::string(50'000, letter));
      const std::optional<std::string> seen = store_.load(key_);
      if (!seen || *seen != std::string(50'000, seen->front())) std::_Exit(1);
    }
    std::_Exit(0);
  }
  for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
  EXPECT_EQ(files().size(), 1);
}

}  // namespace
}  // namespace bridle::cache
