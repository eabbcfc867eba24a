// The state that the lower*.cpp files share.
//
// The IR has no jump out of a branch. So `break`, `continue` and `return` only raise flags; what follows runs
// in a branch on them, and a loop is left by an `exit_if` at the next statement boundary of its own body.
//
// An aggregate is its columns. A short column is one SSA value for each scalar, and a long one lies in
// memory.
#pragma once

#include "ir/builder.hpp"
#include "ir/kernel.hpp"
#include "lang/library.hpp"
#include "lang/lower/memory.hpp"
#include "lang/lower/variables.hpp"
#include "lang/typed.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace bridle::lang {

class Lowering {
 public:
  enum class Purpose : std::uint8_t { entry, domain, size, constant, library };

  Lowering(Purpose purpose, Effort& effort, Library& library, ir::Kernel& kernel,
           std::span<const typed::Declared> declared = {})
      : purpose_(purpose),
        effort_(effort),
        library_(library),
        kernel_(kernel),
        declared_(declared),
        builder_([this] { spend(steps::growth); }),
        variables_(builder_, [this](std::size_t values) { count_passing(values); }),
        memory_(builder_, kernel, effort) {}

  ir::Function entry(const typed::Function& function);
  ir::Function sizes(std::span<const typed::Function> functions);
  ir::Function value_of(const typed::Function& function);

 private:
  using Expr = typed::Expr;
  using Lower = std::function<Operands()>;

  struct LoopFlags {
    Variable skipping;  // The rest of this turn.
    Variable leaving;
  };

  // One inlined call.
  struct Frame {
    const typed::Function* function = nullptr;
    std::vector<Variable> locals;  // The first of each, and one past the last.
    Variable returned = 0;
    Variable result = 0;
    Operands room;                  // For the result, if the function has a `return`.
    std::optional<LoopFlags> loop;  // The innermost.
  };

  // How often a loop may turn.
  struct Turns {
    ir::Value most;                  // An i64, for the worst case.
    std::optional<ir::Value> limit;  // Unsigned, if it has to be enforced.
    std::uint32_t site;
  };

  // An expression that names a place, with everything in it evaluated.
  struct Route {
    const Expr* root;
    std::span<const typed::Step> steps;
    Operands start;    // The root's value, or a cell's indices.
    Operands indices;  // Of the steps that have one.
  };

  // One column of a route's root.
  struct Source {
    Column whole;
    Operands slots;
    std::optional<Variable> variable;  // The first that holds them.
  };

  // What a route leads to: item number `item` among those of its type in each of the sources.
  struct Place {
    const Type* type;
    std::vector<Source> sources;
    ir::Value item;
    ir::Value valid;
    ir::Value cell;
    std::span<const std::uint8_t> lanes;  // Of a swizzle.
    Form form = Form::fixed;              // Of the indices together.
    bool may_change = false;
    bool is_far = false;
  };

  // lower.cpp
  void move_to(Span span);
  Operands lower(const Expr& expr);
  Operand lower_scalar(const Expr& expr) { return lower(expr).front(); }
  Operands lower_scalars(std::span<Expr* const> expressions);
  std::vector<Operands> lower_all(std::span<Expr* const> expressions);
  Operands dispatch(const Expr& expr);
  Operand fixed(ir::Type type, ir::Bits bits) { return {builder_.constant(type, bits), Form::fixed}; }
  void count(std::uint64_t price);
  void count_passing(std::size_t values);
  void spend(std::uint64_t steps) { effort_.spend(steps, at_); }
  void spend_on_columns(const Type* type) { spend(steps::slot * type->all_fields); }
  Operands operations(const Expr& outermost);
  Operands apply(const Expr& expr, Operands first);
  Operand apply_to_lane(const Builtin& builtin, const Operands& operands, ir::Type result);
  Operands apply_geometry(const Expr& expr, const std::vector<Operands>& operands);
  void note_offset(ir::Op op, const Operand& left, const Operand& right, Operand& sum);

  // lower_aggregates.cpp
  Operands constant(const Expr& expr);
  Operands zeros(const Type* type);
  Operands room_for(const Type* type, Span span);
  Operands move_into(const Operands& room, const Type* type, Operands value);
  Operands own(const Type* type, Operands value, Area::Hold loosest, Span span);
  Operands scalars_in(const Type* type, const Operands& value);
  void write_run(const Run& to, const Column& column, std::span<const Operand> slots);
  Operands convert(const Expr& expr);
  Operands construct(const Expr& expr);
  Operands array(const Expr& expr);
  Operands record(const Expr& expr);

  // lower_places.cpp
  Operand variable(Variable held, bool may_change);
  Route route_to(const Expr& expr);
  Place start_of(const Route& route, ir::Site::Kind access);
  Place reach(const Route& route, ir::Site::Kind access);
  void index_into(Place& place, const typed::Step& step, const Operand& index, ir::Site::Kind access);
  Run run_in(const Place& place, const Source& source, const Column& column);
  ir::Value chosen_item(const Place& place);
  Operand read_held(const Place& place, const Source& source, std::uint32_t count, std::uint32_t at);
  Operands read(const Route& route, Span span);
  void write(const Route& route, const Operands& value);
  Operands assign(const Expr& expr);

  // lower_declared.cpp
  void require_purpose(Purpose least, Span span) const;
  Operands indices();
  void begin_output(std::uint32_t index);
  void end_output(std::uint32_t index);
  Operand size(const Expr& expr);
  ir::Value size_of_axis(const ir::Declared& declared, std::size_t axis);
  Operands param(const Expr& expr);
  std::uint32_t add_site(const ir::Site& site);
  ir::Values locate(ir::Site site, std::span<const Operand> indices, const ir::Values& lengths);
  bool is_own_index(std::span<const Operand> indices) const;
  Place input_cell(const Expr& cell, const Operands& indices);
  Place output_cell(const Expr& cell, const Operands& indices, ir::Site::Kind access);

  // lower_collectors.cpp
  const ir::Collector& leaf_of(const ir::Declared& declared) const;
  void begin_leaf(std::uint32_t index);
  void end_leaf(std::uint32_t index);
  Operands add(const Expr& expr);
  ir::Value to_word(const ir::Declared& declared, ir::Value value);
  void add_to_leaf(std::uint32_t index, const Operands& lanes);
  void add_to_table(const Expr& expr, const Operands& indices, const Operands& lanes);
  void add_to_emitter(const ir::Declared& declared, const Operands& scalars);

  // lower_host.cpp
  Operands host_call(const Expr& expr);
  ir::HostCall::Passed pass_to_host(const Expr& argument, DataType type, const Operands& value,
                                    ir::Values& operands);

  // lower_control.cpp
  Operand stopped() const;
  bool is_running() const { return builder_.is(*stopped().value, 0); }
  void set_flag(Variable flag, bool raised) {
    variables_.set(flag, fixed(ir::Type::boolean, ir::pack(raised)));
  }
  Operands if_running(const Lower& rest);
  void count_copy(const Expr& value);
  void bind(std::uint32_t local, Operands value, Span span);
  void unbind(std::uint32_t local);
  Operands call(const Expr& expr);
  Operands inline_call(const typed::Function& function, std::vector<Operands> arguments, Span span);
  void fill_unreached(const Operands& room, const Type* type);
  void give_result(const Operands& value);
  Operands short_circuit(const Expr& expr, const Operand& left);
  Operands room_for_choice(const Expr& choice);
  Operands arm(const Expr& choice, std::size_t number, const Operands& room);
  Operands select(const Expr& expr, const std::vector<Operands>& operands);
  Operands branch(const Expr& expr);
  Operands match(const Expr& expr);
  Operands block(const Expr& expr, bool is_turn = false);
  Operands jump(const Expr& expr);

  // lower_loops.cpp
  Operands loop(const Expr& expr);
  Turns turns_of(const Expr& loop, std::span<const Operand> bounds, const Operand& limit);
  std::vector<Variable> changed_by(const typed::Changes& changes);
  void repeat(const Expr& loop, std::span<const Operand> bounds, const Turns& turns);
  void take_exit();
  void clear_return();

  Purpose purpose_;
  Effort& effort_;
  Library& library_;
  ir::Kernel& kernel_;
  std::span<const typed::Declared> declared_;
  ir::Builder builder_;
  Variables variables_;
  Memory memory_;
  std::vector<Variable> slots_;  // The first variable of each declaration, and one past the last.
  ir::Value element_;
  Frame frame_;
  const Route* target_ = nullptr;  // Of the assignment whose value is being lowered.
  Span at_;                        // The expression that is being lowered.
  bool in_loop_bounds_ = false;
};

}  // namespace bridle::lang
