// The whole group's operands go to memory, and one call back runs the host's function for each active lane.
#include "backend/llvm/emit_host.hpp"

namespace bridle::cpu {

using llvm::Value;

void emit_host(Frame& frame, const ir::Instruction& instruction) {
  Group& group = frame.group;
  llvm::IRBuilder<>& code = frame.code;
  llvm::Type* number = code.getInt64Ty();
  llvm::Type* vector = group.vector_type(number);
  const llvm::Align alignment(sizeof(ir::Bits));
  Value* rows = frame.address_in(frame.layout.host_rows());
  std::uint64_t next = 0;
  for (const ir::Value operand : instruction.operands) {
    for (Value* part : group.resize(group.spread(frame.values.get(operand)), number))
      code.CreateAlignedStore(part, group.at(vector, rows, next++), alignment);
  }

  llvm::CallInst* work = code.CreateCall(
      llvm::FunctionType::get(number, {code.getPtrTy(), number, number, number, number}, false),
      frame.address_in(frame.layout.host_entry()),
      {frame.address_in(frame.layout.host_caller()), code.getInt64(instruction.immediate),
       frame.first_element, frame.active.bits, group.read(frame.work)[0]});
  work->setDoesNotThrow();
  group.write(frame.work, {work});
  frame.stop_if(code.CreateICmpEQ(frame.cut_end(), frame.first_element), 0);

  for (const ir::Value result : instruction.results) {
    const Parts bits = group.each(
        [&](unsigned) { return code.CreateAlignedLoad(vector, group.at(vector, rows, next++), alignment); });
    frame.values.set(result, group.resize(bits, group.scalar_type(result.type)));
  }
}

}  // namespace bridle::cpu
