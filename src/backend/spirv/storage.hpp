// An invocation's reads and writes of inputs, outputs and local arrays.
#pragma once

#include "backend/spirv/array.hpp"
#include "backend/spirv/scope.hpp"
#include "backend/spirv/survey.hpp"
#include "backend/spirv/window.hpp"

#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

namespace bridle::spirv {

/// The cells that one block has loaded from, by input and the ids of the cell and its validity. Several
/// components of one then come in one access.
using LoadedCells = std::map<std::tuple<std::uint64_t, Id, Id>, Run>;

/// Made at the shader's start. What it is given must outlive it.
class Storage {
 public:
  /// Reads the Bindings' locals, inputs, windows and outputs.
  Storage(Parameters& parameters, const ir::Kernel& kernel, const Survey& survey, Pass pass,
          std::span<const std::uint32_t> windowed);

  /// Around the lanes of a round, of which the first runs element `first`. Lanes past the last element load
  /// and store only spare cells.
  void start_lanes(Number first);
  void end_lanes(Number first);
  /// A stack's stores wait for this, since a driver moves no load past one.
  void end_stack();

  Id load_own(const ir::Instruction& instruction, const Scope& scope, Number element, std::uint32_t lane,
              LoadedCells& loaded);
  void load(const ir::Instruction& instruction, Scope& scope, LoadedCells& loaded) const;
  void store(const ir::Instruction& instruction, const Scope& scope, Number element, std::uint32_t lane);
  Id fetch(const ir::Instruction& instruction, const Scope& scope) const;
  void put(const ir::Instruction& instruction, const Scope& scope) const;
  Id get_local(const ir::Instruction& instruction, const Scope& scope) const;
  void set_local(const ir::Instruction& instruction, const Scope& scope) const;

 private:
  Run outside_local(Number index) const;

  Module& module_;
  const Survey& survey_;
  Pass pass_;
  std::uint32_t lanes_;
  Number readable_;  ///< An address that is always there.
  std::vector<Array> inputs_;
  std::map<std::uint64_t, Window> windows_;  ///< By input.
  std::vector<Array> outputs_;
  List locals_;
  std::optional<Number> outside_locals_;  ///< The address of its first word, if they are in device memory.

  // By array: what is loaded before the lanes run, and stored after.
  std::map<std::uint64_t, Run> own_cells_;
  std::map<std::uint64_t, std::vector<Variable>> to_store_;
  std::vector<std::pair<Run, Words>> stack_stores_;
};

}  // namespace bridle::spirv
