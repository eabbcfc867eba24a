// Bounds LLVM's time by the counted size of what it is given. bench/compile/ measures what that comes to.
#pragma once

namespace llvm {
class Function;
}

namespace bridle::cpu {

/// Whether LLVM's optimising code generator would be done in a second or so. Otherwise its quick one is used.
bool is_quick_to_optimise(const llvm::Function& function);

/// Throws `unsupported` if even the quick one would take too long. The function need not be finished.
void require_quick_to_compile(const llvm::Function& function);

/// For the quick code generator, whose time grows with the square of a block's length.
void split_long_blocks(llvm::Function& function);

}  // namespace bridle::cpu
