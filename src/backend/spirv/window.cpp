#include "backend/spirv/window.hpp"

#include "backend/spirv/interface.hpp"

namespace bridle::spirv {

Window::Window(Parameters& parameters, const ir::Buffer& input, ir::Type cell_type)
    : array_(parameters.next_u64(), input), cells_(parameters.next_u64().to(cell_type)) {
  for (std::size_t k = 0; k < Bindings::Window::most_pieces; ++k) {
    const Number first = parameters.next_u64().to(cell_type);
    pieces_.push_back({first, parameters.next_u64().to(cell_type)});
  }
}

Window::Found Window::find(Number cell, Id valid) const {
  Number shift = pieces_[0].shift;
  for (std::size_t k = 1; k < pieces_.size(); ++k)
    shift = pieces_[k].shift.only_if(cell >= pieces_[k].first, shift);
  const Number inside = cell - shift;
  return {inside, both(cell.module(), valid, inside < cells_)};
}

}  // namespace bridle::spirv
