#include "backend/llvm/replay.hpp"

#include <algorithm>

namespace bridle::cpu {
namespace {

// For one replay. Beyond that, values are taken from the group's own vectors.
constexpr unsigned most_computed = 96;

std::vector<bool> find_shared(const ir::Function& function) {
  std::vector<unsigned> uses(function.values.size());
  ir::for_each_instruction(function.body, [&](const ir::Instruction& each) {
    for (const ir::Value operand : each.operands) ++uses[operand.id];
  });
  std::vector<bool> shared(uses.size());
  for (const ir::Instruction& each : function.body.code) {
    if (is_computed(each.op))
      shared[each.result().id] = is_integer(each.result().type) && uses[each.result().id] > 1;
  }
  return shared;
}

}  // namespace

Replay::Replay(Group& whole, const Values& values)
    : whole_(whole),
      vector_(whole.code, whole.shape.one_vector()),
      values_(values),
      is_shared_(find_shared(values.function)) {}

void Replay::begin_group(bool is_rough) {
  is_rough_ = is_rough;
  on_stack_.clear();
}

void Replay::run(const Mask& active, llvm::Value* first_element, llvm::function_ref<void()> emit) {
  llvm::IRBuilder<>& code = whole_.code;
  whole_.for_each_part([&](llvm::Value* part) {
    part_ = part;
    first_element_ =
        code.CreateAdd(first_element, code.CreateMul(part, code.getInt64(vector_.shape.lanes())));
    active_ = vector_.mask_of_bits(whole_.bits_of_part(active, part));
    known_.clear();
    computed_ = 0;
    emit();
  });
}

Parts Replay::get(ir::Value value) {
  if (values_.is_uniform(value)) return values_.get(value);
  if (const auto found = known_.find(value.id); found != known_.end()) return found->second;
  const Parts computed = compute(value);
  return known_[value.id] = computed;
}

// The group's vectors are stored as soon as they are made, so that they take no registers until here.
Parts Replay::from_stack(ir::Value value) {
  const Parts parts = values_.get(value);
  llvm::Type* type = parts[0]->getType();
  llvm::Value*& place = on_stack_[value.id];
  if (place == nullptr) {
    place = whole_.allocate(llvm::ArrayType::get(type, parts.size()));
    for (unsigned part = 0; part < parts.size(); ++part) {
      const llvm::IRBuilderBase::InsertPointGuard stay(whole_.code);
      whole_.code.SetInsertPoint(llvm::cast<llvm::Instruction>(parts[part])->getNextNode());
      whole_.code.CreateStore(parts[part], whole_.at(type, place, part));
    }
  }
  return {whole_.code.CreateLoad(type, whole_.at(type, place, part_))};
}

Parts Replay::compute(ir::Value value) {
  llvm::IRBuilder<>& code = whole_.code;
  if (is_rough_ && is_shared_[value.id] && std::ranges::all_of(values_.get(value), [](llvm::Value* part) {
        return llvm::isa<llvm::Instruction>(part);
      }))
    return from_stack(value);
  const ir::Instruction* definition = values_.is_indexed(value) ? values_.definition(value) : nullptr;
  if (definition != nullptr && definition->op == ir::Op::element)
    return vector_.rising(code.CreateTrunc(first_element_, vector_.scalar_type(value.type)));
  if (definition != nullptr && is_computed(definition->op) && ++computed_ <= most_computed) {
    llvm::SmallVector<Parts, 3> operands;
    for (const ir::Value operand : definition->operands) operands.push_back(get(operand));
    return emit_arithmetic(vector_, *definition, std::move(operands));
  }
  const Parts parts = whole_.spread(values_.get(value));
  llvm::Value* picked = parts[0];
  for (unsigned part = 1; part < parts.size(); ++part)
    picked = code.CreateSelect(code.CreateICmpEQ(part_, code.getInt64(part)), parts[part], picked);
  return {picked};
}

}  // namespace bridle::cpu
