// Reads and writes what is not held in SSA values: the run's arguments and arrays, constant tables, and the
// element's own memory.
#pragma once

#include "ir/builder.hpp"
#include "ir/kernel.hpp"
#include "lang/effort.hpp"
#include "lang/lower/operand.hpp"
#include "lang/typed.hpp"

#include <functional>
#include <map>
#include <tuple>

namespace bridle::lang {

/// Consecutive scalars of an area.
struct Run {
  Area area;
  ir::Type type;
  ir::Value first;  ///< A u32.
  ir::Value valid;
  ir::Value cell;  ///< Of an input or an output.
};

class Memory {
 public:
  Memory(ir::Builder& builder, ir::Kernel& kernel, Effort& effort)
      : builder_(builder), kernel_(kernel), effort_(effort) {}

  ir::Value argument(ir::Type type, const ir::Argument& argument);
  ir::Value word(std::uint32_t value) { return builder_.constant(ir::Type::u32, value); }

  /// The element's own memory is a stack. Throws Mistake, at `span`, if it grows past the limit.
  Area allocate(const Column& column, Span span);
  std::uint32_t mark() const { return top_; }
  void release_to(std::uint32_t mark) { top_ = mark; }

  Area constant(const typed::Pattern& pattern, const Column& column);

  Run whole(Area area, const Column& column) {
    return {area, column.type(), word(0), builder_.boolean(true), word(0)};
  }
  /// Zero where the run is not valid. `offset` is a u32 inside it.
  ir::Value load(const Run& run, ir::Value offset);
  void store(const Run& run, ir::Value offset, ir::Value value);
  /// Builds a loop over the offsets from 0 to `count`.
  void for_each_offset(std::uint32_t count, const std::function<void(ir::Value)>& turn);
  void copy(const Run& to, const Run& from, std::uint32_t count);

  /// Between a value and the bits that a buffer holds. The value already fits its storage type.
  ir::Value encode(DataType stored, ir::Value value);
  ir::Value decode(DataType stored, ir::Value bits);
  /// As it reads once it has been stored.
  ir::Value narrow(DataType stored, ir::Value value);

 private:
  struct Constant {
    typed::Pattern pattern;
    Column column;
    std::optional<std::uint32_t> table;  // Among the inputs, once an index is computed.
  };

  std::uint32_t table_for(Constant& constant);
  ir::Value load_input(std::uint32_t input, const Run& run, ir::Value component);
  ir::Value local_word(const Run& run, ir::Value component, std::uint32_t half);

  ir::Builder& builder_;
  ir::Kernel& kernel_;
  Effort& effort_;
  std::uint32_t top_ = 0;
  std::vector<Constant> constants_;
  std::map<std::tuple<const void*, std::uint32_t, ir::Type>, std::uint32_t> constant_numbers_;
  std::map<std::tuple<ir::Argument::Kind, std::uint32_t, std::uint32_t>, ir::Value> arguments_;
};

}  // namespace bridle::lang
