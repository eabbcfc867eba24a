// The typed tree: what the checker makes and lowering reads. Conversions are explicit in it, constants are
// folded, and each helper appears once for each list of argument types.
#pragma once

#include "base/source.hpp"
#include "ir/kernel.hpp"
#include "lang/builtins.hpp"
#include "lang/type.hpp"

#include <compare>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>
#include <vector>

namespace bridle::lang {
struct Literals;
}

namespace bridle::lang::typed {

/// What an expression gives.
enum class Gives : std::uint8_t {
  value,
  /// A number, or arrays of them, made of literals. It takes the type of what it meets; until then its lanes
  /// are i32 if it is an integer, and else f32. None reaches lowering.
  open,
  nothing,
  never,  ///< It always jumps away.
};

/// What a loop or a function may change.
struct Changes {
  /// Some of a local's columns.
  struct Part {
    std::uint32_t local;
    std::uint32_t first_column;
    std::uint32_t columns;
    auto operator<=>(const Part&) const = default;
  };

  std::set<Part> locals;
  std::set<std::uint32_t> declared;  ///< Outputs, inouts and collectors.
  bool returns = false;
};

/// The scalars of a constant's column. They repeat for as long as it is, so that `[0; 4096]` is one.
using Pattern = std::shared_ptr<const std::vector<ir::Bits>>;

struct Expr;
struct Function;

/// From an aggregate to a part of it.
struct Step {
  enum class Kind : std::uint8_t { field, index, swizzle };
  Kind kind;
  Span from;  ///< Of what it starts from.
  Span span;  ///< Of that and the step.
  std::uint32_t field = 0;
  Expr* index = nullptr;
  std::vector<std::uint8_t> lanes;  ///< Only the last step is a swizzle.
};

struct Expr {
  enum class Kind : std::uint8_t {
    // These name a value that is kept somewhere.
    constant,  // bits if it is a scalar, else columns; or literals, while it is open
    local,     // locals[index]
    param,     // declared[index]
    cell,      // declared[index][operands...]
    path,      // operands[0] and then steps
    target,    // What the assignment around it is about to replace.

    size,        // argument
    apply,       // builtin(operands...)
    convert,     // each lane of operands[0], as if stored as `stored`
    construct,   // a vector or a matrix: of the operands' scalars, those that `picks` names
    array,       // [operands...]
    repeat,      // [operands[0]; the type's length]
    record,      // field picks[k] is operands[k]
    both,        // operands[0] && operands[1]
    either,      // operands[0] || operands[1]
    call,        // callee(operands...)
    host_call,   // host(operands...)
    input,       // All of declared[index], for a host function. It gives nothing.
    branch,      // if operands[0] operands[1], and perhaps else operands[2]
    match,       // operands[0] chooses among the others by `cases`, or else the last
    block,       // { operands... }
    let,         // locals[index] = operands[0]
    assign,      // operands[0] = operands[1]
    add,         // declared[index][all operands but the last].add(the last)
    for_loop,    // for locals[index] in operands[0]..operands[1] limit operands[2]
    while_loop,  // while operands[0] limit operands[1]
    plain_loop,  // loop limit operands[0]
    break_jump,
    continue_jump,
    return_jump,  // and perhaps operands[0]
  };

  /// What only some kinds have.
  struct Parts {
    std::vector<Pattern> columns;
    std::vector<Step> steps;
    std::vector<std::uint32_t> picks;
    std::vector<std::pair<ir::Bits, std::uint32_t>> cases;  ///< A pattern, and its arm from 0.
    Changes changes;                                        ///< By a loop.
    ir::Argument argument{};
    Span name;  ///< Of a cell's or an addition's array, or of a host function.
    std::shared_ptr<const ir::Host> host;
  };

  Kind kind;
  Gives gives = Gives::nothing;
  const Type* type = nullptr;  ///< If it gives a value, and always as that is read.
  DataType stored = DataType::f32;
  bool compound = false;  ///< An assignment that is paid for by its operator.
  bool rare = false;      ///< A condition that the library expects to be false.
  Span span;
  std::vector<Expr*> operands;
  std::uint32_t index = 0;
  ir::Bits bits = 0;
  std::shared_ptr<Literals> literals;
  std::shared_ptr<const Parts> parts;
  const Builtin* builtin = nullptr;
  const Function* callee = nullptr;
  Expr* limit = nullptr;

  bool is_constant() const { return kind == Kind::constant; }
  bool is_open() const { return gives == Gives::open; }
  bool gives_value() const { return gives == Gives::value || is_open(); }
  /// The expression that gives a block its value.
  const Expr& tail() const {
    return kind == Kind::block && !operands.empty() ? operands.back()->tail() : *this;
  }
};

inline std::shared_ptr<const Expr::Parts> with(Expr::Parts parts) {
  return std::make_shared<Expr::Parts>(std::move(parts));
}

struct Local {
  const Type* type = nullptr;  ///< As declared. Null for a `let` whose uses stand for a constant.
  bool reassigned = false;
};

struct Function {
  std::vector<Local> locals;  ///< The first are the parameters.
  std::size_t arity = 0;
  const Type* result = nullptr;
  const Expr* body = nullptr;
  Changes changes;
};

/// What lowering needs of a declaration, beyond ir::Declared.
struct Declared {
  const Type* type;
  ir::Edge edge;
};

}  // namespace bridle::lang::typed
