#include "ir/kernel.hpp"

namespace bridle::ir {

std::uint64_t measure_inlined(const Kernel& kernel, std::size_t (*measure)(const Instruction&)) {
  std::vector<std::uint64_t> sizes;  // A library function stands after those that it calls.
  const auto size_of = [&](const Function& function) {
    std::uint64_t size = 0;
    for_each_instruction(function.body, [&](const Instruction& instruction) {
      size += instruction.op == Op::call ? sizes[instruction.immediate] : measure(instruction);
    });
    return size;
  };
  for (const LibraryFunction& called : kernel.library) sizes.push_back(size_of(called.function));
  return size_of(kernel.entry);
}

}  // namespace bridle::ir
