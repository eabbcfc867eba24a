#include "lang/library.hpp"

#include "lang/check/checker.hpp"
#include "lang/library_text.hpp"
#include "lang/lower/lower.hpp"

namespace bridle::lang {

std::uint32_t Library::find(const std::string& name, ir::Type type) {
  if (const auto known = indices_.find({name, type}); known != indices_.end()) return known->second;
  const auto& [source, program] = library_excerpt(name);
  try {
    constexpr Limits limits;
    Effort effort(limits);
    Checker checker(program, *this, effort);
    const typed::Function& function =
        checker.specialise(0, std::vector(program.items[0].arity, scalar(type)));
    ir::Function lowered = lower_library_function(function, effort, *this);
    functions_.push_back({name, std::move(lowered)});
  } catch (const Mistake& mistake) {
    broken_library(source, mistake);
  }
  return indices_[{name, type}] = static_cast<std::uint32_t>(functions_.size() - 1);
}

void Library::hand_over(ir::Kernel& kernel) {
  std::vector<bool> called(functions_.size());
  const auto note_calls = [&](const ir::Function& function) {
    for (const ir::Region* region : {&function.prologue, &function.body}) {
      ir::for_each_instruction(*region, [&](const ir::Instruction& instruction) {
        if (instruction.op == ir::Op::call) called[instruction.immediate] = true;
      });
    }
  };
  note_calls(kernel.entry);
  note_calls(kernel.sizes);
  // A function stands after those that it calls.
  for (std::size_t k = functions_.size(); k-- > 0;) {
    if (!called[k]) functions_[k].function = {};
    note_calls(functions_[k].function);
  }
  kernel.library = std::move(functions_);
}

}  // namespace bridle::lang
