// Assembles a SPIR-V module with one compute entry point. Types and constants are declared, and capabilities
// asked for, when first used. For one thread.
#pragma once

#include "ir/type.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp11>

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <vector>

namespace bridle::spirv {

using Id = std::uint32_t;
using Words = std::vector<std::uint32_t>;

template <class Enum>
constexpr std::uint32_t word(Enum value) {
  return static_cast<std::uint32_t>(value);
}

/// A mutable value of one invocation, at first zero. Drivers turn these into registers.
struct Variable {
  Id pointer = 0;
  ir::Type type = ir::Type::u32;
};

struct List {
  Id pointer = 0;
  spv::StorageClass storage = spv::StorageClass::Function;
  ir::Type type = ir::Type::u32;
};

class Module {
 public:
  Module();
  Words finish(std::uint32_t workgroup_size);

  void require(spv::Capability capability) { capabilities_.insert(capability); }
  bool has(spv::Capability capability) const { return capabilities_.contains(capability); }
  void decorate(Id target, spv::Decoration decoration, Words operands = {});

  /// Integers have no sign here: the instructions that care have two forms.
  Id type(ir::Type type);
  Id declare_type(spv::Op op, const Words& operands);
  Id vector_type(std::uint32_t words);
  Id pointer_type(spv::StorageClass storage, Id pointee);
  Id constant(ir::Type of, ir::Bits bits);
  Id u32(std::uint32_t value) { return constant(ir::Type::u32, value); }
  Id u64(std::uint64_t value) { return constant(ir::Type::u64, value); }

  /// A built-in u32, or the x of one that is a vector.
  Id built_in(spv::BuiltIn which);
  /// A pointer to push constants that are an array of words.
  Id push_constants(std::uint32_t words);

  Id emit(spv::Op op, Id type, Words operands);
  Id emit(spv::Op op, ir::Type result, Words operands) { return emit(op, type(result), std::move(operands)); }
  Id extended(GLSLstd450 op, ir::Type result, Words operands);
  void effect(spv::Op op, const Words& operands);

  Variable variable(ir::Type of);
  Id get(Variable variable) { return emit(spv::Op::OpLoad, variable.type, {variable.pointer}); }
  void set(Variable variable, Id value) { effect(spv::Op::OpStore, {variable.pointer, value}); }

  /// Of an invocation (Function) or a Workgroup. It starts undefined.
  List list(spv::StorageClass storage, ir::Type of, std::uint32_t length);
  /// A pointer.
  Id item(const List& list, Id index);
  /// Waits for the whole workgroup or subgroup, all of which must get here, and for its writes to lists.
  void barrier(spv::Scope scope = spv::Scope::Workgroup);
  /// Orders nothing else.
  Id atomic(spv::Op op, ir::Type type, spv::Scope scope, Id pointer, Id value);

  /// Device memory, by a u64 address that is a multiple of `alignment`.
  Id pointer(Id pointee, Id address);
  Id load(Id type, Id address, std::uint32_t alignment);
  void store(Id type, Id address, std::uint32_t alignment, Id value);
  /// Of a u32 or a u64 that the host or other work may write or read while the shader runs.
  Id load_volatile(ir::Type of, Id address);
  void store_volatile(ir::Type of, Id address, Id value);
  /// What this invocation has written to device memory comes before what it writes next.
  void publish_writes();

  using Block = std::function<void()>;
  void branch(Id condition, const Block& if_true, const Block& if_false = {}, bool rare = false);
  /// Runs the block whose place is `selector`, if there is one and it is not empty.
  void choose(Id selector, const std::vector<Block>& blocks);
  /// Repeats `turn` until an `exit_if` within it holds.
  void loop(const Block& turn);
  void exit_if(Id condition);
  /// The deepest that branches and loops have been.
  unsigned nesting() const { return deepest_; }

 private:
  Id new_id() { return next_id_++; }
  Id declare_constant(spv::Op op, Id type, const Words& literal);
  Id global(spv::StorageClass storage, Id type);
  void nested(Id label, const Block& block, Id next);

  Id next_id_ = 1;
  Id glsl_ = new_id();
  Id entry_ = new_id();
  std::set<spv::Capability> capabilities_;
  std::set<std::uint32_t> float_widths_;
  std::map<Words, Id> declared_;  ///< By opcode and operands.
  std::map<spv::BuiltIn, Id> built_ins_;
  Words interface_;
  Words decorations_;
  Words declarations_;
  Words variables_;
  Words code_;
  std::vector<Id> loop_ends_;
  unsigned depth_ = 0;
  unsigned deepest_ = 0;
};

}  // namespace bridle::spirv
