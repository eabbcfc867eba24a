// Each vector's active lanes are moved to its front, and the whole vector is stored at the cursor.
#include "backend/llvm/cells.hpp"
#include "backend/llvm/emit_collectors.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <cstddef>

namespace bridle::cpu {
namespace {

using llvm::Value;

// For one vector's mask.
class Compressor {
 public:
  Compressor(Group& group, Value* lanes, Value* bits)
      : group_(group), code_(group.code), lanes_(lanes), bits_(bits) {}

  Value* compress(const Parts& value, unsigned part) {
    if (is_uniform(value)) return group_.spread(value)[0];
    Value* vector = value[part];
    if (group_.shape.extension == Extension::none) return through_memory(vector);
    if (vector->getType()->getScalarSizeInBits() == 32) return permute(vector);
    const unsigned lanes = group_.shape.vector_lanes;
    Value* halves = code_.CreateBitCast(vector, llvm::FixedVectorType::get(code_.getInt32Ty(), 2 * lanes));
    Value* low = permute(code_.CreateShuffleVector(halves, llvm::createStrideMask(0, 2, lanes)));
    Value* high = permute(code_.CreateShuffleVector(halves, llvm::createStrideMask(1, 2, lanes)));
    return code_.CreateBitCast(code_.CreateShuffleVector(low, high, llvm::createInterleaveMask(lanes, 2)),
                               vector->getType());
  }

 private:
  // AVX-512's form that stores as it compresses is very slow on some processors, so it stays in registers.
  Value* permute(Value* words) {
    if (group_.shape.extension == Extension::avx512) {
      return code_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_compress, {words->getType()},
                                   {words, words, lanes_});
    }
    constexpr std::size_t lanes = 8;
    Value* table = group_.constant_bytes("sources", lanes << lanes, [](std::span<std::uint8_t> sources) {
      for (std::size_t mask = 0; mask < 1U << lanes; ++mask) {
        for (std::size_t lane = 0, taken = 0; lane < lanes; ++lane) {
          if ((mask >> lane & 1) != 0) sources[mask * lanes + taken++] = lane;
        }
      }
    });
    llvm::Type* row = group_.vector_type(code_.getInt8Ty());
    Value* sources = code_.CreateZExt(code_.CreateLoad(row, group_.at(row, table, bits_)), words->getType());
    return code_.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {}, {words, sources});
  }

  // Every lane is stored, and an idle one is overwritten by the next.
  Value* through_memory(Value* vector) {
    Value* front = group_.scratch(Group::Scratch::values);
    Value* taken = code_.getInt64(0);
    for (unsigned lane = 0; lane < group_.shape.vector_lanes; ++lane) {
      Value* value = code_.CreateExtractElement(vector, lane);
      code_.CreateStore(value, group_.at(value->getType(), front, taken));
      taken = code_.CreateAdd(taken, code_.CreateAnd(code_.CreateLShr(bits_, lane), 1));
    }
    return code_.CreateAlignedLoad(vector->getType(), front, llvm::Align(1));
  }

  Group& group_;
  llvm::IRBuilder<>& code_;
  Value* lanes_;
  Value* bits_;
};

}  // namespace

void emit_append(Frame& frame, const ir::Instruction& instruction) {
  Group& group = frame.group;
  llvm::IRBuilder<>& code = frame.code;
  llvm::Type* number = code.getInt64Ty();
  llvm::Type* pointer = code.getPtrTy();
  Value* cursor = frame.address_in(frame.layout.cursor(instruction.immediate));
  const auto read = [&](llvm::Type* type, std::size_t offset) {
    return code.CreateLoad(type, group.member(cursor, offset));
  };

  std::vector<ir::Buffer> columns = frame.blueprint.kernel.emitters[instruction.immediate];
  llvm::SmallVector<Parts, 3> values = frame.values.get(instruction.operands);
  if (!frame.blueprint.in_order[instruction.immediate]) {
    columns.push_back({.type = data_type_of<EmitCursor::Tag>()});
    values.push_back(group.rising(code.CreateTrunc(frame.offset, code.getInt32Ty())));
    Value* limit = read(number, offsetof(EmitCursor, limit));
    group.only_if(code.CreateICmpUGT(read(number, offsetof(EmitCursor, count)), limit), true, [&] {
      code.CreateCall(llvm::FunctionType::get(code.getVoidTy(), {pointer}, false),
                      read(pointer, offsetof(EmitCursor, make_room)), {cursor})
          ->setDoesNotThrow();
    });
  }
  Value* addresses = read(pointer, offsetof(EmitCursor, columns));
  std::vector<Value*> starts(columns.size());
  for (std::size_t k = 0; k < columns.size(); ++k)
    starts[k] = code.CreateLoad(pointer, group.at(pointer, addresses, k));

  Value* count = read(number, offsetof(EmitCursor, count));
  for (unsigned part = 0; part < group.shape.vectors; ++part) {
    Value* bits = group.bits_of_part(frame.active, code.getInt64(part));
    Compressor compressor(group, frame.active.vectors[part], bits);
    for (std::size_t k = 0, next = 0; k < columns.size(); ++k) {
      llvm::SmallVector<Value*, most_interleaved> components;
      while (components.size() < columns[k].width)
        components.push_back(compressor.compress(values[next++], part));
      const Cells cells(group, columns[k]);
      cells.store(cells.address(starts[k], count), components);
    }
    count = code.CreateAdd(count, code.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, bits));
  }
  code.CreateStore(count, group.member(cursor, offsetof(EmitCursor, count)));
}

}  // namespace bridle::cpu
