// A group's loads, stores and faults.
#pragma once

#include "backend/llvm/group.hpp"

#include <cstddef>

namespace bridle::cpu {

class Memory {
 public:
  /// The arguments of Entry that it needs.
  struct Arguments {
    llvm::Value* slots;
    llvm::Value* streams;
    llvm::Value* fault;
  };

  Memory(Group& group, const Blueprint& blueprint, Arguments arguments)
      : group_(group),
        code_(group.code),
        kernel_(blueprint.kernel),
        layout_(blueprint.layout()),
        arguments_(arguments) {}

  /// `offset` is the group's distance from the call's first element.
  void begin_group(llvm::Value* offset, llvm::Value* first_element);

  llvm::Value* slot(std::size_t index, llvm::Type* type);

  Parts load_own(std::size_t input);
  Parts load(std::size_t input, const Parts& index, const Parts& valid, const Mask& active,
             bool often_consecutive);
  void store(std::size_t output, const Parts& bits);
  void fault(const Parts& condition, const Mask& active, std::uint32_t site, const Parts& detail);

 private:
  llvm::Type* stored_type(const ir::Buffer& buffer) const { return code_.getIntNTy(8 * buffer.stride()); }
  llvm::Value* address(const ir::Buffer& buffer, llvm::Value* start, llvm::Value* index, unsigned part);
  Parts load_consecutive(const ir::Buffer& buffer, llvm::Value* start, llvm::Value* index);
  Parts gather(const ir::Buffer& buffer, llvm::Value* start, const Parts& index, const Mask& wanted);
  llvm::Value* widened(llvm::Value* stored);

  Group& group_;
  llvm::IRBuilder<>& code_;
  const ir::Kernel& kernel_;
  SlotLayout layout_;
  Arguments arguments_;
  llvm::Value* offset_ = nullptr;
  llvm::Value* first_element_ = nullptr;
  llvm::Value* details_ = nullptr;
};

}  // namespace bridle::cpu
