// The op table. Each op is defined here once; arithmetic.cpp gives the meaning of the arithmetic ones.
//
// The front end makes *checked* IR, in which every op follows the language's number rules. passes::prepare
// turns it into *native* IR, in which each op is one that hardware has. "Native:" says what a backend may
// then assume.
#pragma once

#include "ir/type.hpp"

#include <cstdint>
#include <string_view>

namespace bridle::ir {

/// The types that an op's first operand may have.
enum class Takes : std::uint8_t { any, number, integer, real, bits };

constexpr bool is_taken(Takes takes, Type type) {
  switch (takes) {
    case Takes::any: return true;
    case Takes::number: return type != Type::boolean;
    case Takes::integer: return is_integer(type);
    case Takes::real: return is_float(type);
    case Takes::bits: return !is_float(type);
  }
  return false;
}

enum class Kind : std::uint8_t {
  arithmetic,  ///< A function of operands of one type, which is also the result's.
  comparison,  ///< A function of operands of one type that gives a bool.
  mixed,       ///< A function of its operands, with a rule of its own for types.
  value,       ///< Has no effect, but only a backend or an evaluator can give its result.
  effect,
  control,
};

// clang-format off
//  name            operands (-1: varies)  takes    kind     price in ops, where the source has it
#define BRIDLE_OPS(X)                                                                                           \
  X(add,            2, number,  arithmetic, 1)                                                                  \
  X(sub,            2, number,  arithmetic, 1)                                                                  \
  X(mul,            2, number,  arithmetic, 1)                                                                  \
  X(div,            2, number,  arithmetic, 4) /* Native: floats, or unsigned by a divisor that is not 0. */    \
  X(rem,            2, integer, arithmetic, 4) /* Not in native IR. */                                          \
  X(neg,            1, number,  arithmetic, 1)                                                                  \
  X(abs,            1, number,  arithmetic, 1) /* Native: floats and signed integers. */                        \
  X(min,            2, number,  arithmetic, 1) /* Native: integers. */                                          \
  X(max,            2, number,  arithmetic, 1) /* Native: integers. */                                          \
  X(bit_and,        2, bits,    arithmetic, 1)                                                                  \
  X(bit_or,         2, bits,    arithmetic, 1)                                                                  \
  X(bit_xor,        2, bits,    arithmetic, 1)                                                                  \
  X(bit_not,        1, bits,    arithmetic, 1)                                                                  \
  X(shl,            2, integer, arithmetic, 1) /* Native: the count is below the width. */                      \
  X(shr,            2, integer, arithmetic, 1) /* Likewise. Arithmetic on a signed type. */                     \
  X(mul_hi,         2, integer, arithmetic, 2)                                                                  \
  X(popcount,       1, integer, arithmetic, 2)                                                                  \
  X(leading_zeros,  1, integer, arithmetic, 2) /* Of 0: the width. */                                           \
  X(trailing_zeros, 1, integer, arithmetic, 2) /* Likewise. */                                                  \
  X(sqrt,           1, real,    arithmetic, 4)                                                                  \
  X(fma,            3, real,    arithmetic, 1)                                                                  \
  X(floor,          1, real,    arithmetic, 1)                                                                  \
  X(ceil,           1, real,    arithmetic, 1)                                                                  \
  X(trunc,          1, real,    arithmetic, 1)                                                                  \
  X(round,          1, real,    arithmetic, 1) /* Ties to even. */                                              \
  X(eq,             2, any,     comparison, 1)                                                                  \
  X(ne,             2, any,     comparison, 1) /* The only comparison that a NaN passes. */                     \
  X(lt,             2, number,  comparison, 1)                                                                  \
  X(le,             2, number,  comparison, 1)                                                                  \
  X(select,         3, any,     mixed,      1) /* (condition, if true, if false) */                             \
  X(convert,        1, any,     mixed,      1) /* Native: no bools; a float fits the integer it becomes. */     \
  X(bitcast,        1, number,  mixed,      0) /* Keeps every bit. */                                           \
  X(to_bits,        1, real,    mixed,      1) /* Gives the canonical NaN. Not in native IR. */                 \
  X(from_bits,      1, integer, mixed,      1) /* Flushes an f32 subnormal. Not in native IR. */                \
  X(to_half,        1, real,    mixed,      0) /* An f32, rounded, as an f16's bits in a u32. Not native. */    \
  X(from_half,      1, integer, mixed,      0) /* Back to an f32. Not in native IR. */                          \
  X(constant,       0, any,     value,      0) /* The immediate. Only in a prologue. */                         \
  X(argument,       0, any,     value,      0) /* Kernel::arguments[immediate]. Only in a prologue. */          \
  X(element,        0, any,     value,      0) /* Its flat index in the whole job, as a Kernel::cell_type. */   \
  X(call,          -1, any,     value,      0) /* Kernel::library[immediate]. Not in native IR. */              \
  /* Its operand, which the device's compiler must not be able to see: it would fold by other rules. */         \
  X(opaque,         1, number,  value,      0)                                                                  \
  /* Memory holds bits: a u64 for a value of eight bytes, and else a u32, of which the low bytes are kept */    \
  /* and the others read as zeros. A place in a Buffer is a cell, and a u32 component below its width. */       \
  /* Where `valid` is false, the place may be anything, no memory is touched, and a read gives 0. */            \
  /* (constant component): input [immediate] at the element's own cell, which is inside it. */                  \
  X(load_own,       1, integer, value,      0)                                                                  \
  /* (cell, valid, component): input [immediate] anywhere. */                                                   \
  X(load,           3, integer, value,      0)                                                                  \
  /* (index, length) for each axis, gives (cell, valid): the bounds checks and edge mode of the sites from */   \
  /* [immediate] on. The cell is unsigned and as wide as the lengths. Not in native IR. */                      \
  X(locate,        -1, integer, effect,     0)                                                                  \
  /* (bits of each component): gives the element's own cell of output [immediate] its value. Once, never */     \
  /* inside a branch or loop, and after every load. */                                                          \
  X(store,         -1, integer, effect,     0)                                                                  \
  /* (cell, valid, component) and (cell, valid, component, bits): for an addressed output [immediate]. */       \
  X(fetch,          3, integer, effect,     0)                                                                  \
  X(put,            4, integer, effect,     0)                                                                  \
  /* (u32 index, valid) and (u32 index, valid, u32): the element's Kernel::local_words, which it sets */        \
  /* before it gets them. */                                                                                    \
  X(get_local,      2, integer, effect,     0)                                                                  \
  X(set_local,      3, integer, effect,     0)                                                                  \
  /* (each word of the element's leaf): for Kernel::reductions[immediate]. It stands where a store may. */      \
  X(reduce,        -1, number,  effect,     0)                                                                  \
  /* (cell, valid, component, value): combines the value into that word of Kernel::tables[immediate]. */        \
  X(scatter,        4, integer, effect,     0)                                                                  \
  /* (bits of each component of each column): appends one value to Kernel::emitters[immediate]. */              \
  X(emit,          -1, integer, effect,     0)                                                                  \
  /* (bits of each value) gives (bits of each value, u32 1 if it failed): Kernel::host_calls[immediate]. */     \
  /* It counts its own cost. */                                                                                 \
  X(host,          -1, integer, effect,     0)                                                                  \
  /* (condition): adds the immediate to the work, if the condition holds. */                                    \
  X(count,          1, bits,    effect,     0)                                                                  \
  /* (condition, integer detail): if it holds, the element faults at site [immediate] and goes on. */           \
  X(fault,          2, bits,    effect,     0)                                                                  \
  /* (static i64): a turn starts here, at most so often each time the loop is entered. It does nothing, */      \
  /* and is for the worst case. The immediate is the loop's site. Not in native IR. */                          \
  X(turn,           1, integer, effect,     0)                                                                  \
  /* (condition): runs its first region or its second, and gives what that yields. Immediate 1: the first */    \
  /* is rarely taken. */                                                                                        \
  X(branch,         1, bits,    control,    1)                                                                  \
  /* (first values of its region's params): repeats the region, whose yields are the next turn's params. */     \
  X(loop,          -1, any,     control,    1)                                                                  \
  /* (condition, the loop's results...): the only jump. It stands directly in the loop's region. */             \
  X(exit_if,       -1, bits,    control,    0)
// clang-format on

enum class Op : std::uint8_t {
#define BRIDLE_OP_NAME(name, operands, takes, kind, price) name,
  BRIDLE_OPS(BRIDLE_OP_NAME)
#undef BRIDLE_OP_NAME
};

/// In native IR for a shader, the immediate of an f32 `div` or `sqrt` that may be some ULP off, and of an
/// `eq` between such values, whose operands need not be hidden from the driver.
inline constexpr std::uint64_t estimated = 1;
/// Likewise, of an `element`: with two axes, it may give one of the element's indices instead.
enum class Coordinate : std::uint8_t { flat, row, column };

struct OpInfo {
  std::string_view name;
  int operands;
  Takes takes;
  Kind kind;
  unsigned price;
};

inline constexpr OpInfo op_table[] = {
#define BRIDLE_OP_ROW(name, operands, takes, kind, price) {#name, operands, Takes::takes, Kind::kind, price},
    BRIDLE_OPS(BRIDLE_OP_ROW)
#undef BRIDLE_OP_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<int>(op)]; }

/// Whether the op's result follows from its operands alone, by ir::compute.
constexpr bool is_computed(Op op) { return info(op).kind <= Kind::mixed; }

/// Whether the op may be dropped if its result is unused, merged with its twin, or run where it is not
/// needed.
constexpr bool is_pure(Op op) { return info(op).kind <= Kind::value; }

}  // namespace bridle::ir
