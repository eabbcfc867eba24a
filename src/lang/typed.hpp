// The typed tree: what the checker makes and lowering reads. Conversions are explicit in it, constants are
// folded, and each helper appears once for each list of argument types.
#pragma once

#include "base/source.hpp"
#include "ir/kernel.hpp"
#include "lang/builtins.hpp"
#include "lang/literal.hpp"

#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <vector>

namespace bridle::lang::typed {

/// What an expression gives.
enum class Gives : std::uint8_t {
  value,
  open_integer,  ///< An integer made of literals, which takes the type of what it meets. None reaches
                 ///< lowering.
  nothing,
  never,  ///< It always jumps away.
};

/// What a loop or a function may change.
struct Changes {
  std::set<std::uint32_t> locals;
  std::set<std::uint32_t> outputs;
  bool returns = false;
};

struct Function;

struct Expr {
  enum class Kind : std::uint8_t {
    constant,       // bits; or literal, while its type is open
    local,          // index
    argument,       // argument
    read,           // inputs[index][operands...]
    output,         // outputs[index][operands...]
    apply,          // builtin(operands...)
    both,           // operands[0] && operands[1]
    either,         // operands[0] || operands[1]
    call,           // callee(operands...)
    branch,         // if operands[0] operands[1], and perhaps else operands[2]
    block,          // { operands... }
    let,            // locals[index] = operands[0]
    assign_local,   // locals[index] = operands[0]
    assign_output,  // outputs[index][all operands but the last] = the last
    for_loop,       // for locals[index] in operands[0]..operands[1] limit operands[2]
    while_loop,     // while operands[0] limit operands[1]
    plain_loop,     // loop limit operands[0]
    break_jump,
    continue_jump,
    return_jump,  // and perhaps operands[0]
  };

  Kind kind;
  Gives gives = Gives::nothing;
  ir::Type type = ir::Type::i32;  ///< If it gives a value.
  bool compound = false;          ///< An assignment that is paid for by its operator.
  bool rare = false;              ///< A condition that the library expects to be false.
  Span span;
  std::vector<Expr*> operands;
  std::uint32_t index = 0;
  ir::Bits bits = 0;
  ir::Argument argument{};
  std::shared_ptr<const Literal> literal;
  const Builtin* builtin = nullptr;
  const Function* callee = nullptr;
  Expr* limit = nullptr;
  std::shared_ptr<const Changes> changes;  ///< By a loop.
};

struct Function {
  std::vector<bool> reassigned;  ///< For each local. The first are the parameters.
  std::vector<ir::Type> parameters;
  std::optional<ir::Type> result;
  const Expr* body = nullptr;
  Changes changes;
};

}  // namespace bridle::lang::typed
