// Bounds LLVM's time by the counted size of what it is given. bench/compile/ measures what that comes to.
#pragma once

namespace llvm {
class Function;
}

namespace bridle::cpu {

struct Optimising {
  bool is_on = false;  ///< Otherwise LLVM's quick code generator is used.
  bool hoists = false;
  bool reduces_strength = false;
};

/// As much as would be done in a second or so.
Optimising quick_optimising(llvm::Function& function);

/// Throws `unsupported` if even the quick one would take too long. The function need not be finished.
void require_quick_to_compile(const llvm::Function& function);

/// For the quick code generator, whose time grows with the square of a block's length.
void split_long_blocks(llvm::Function& function);

}  // namespace bridle::cpu
