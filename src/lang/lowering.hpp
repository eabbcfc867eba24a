// The state that lower.cpp, lower_arrays.cpp and lower_control.cpp share.
//
// The IR has no jump out of a branch. So `break`, `continue` and `return` only raise flags; what follows runs
// in a branch on them, and a loop is left by an `exit_if` at the next statement boundary of its own body.
#pragma once

#include "base/limits.hpp"
#include "ir/builder.hpp"
#include "ir/kernel.hpp"
#include "lang/library.hpp"
#include "lang/typed.hpp"
#include "lang/variables.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

namespace bridle::lang {

class Lowering {
 public:
  enum class Purpose : std::uint8_t { entry, constant, library };

  Lowering(Purpose purpose, const Limits& limits, Library& library, ir::Kernel& kernel)
      : purpose_(purpose), limits_(limits), library_(library), kernel_(kernel), variables_(builder_) {}

  ir::Function entry(const typed::Function& function);
  ir::Function value_of(const typed::Function& function);

 private:
  using Expr = typed::Expr;

  struct LoopFlags {
    Variable skipping;  // The rest of this turn.
    Variable leaving;
  };

  // One inlined call.
  struct Frame {
    const typed::Function* function = nullptr;
    Variable locals = 0;
    Variable returned = 0;
    Variable result = 0;
    std::optional<LoopFlags> loop;  // The innermost.
  };

  // How often a loop may turn.
  struct Turns {
    ir::Value most;                  // An i64, for the worst case.
    std::optional<ir::Value> limit;  // A u32, if it has to be enforced.
    std::uint32_t site;
  };

  // lower.cpp
  Operand lower(const Expr& expr);
  Operand dispatch(const Expr& expr);
  std::vector<Operand> lower_all(std::span<Expr* const> expressions);
  Operand fixed(ir::Type type, ir::Bits bits) { return {builder_.constant(type, bits), Form::fixed}; }
  void count(unsigned price);
  Operand local(const Expr& expr);
  void bind(std::uint32_t local, Operand operand);
  Operand assign(const Expr& expr);
  Operand operations(const Expr& outermost);
  Operand apply(const Expr& expr, const Operand& first);
  void note_offset(ir::Op op, const Operand& left, const Operand& right, Operand& sum);

  // lower_arrays.cpp
  void require_element(const Expr& expr) const;
  ir::Value argument(ir::Type type, const ir::Argument& argument);
  std::uint32_t add_site(const ir::Site& site);
  bool is_own_index(std::span<const Operand> indices) const;
  Operand read(const Expr& expr);
  Variable own_slot(const Expr& expr, std::span<Expr* const> indices);

  // lower_control.cpp
  Operand stopped() const;
  bool is_running() const { return builder_.is(*stopped().value, 0); }
  void set_flag(Variable flag, bool raised) {
    variables_.set(flag, fixed(ir::Type::boolean, ir::pack(raised)));
  }
  Operand if_running(const std::function<Operand()>& rest);
  Operand inline_call(const typed::Function& function, const std::vector<Operand>& arguments);
  Operand short_circuit(const Expr& expr, const Operand& left);
  Operand branch(const Expr& expr);
  Operand block(const Expr& expr, bool is_turn = false);
  Operand jump(const Expr& expr);
  Operand loop(const Expr& expr);
  Turns turns_of(const Expr& loop, std::span<const Operand> bounds, const Operand& limit);
  void repeat(const Expr& loop, std::span<const Operand> bounds, const Turns& turns);
  void take_exit();
  void clear_return();

  Purpose purpose_;
  const Limits& limits_;
  Library& library_;
  ir::Kernel& kernel_;
  ir::Builder builder_;
  Variables variables_;  // The first are the outputs.
  Frame frame_;
  bool in_loop_bounds_ = false;
  std::map<std::tuple<ir::Argument::Kind, std::uint32_t, std::uint32_t>, ir::Value> arguments_;
};

}  // namespace bridle::lang
