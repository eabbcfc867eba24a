// A folder of entries that any number of threads and processes share. Any trouble with it is only a miss.
#pragma once

#include "cache/key.hpp"

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace bridle::cache {

/// `bridle` under XDG_CACHE_HOME or ~/.cache. Empty if the environment names neither.
std::string default_folder();

class Store {
 public:
  static constexpr std::uint64_t default_bytes = std::uint64_t{256} << 20;

  /// It keeps nothing if `folder` is empty, or if another user owns it or may write to it. Past `most_bytes`,
  /// the entries that were used longest ago go.
  explicit Store(std::string folder = {}, std::uint64_t most_bytes = default_bytes);

  bool is_on() const { return !folder_.empty(); }
  std::optional<std::string> load(const Key& key) const;
  void save(const Key& key, std::string_view bytes) const;

  template <class Plain>
    requires std::is_trivially_copyable_v<Plain>
  std::optional<Plain> load_as(const Key& key) const {
    const std::optional<std::string> bytes = load(key);
    if (!bytes || bytes->size() != sizeof(Plain)) return std::nullopt;
    Plain value;
    std::memcpy(&value, bytes->data(), sizeof value);
    return value;
  }

  template <class Plain>
    requires std::is_trivially_copyable_v<Plain>
  void save_as(const Key& key, const Plain& value) const {
    save(key, {reinterpret_cast<const char*>(&value), sizeof value});
  }

 private:
  std::string folder_;
  std::uint64_t shelf_bytes_;
};

}  // namespace bridle::cache
