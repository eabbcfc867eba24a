#include "backend/spirv/module.hpp"

#include <algorithm>
#include <string_view>

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Type;

constexpr std::uint32_t version_1_5 = 0x00010500;

Words joined(Words head, const Words& tail) {
  head.insert(head.end(), tail.begin(), tail.end());
  return head;
}

void append(Words& section, spv::Op op, const Words& operands) {
  section.push_back(static_cast<std::uint32_t>(operands.size() + 1) << spv::WordCountShift | word(op));
  section.insert(section.end(), operands.begin(), operands.end());
}

Words literal(std::string_view text) {
  Words words(text.size() / 4 + 1);
  for (std::size_t k = 0; k < text.size(); ++k) words[k / 4] |= word(text[k]) << (k % 4 * 8);
  return words;
}

}  // namespace

Module::Module() : capabilities_{spv::Capability::Shader, spv::Capability::PhysicalStorageBufferAddresses} {}

Words Module::finish(std::uint32_t workgroup_size) {
  const Id nothing = declare_type(OpTypeVoid, {});
  const Id signature = declare_type(OpTypeFunction, {nothing});
  const Id start = new_id();

  Words words{spv::MagicNumber, version_1_5, 0, next_id_, 0};
  for (const spv::Capability capability : capabilities_) append(words, OpCapability, {word(capability)});
  append(words, OpExtInstImport, joined({glsl_}, literal("GLSL.std.450")));
  append(words, OpMemoryModel,
         {word(spv::AddressingModel::PhysicalStorageBuffer64), word(spv::MemoryModel::GLSL450)});
  append(words, OpEntryPoint,
         joined(joined({word(spv::ExecutionModel::GLCompute), entry_}, literal("main")), interface_));
  append(words, OpExecutionMode, {entry_, word(spv::ExecutionMode::LocalSize), workgroup_size, 1, 1});
  for (const std::uint32_t width : float_widths_) {
    append(words, OpExecutionMode, {entry_, word(spv::ExecutionMode::SignedZeroInfNanPreserve), width});
  }
  words = joined(joined(std::move(words), decorations_), declarations_);
  append(words, OpFunction, {nothing, entry_, word(spv::FunctionControlMask::MaskNone), signature});
  append(words, OpLabel, {start});
  words = joined(joined(std::move(words), variables_), code_);
  append(words, OpReturn, {});
  append(words, OpFunctionEnd, {});
  return words;
}

void Module::decorate(Id target, spv::Decoration decoration, Words operands) {
  operands.insert(operands.begin(), {target, word(decoration)});
  append(decorations_, OpDecorate, operands);
}

Id Module::type(Type type) {
  const std::uint32_t width = ir::width(type);
  if (type == Type::boolean) return declare_type(OpTypeBool, {});
  if (ir::is_integer(type)) {
    if (width == 64) require(spv::Capability::Int64);
    return declare_type(OpTypeInt, {width, 0});
  }
  if (width == 64) require(spv::Capability::Float64);
  require(spv::Capability::SignedZeroInfNanPreserve);
  float_widths_.insert(width);
  return declare_type(OpTypeFloat, {width});
}

Id Module::declare_type(spv::Op op, const Words& operands) {
  const auto [entry, is_new] = declared_.try_emplace(joined({word(op)}, operands));
  if (is_new) {
    entry->second = new_id();
    append(declarations_, op, joined({entry->second}, operands));
  }
  return entry->second;
}

Id Module::vector_type(std::uint32_t words) { return declare_type(OpTypeVector, {type(Type::u32), words}); }

Id Module::pointer_type(spv::StorageClass storage, Id pointee) {
  return declare_type(OpTypePointer, {word(storage), pointee});
}

Id Module::declare_constant(spv::Op op, Id type, const Words& literal) {
  const auto [entry, is_new] = declared_.try_emplace(joined({word(op), type}, literal));
  if (is_new) {
    entry->second = new_id();
    append(declarations_, op, joined({type, entry->second}, literal));
  }
  return entry->second;
}

Id Module::constant(Type of, ir::Bits bits) {
  if (of == Type::boolean)
    return declare_constant(bits != 0 ? OpConstantTrue : OpConstantFalse, type(of), {});
  Words halves{word(bits), word(bits >> 32)};
  halves.resize(ir::width(of) / 32);
  return declare_constant(OpConstant, type(of), halves);
}

Id Module::global(spv::StorageClass storage, Id type) {
  const Id pointer = pointer_type(storage, type);
  const Id id = interface_.emplace_back(new_id());
  append(declarations_, OpVariable, {pointer, id, word(storage)});
  return id;
}

Id Module::built_in(spv::BuiltIn which) {
  const bool is_vector = which == spv::BuiltIn::GlobalInvocationId || which == spv::BuiltIn::WorkgroupId;
  const Id of = is_vector ? vector_type(3) : type(Type::u32);
  Id& input = built_ins_[which];
  if (input == 0) {
    input = global(spv::StorageClass::Input, of);
    decorate(input, spv::Decoration::BuiltIn, {word(which)});
  }
  const Id value = emit(OpLoad, of, {input});
  return is_vector ? emit(OpCompositeExtract, Type::u32, {value, 0}) : value;
}

Id Module::push_constants(std::uint32_t words) {
  // A type of its own, since a list of the same length must not have a stride.
  const Words shape{type(Type::u32), u32(words)};
  const Id array = new_id();
  append(declarations_, OpTypeArray, joined({array}, shape));
  const Id block = declare_type(OpTypeStruct, {array});
  decorate(array, spv::Decoration::ArrayStride, {4});
  decorate(block, spv::Decoration::Block);
  append(decorations_, OpMemberDecorate, {block, 0, word(spv::Decoration::Offset), 0});
  return emit(OpAccessChain, pointer_type(spv::StorageClass::PushConstant, array),
              {global(spv::StorageClass::PushConstant, block), u32(0)});
}

Id Module::emit(spv::Op op, Id type, Words operands) {
  const Id result = new_id();
  operands.insert(operands.begin(), {type, result});
  append(code_, op, operands);
  return result;
}

Id Module::extended(GLSLstd450 op, Type result, Words operands) {
  operands.insert(operands.begin(), {glsl_, word(op)});
  return emit(OpExtInst, result, std::move(operands));
}

void Module::effect(spv::Op op, const Words& operands) { append(code_, op, operands); }

Variable Module::variable(Type of) {
  constexpr auto storage = spv::StorageClass::Function;
  const Id id = new_id();
  append(variables_, OpVariable, {pointer_type(storage, type(of)), id, word(storage), constant(of, 0)});
  return {id, of};
}

List Module::list(spv::StorageClass storage, Type of, std::uint32_t length) {
  const Id array = declare_type(OpTypeArray, {type(of), u32(length)});
  if (storage == spv::StorageClass::Workgroup) return {global(storage, array), storage, of};
  const Id id = new_id();
  append(variables_, OpVariable, {pointer_type(storage, array), id, word(storage)});
  return {id, storage, of};
}

Id Module::item(const List& list, Id index) {
  return emit(OpAccessChain, pointer_type(list.storage, type(list.type)), {list.pointer, index});
}

void Module::barrier(spv::Scope scope) {
  using Semantics = spv::MemorySemanticsMask;
  const Id among = u32(word(scope));
  effect(OpControlBarrier,
         {among, among, u32(word(Semantics::AcquireRelease) | word(Semantics::WorkgroupMemory))});
}

Id Module::atomic(spv::Op op, Type type, spv::Scope scope, Id pointer, Id value) {
  if (ir::width(type) == 64) require(spv::Capability::Int64Atomics);
  return emit(op, type, {pointer, u32(word(scope)), u32(word(spv::MemorySemanticsMask::MaskNone)), value});
}

Id Module::pointer(Id pointee, Id address) {
  return emit(OpConvertUToPtr, pointer_type(spv::StorageClass::PhysicalStorageBuffer, pointee), {address});
}

Id Module::load(Id type, Id address, std::uint32_t alignment) {
  return emit(OpLoad, type, {pointer(type, address), word(spv::MemoryAccessMask::Aligned), alignment});
}

void Module::store(Id type, Id address, std::uint32_t alignment, Id value) {
  effect(OpStore, {pointer(type, address), value, word(spv::MemoryAccessMask::Aligned), alignment});
}

// Atomics, since NVIDIA's driver serves even a Volatile load from a cache that the host's writes do not
// reach.
Id Module::load_volatile(Type of, Id address) {
  if (ir::width(of) == 64) require(spv::Capability::Int64Atomics);
  return emit(OpAtomicLoad, of,
              {pointer(type(of), address), u32(word(spv::Scope::Device)),
               u32(word(spv::MemorySemanticsMask::MaskNone))});
}

void Module::store_volatile(Type of, Id address, Id value) {
  if (ir::width(of) == 64) require(spv::Capability::Int64Atomics);
  effect(OpAtomicStore, {pointer(type(of), address), u32(word(spv::Scope::Device)),
                         u32(word(spv::MemorySemanticsMask::MaskNone)), value});
}

void Module::publish_writes() {
  using Semantics = spv::MemorySemanticsMask;
  effect(OpMemoryBarrier, {u32(word(spv::Scope::Device)),
                           u32(word(Semantics::AcquireRelease) | word(Semantics::UniformMemory))});
}

void Module::nested(Id label, const Block& block, Id next) {
  deepest_ = std::max(deepest_, ++depth_);
  effect(OpLabel, {label});
  block();
  effect(OpBranch, {next});
  --depth_;
}

void Module::branch(Id condition, const Block& if_true, const Block& if_false, bool rare) {
  const Id end = new_id();
  const Id first = new_id();
  const Id second = if_false ? new_id() : end;
  using Control = spv::SelectionControlMask;
  effect(OpSelectionMerge, {end, word(rare ? Control::DontFlatten : Control::MaskNone)});
  effect(OpBranchConditional, {condition, first, second});
  nested(first, if_true, end);
  if (if_false) nested(second, if_false, end);
  effect(OpLabel, {end});
}

void Module::choose(Id selector, const std::vector<Block>& blocks) {
  const Id end = new_id();
  Words cases{selector, end};
  for (std::uint32_t k = 0; k < blocks.size(); ++k) {
    if (blocks[k]) cases.insert(cases.end(), {k, new_id()});
  }
  effect(OpSelectionMerge, {end, word(spv::SelectionControlMask::DontFlatten)});
  effect(OpSwitch, cases);
  for (std::size_t k = 2; k < cases.size(); k += 2) nested(cases[k + 1], blocks[cases[k]], end);
  effect(OpLabel, {end});
}

void Module::loop(const Block& turn) {
  const Id header = new_id();
  const Id body = new_id();
  const Id again = new_id();
  const Id end = loop_ends_.emplace_back(new_id());
  effect(OpBranch, {header});
  effect(OpLabel, {header});
  // Left to itself, NVIDIA's driver unrolls loops into slower code than plan_unrolling does.
  effect(OpLoopMerge, {end, again, word(spv::LoopControlMask::DontUnroll)});
  effect(OpBranch, {body});
  nested(body, turn, again);
  effect(OpLabel, {again});
  effect(OpBranch, {header});
  effect(OpLabel, {end});
  loop_ends_.pop_back();
}

void Module::exit_if(Id condition) {
  const Id leave = new_id();
  const Id stay = new_id();
  effect(OpSelectionMerge, {stay, word(spv::SelectionControlMask::MaskNone)});
  effect(OpBranchConditional, {condition, leave, stay});
  nested(leave, [] {}, loop_ends_.back());
  effect(OpLabel, {stay});
}

}  // namespace bridle::spirv
