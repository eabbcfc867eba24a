// The shader's side of a Bindings::Window.
#pragma once

#include "backend/spirv/array.hpp"
#include "backend/spirv/parameters.hpp"

#include <vector>

namespace bridle::spirv {

class Window {
 public:
  struct Found {
    Number cell;
    Id valid;
  };

  /// Reads its parameters.
  Window(Parameters& parameters, const ir::Buffer& input, ir::Type cell_type);

  const Array& array() const { return array_; }
  /// Where a cell of the input lies in `array`.
  Found find(Number cell, Id valid) const;

 private:
  struct Piece {
    Number first;
    Number shift;
  };

  Array array_;
  Number cells_;
  std::vector<Piece> pieces_;
};

}  // namespace bridle::spirv
