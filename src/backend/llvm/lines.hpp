// An index that follows from the element's usually runs evenly through a group's lanes: except where the
// group crosses the end of a row, or meets a clamped edge. So it is worked out a second time, in scalars,
// together with a test that it does. Where the test passes, no vector of indices is needed, and a read is a
// plain load.
#pragma once

#include "backend/llvm/rows.hpp"
#include "backend/llvm/values.hpp"

#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace bridle::cpu {

/// If `holds`, lane k has `first + k * step`, which may wrap; and unless the step is 0, every lane of the
/// group is an element.
struct Line {
  llvm::Value* first;
  std::uint64_t step;
  llvm::Value* holds;
};

class Lines {
 public:
  Lines(Group& group, const Values& values, const Rows& rows);

  std::optional<Line> of(ir::Value value) const;

  /// Several groups in a row. If it `is_smooth`, these lines hold all through it, and need no test in each
  /// group.
  struct Stretch {
    static constexpr std::uint64_t most_lanes = 4096;
    llvm::Value* is_smooth;
    std::vector<std::pair<ir::Value, Line>> lines;
    std::set<const ir::Instruction*> loads;  ///< Those whose cells have such a line, and are valid.
    std::vector<llvm::Value*> rows;          ///< The value of each of Rows::numbers.
  };
  /// For the rows, and the loads and faults outside all branches and loops, if that repays a second copy of
  /// the body.
  std::optional<Stretch> foresee(llvm::Value* first_element, llvm::Value* lanes);

  void begin_group(llvm::Value* first_element, llvm::Value* is_whole);
  /// That the group is `distance` lanes into a smooth stretch.
  void assume(const Stretch& stretch, llvm::Value* distance);
  /// For a pure instruction; and for a branch, before its arms.
  void follow(const ir::Instruction& instruction);

  /// The line of a loop's param, in variables.
  struct Carried {
    std::size_t position;
    std::uint64_t step;
    Parts first;
    Parts holds;
  };
  std::vector<Carried> enter(const ir::Instruction& loop);
  void begin_turn(const ir::Region& turn, const std::vector<Carried>& carried);
  void end_turn(const ir::Region& turn, const std::vector<Carried>& carried);

  /// Of two i1s.
  llvm::Value* both(llvm::Value* a, llvm::Value* b) const;

 private:
  /// How far it rises from the first lane to the last: at least, and exactly.
  std::uint64_t least_span(const Line& line) const { return line.step * (group_.shape.lanes() - 1); }
  llvm::Value* span(const Line& line) const;
  llvm::Value* last(const Line& line) const;
  /// That the line holds, and never falls when it is read as this type.
  llvm::Value* rises(const Line& line, ir::Type type) const;
  llvm::Value* at_most(llvm::Value* a, llvm::Value* b, ir::Type type) const;
  llvm::Value* apply(const ir::Instruction& instruction, llvm::Value* a, llvm::Value* b) const;

  std::optional<Line> derive(const ir::Instruction& instruction) const;
  std::optional<Line> sloped(const ir::Instruction& instruction, const Line& a, const Line& b) const;
  std::optional<Line> choose(ir::Value condition, ir::Value if_true, ir::Value if_false) const;
  std::optional<ir::Value> dividend(const ir::Instruction& instruction) const;
  llvm::Value* evaluate(ir::Value value, ir::Value root, llvm::Value* at_root) const;

  Group& group_;
  llvm::IRBuilder<>& code_;
  const Values& values_;
  const Rows& rows_;
  std::vector<bool> wanted_;  // What a row, a load's place or a fault depends on.
  std::vector<std::optional<Line>> lines_;
  Line element_{};
  llvm::Value* last_lane_ = nullptr;  // Of the group or the stretch.
};

}  // namespace bridle::cpu
