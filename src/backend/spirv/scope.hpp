// The SPIR-V ids of one copy of a function's values, and the arithmetic that makes more of them.
#pragma once

#include "backend/spirv/parameters.hpp"
#include "backend/spirv/rotations.hpp"
#include "ir/function.hpp"

#include <optional>
#include <span>

namespace bridle::spirv {

/// The parameters and the function must outlive it.
class Scope {
 public:
  /// A value, as another and a small constant that is added to it.
  struct Offset {
    Id base = 0;
    std::uint32_t added = 0;
  };

  /// With `hide_results`, nothing that is computed can be seen through.
  Scope(const Parameters& parameters, const ir::Function& function, bool hide_results = false);

  void define(ir::Value value, Id id) { ids_[value.id] = id; }
  /// For what comes straight from memory, and so needs no hiding.
  void define_loaded(ir::Value value, Id id);
  /// As what `same` is in another copy of the function.
  void adopt(ir::Value value, const Scope& other, ir::Value same);

  std::optional<ir::Bits> constant(ir::Value value) const { return function_.constant(value); }
  bool is_static(ir::Value value) const { return function_.is_static(value); }

  Id id(ir::Value value) const;
  Words ids(std::span<const ir::Value> values) const;
  /// For the shader's own arithmetic, in which a 64-bit constant needs no hiding.
  Number number(ir::Value value) const { return {module_, value.type, shown(value)}; }
  Id hidden(ir::Value value) const;
  /// For an index into a List.
  Number list_index(ir::Value value) const;
  Offset offset(ir::Value value) const;

  /// For `opaque`, and the ops that are computed.
  void evaluate(const ir::Instruction& instruction);

  /// Runs `block` where `condition` holds.
  void where(ir::Value condition, const Module::Block& block) const;
  /// The value where `condition` holds, and else 0.
  Number where(ir::Value condition, Number value) const;

 private:
  enum class Fact : std::uint8_t { none, loaded, is_one };

  /// As `id`, but a 64-bit integer constant is not hidden for being one.
  Id shown(ir::Value value) const;
  void note_flush(const ir::Instruction& instruction);
  void note_offset(const ir::Instruction& instruction);
  bool ignores_flush(const ir::Instruction& instruction) const;
  Id estimate(const ir::Instruction& instruction);
  Id operand_id(const ir::Instruction& instruction, ir::Value operand) const;
  Id arithmetic(const ir::Instruction& instruction) const;

  const Parameters& parameters_;
  Module& module_;
  const ir::Function& function_;
  bool hide_results_;
  Words ids_;
  std::vector<Fact> facts_;
  Words unflushed_;  ///< For a value that only flushes another: that one. Else 0.
  Words squares_;    ///< Likewise, for the estimate of a root.
  std::vector<Offset> offsets_;
  Rotations rotations_;
};

}  // namespace bridle::spirv
