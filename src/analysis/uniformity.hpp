// Which values differ among elements that run side by side.
#pragma once

#include "ir/function.hpp"

#include <cstdint>
#include <vector>

namespace bridle::analysis {

enum class Spread : std::uint8_t {
  uniform,  ///< Equal in all the elements that reach its definition together.
  indexed,  ///< Follows from the element's index and uniform values, so it often rises by one from lane to
            ///< lane.
  varying,
};

/// By value id, for native IR, among elements that are known to agree on the values of `shared`.
std::vector<Spread> find_spreads(const ir::Function& function, const ir::Values& shared = {});

/// Whether elements that enter a loop together may leave it in different turns.
bool diverges(const ir::Instruction& loop, const std::vector<Spread>& spreads);

}  // namespace bridle::analysis
