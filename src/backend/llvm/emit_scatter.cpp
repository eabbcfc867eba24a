// Places and values are computed in vectors. The words are then changed lane by lane, since lanes may meet.
#include "backend/llvm/cells.hpp"
#include "backend/llvm/emit_collectors.hpp"

#include <algorithm>

namespace bridle::cpu {
namespace {

using ir::Combine;
using llvm::Value;

// Gives the word's old value.
Value* combine_into(llvm::IRBuilder<>& code, Value* word, Value* value, bool is_max, bool is_shared) {
  if (is_shared) {
    return code.CreateAtomicRMW(is_max ? llvm::AtomicRMWInst::UMax : llvm::AtomicRMWInst::Add, word, value,
                                {}, llvm::AtomicOrdering::Monotonic);
  }
  Value* old = code.CreateLoad(value->getType(), word);
  code.CreateStore(
      is_max ? code.CreateBinaryIntrinsic(llvm::Intrinsic::umax, old, value) : code.CreateAdd(old, value),
      word);
  return old;
}

void add_carrying(Group& group, Value* first_word, Value* first_amount, bool is_shared) {
  llvm::IRBuilder<>& code = group.code;
  const Parts next_word = group.variable({first_word});
  const Parts next_amount = group.variable({first_amount});
  llvm::BasicBlock* header = group.new_block("carry");
  group.fall_into(header);
  Value* word = group.read(next_word)[0];
  Value* amount = group.read(next_amount)[0];
  Value* old = combine_into(code, word, amount, false, is_shared);
  Value* overflows = code.CreateExtractValue(
      code.CreateBinaryIntrinsic(llvm::Intrinsic::sadd_with_overflow, old, amount), 1);
  group.only_if(overflows, true, [&] {
    group.write(next_word, {group.at(code.getInt64Ty(), word, 2)});
    group.write(next_amount, {code.CreateOr(code.CreateAShr(amount, 63), 1)});
    group.leave_if(code.getTrue(), header);
  });
}

// A maximum soon stops rising, and a read is far cheaper than an atomic write.
void raise_shared(Group& group, Value* word, Value* key) {
  llvm::LoadInst* seen = group.code.CreateLoad(key->getType(), word);
  seen->setAtomic(llvm::AtomicOrdering::Monotonic);
  group.only_if(group.code.CreateICmpULT(seen, key), false,
                [&] { combine_into(group.code, word, key, true, true); });
}

Parts offsets_in_copies(Frame& frame, std::size_t table, const Parts& offsets) {
  Group& group = frame.group;
  llvm::IRBuilder<>& code = frame.code;
  const Parts narrow = group.resize(offsets, code.getInt32Ty());
  Value* spacing = code.CreateTrunc(frame.number_in(frame.layout.table_spacing(table)), code.getInt32Ty());
  Value* copy = code.CreateAnd(group.rising(code.getInt32(0))[0], table_copies - 1);
  Value* starts = code.CreateMul(copy, group.spread({spacing})[0]);
  return group.each([&](unsigned part) { return code.CreateAdd(narrow[part], starts); });
}

// Unrolled code adds a constant to its vector's first lane, and that is enough to choose a copy by.
Value* within_vector(Value* lane) {
  const auto* sum = llvm::dyn_cast<llvm::BinaryOperator>(lane);
  return sum != nullptr ? sum->getOperand(1) : lane;
}

using ByLane = std::function<Value*(Value*)>;

// A key that is read a second time may have changed since its check, so it must need none.
bool has_slot_for_any(const ir::Kernel& kernel, std::size_t table, std::size_t keys) {
  const auto scatter = std::ranges::find_if(kernel.declared, [&](const ir::Declared& each) {
    return each.kind == Declaration::Kind::scatter && each.first == table;
  });
  const std::uint64_t bytes = kernel.inputs[keys].stride();
  if (bytes > 2 || scatter == kernel.declared.end() || scatter->sizes.size() != 1) return false;
  return kernel.sizes.constant(kernel.sizes.body.yields[scatter->sizes[0]]).value_or(0) >> (8 * bytes) != 0;
}

// The address of each valid lane's word. A key that comes straight from an input is read there again, which
// is quicker than passing it through the stack.
ByLane words_of(Frame& frame, const ir::Instruction& scatter, const Cells& cells, const Place& place,
                Value* start) {
  Group& group = frame.group;
  const std::size_t table = scatter.immediate;
  const bool is_small = frame.blueprint.small_tables[table];
  const ir::Instruction* key = frame.values.own_load_behind(scatter.operands[0]);
  if (key == nullptr || !is_uniform(place.component) ||
      !has_slot_for_any(frame.blueprint.kernel, table, key->immediate)) {
    const Parts offsets = cells.offsets(place);
    const ByLane offset_in =
        group.by_lane(is_small ? offsets_in_copies(frame, table, offsets) : offsets, Group::Scratch::places);
    return [=, &group](Value* lane) { return group.at(cells.stored_type(), start, offset_in(lane)); };
  }
  const Cells keys(group, frame.blueprint.kernel.inputs[key->immediate]);
  Value* first_key =
      group.at(keys.stored_type(),
               keys.address(frame.address_in(frame.layout.own_input(key->immediate)), frame.offset),
               *frame.values.function.constant(key->operands[0]));
  Value* spacing = is_small ? frame.number_in(frame.layout.table_spacing(table)) : frame.code.getInt64(0);
  Value* first_word = group.at(cells.stored_type(), start, place.component[0]);
  return [=, &group](Value* lane) {
    Value* copy = group.code.CreateMul(group.code.CreateAnd(within_vector(lane), table_copies - 1), spacing);
    return cells.address(group.at(cells.stored_type(), first_word, copy),
                         group.code.CreateLoad(keys.stored_type(), keys.address(first_key, lane)));
  };
}

}  // namespace

void emit_scatter(Frame& frame, const ir::Instruction& instruction) {
  Group& group = frame.group;
  const std::size_t table = instruction.immediate;
  const ir::Collector& collector = frame.blueprint.kernel.tables[table];
  const bool is_small = frame.blueprint.small_tables[table];
  const llvm::SmallVector<Parts, 3> operands = frame.values.get(instruction.operands);
  const Place place{operands[0], operands[1], operands[2]};
  const Cells cells(group, word_bytes(collector), collector.width);

  Value* start = frame.address_in(frame.layout.table(table));
  const ByLane word_in = words_of(frame, instruction, cells, place, start);
  const auto value_in = group.by_lane(operands[3], Group::Scratch::values);
  const Mask wanted = group.where(frame.active, place.valid);
  const auto update = [&](bool is_shared) {
    const auto one_lane = [&](Value* lane) {
      Value* word = word_in(lane);
      if (collector.combine == Combine::add_carrying)
        return add_carrying(group, word, value_in(lane), is_shared);
      if (collector.combine == Combine::max && is_shared) return raise_shared(group, word, value_in(lane));
      combine_into(frame.code, word, value_in(lane), collector.combine == Combine::max, is_shared);
    };
    const bool is_brief = !is_shared && collector.combine != Combine::add_carrying;
    is_brief ? group.for_each_lane_unrolled(wanted, one_lane) : group.for_each_lane(wanted, one_lane);
  };
  if (is_small) return update(false);
  group.either(
      frame.code.CreateIsNotNull(frame.number_in(frame.layout.table_is_shared(table))), false,
      [&] { update(true); }, [&] { update(false); });
}

}  // namespace bridle::cpu
