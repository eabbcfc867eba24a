// From what collectors hold to the values that the caller gets.
#pragma once

#include "collect/emitted.hpp"
#include "collect/tree.hpp"
#include "ir/kernel.hpp"

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace bridle::runtime {

/// For a `reduce`, whose values have the given type.
void decode_total(const ir::Declared& declared, DataType type, const collect::Words& total,
                  std::span<std::byte> values);

/// With one axis.
Array array_of(const collect::Words& words);

/// For a `scatter` or a `scan`. Where a word is as large as a value, the two spans must be the same.
void decode_words(const ir::Declared& declared, DataType type, std::span<std::byte> words,
                  std::span<std::byte> values, const collect::Workers& workers);

/// Every `emit`'s Fields. Each piece is freed once it has been copied.
std::map<std::string, Array, std::less<>> join_emitted(const ir::Kernel& kernel,
                                                       std::vector<collect::Emitted> pieces,
                                                       const collect::Workers& workers);

}  // namespace bridle::runtime
