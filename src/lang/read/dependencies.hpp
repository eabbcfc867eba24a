// What inlining would come to, worked out from the graph of uses without doing it.
#pragma once

#include "base/limits.hpp"
#include "lang/read/syntax.hpp"

#include <cstdint>
#include <vector>

namespace bridle::lang {

struct Dependencies {
  struct Inlined {
    std::uint64_t operations = 0;
    std::uint64_t nesting = 0;
  };

  std::vector<std::uint32_t> order;  ///< Every item, each after those that it uses.
  std::vector<Inlined> inlined;      ///< By item.
};

/// For a resolved program. Throws Mistake for recursion, and if the entry or the constants are past a limit.
Dependencies find_dependencies(const syntax::Program& program, const Limits& limits);

}  // namespace bridle::lang
