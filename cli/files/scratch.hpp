// Room for arrays that are only needed during a call, and may be larger than memory.
#pragma once

#include <bridle/bridle.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/stored_array.hpp"

namespace bridle::cli {

/// The bytes of an array that is worth a file. Nothing for a small one, or one that no file could hold.
std::optional<std::size_t> bytes_if_large(DataType type, const Shape& shape);

class Scratch {
 public:
  /// Its files go in the `preferred` folder if they can, and otherwise in that for temporary files.
  explicit Scratch(const std::optional<std::filesystem::path>& preferred);

  /// All zeros. A large one lies in a file with no name, unless there is no room for one.
  StoredArray make(DataType type, const Shape& shape) const;

 private:
  std::vector<std::filesystem::path> folders_;
};

}  // namespace bridle::cli
