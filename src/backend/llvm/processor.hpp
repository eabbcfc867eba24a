// LLVM's compiler, set up for one processor. Thread-safe.
#pragma once

#include "backend/llvm/entry.hpp"
#include "passes/prepare.hpp"

#include <cstdint>
#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
}

namespace bridle::cpu {

class Processor {
 public:
  enum class Output : std::uint8_t { llvm, assembly, object };

  /// `name` is LLVM's; an empty one is this machine.
  explicit Processor(const std::string& name);

  const std::string& name() const { return name_; }
  const std::string& features() const { return features_; }
  const passes::Target& target() const { return target_; }
  /// A group of one vector.
  GroupShape vector() const { return vector_; }

  /// An object has a byte after it, which is 1 if its code needs a DeepStack.
  std::string compile(const Blueprint& blueprint, const std::string& symbol, Output output) const;

  static std::string llvm_version();

 private:
  std::unique_ptr<llvm::TargetMachine> make_machine() const;

  std::string name_;
  std::string features_;
  passes::Target target_;
  GroupShape vector_{};
};

}  // namespace bridle::cpu
