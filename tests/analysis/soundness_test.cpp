// The reach must hold all that the interpreter really reads, and a set all that the number rules really give.
#include "analysis/helpers.hpp"
#include "analysis/reach_numbers.hpp"
#include "backend/interp/interpreter.hpp"
#include "ir/arithmetic.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace bridle::analysis {
namespace {

using ir::Op;
using ir::Type;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t below(std::uint64_t end) { return engine_() % end; }
  /// Of any size, and often near a power of two or its negative.
  std::uint64_t bits() {
    const std::uint64_t size = below(2) == 0 ? engine_() >> below(64) : (1ULL << below(64)) + below(5) - 2;
    return below(3) == 0 ? -size : size;
  }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 engine_;
};

Piece some_piece(Dice& dice, Type type) {
  const Piece range = range_of(type);
  const ir::Bits bits = is_float(type) && dice.below(2) == 0
                            ? compute(Op::convert, Type::i32, type, dice.bits() & all_ones(Type::i32))
                            : dice.bits() & all_ones(type);
  const Whole low = dice.below(12) == 0 ? range.low : number_of(type, bits);
  return Piece{low, low + (dice.below(3) == 0 ? 0 : dice.bits() >> dice.below(64))}.within(range);
}

ir::Bits some_member(Dice& dice, Type type, Piece piece) {
  const Whole inward = dice.below(3) == 0 ? 0 : dice.bits() % piece.count();
  return bits_of(type, dice.below(2) == 0 ? piece.low + inward : piece.high - inward);
}

constexpr Type all_types[] = {Type::boolean, Type::i32, Type::u32, Type::i64,
                              Type::u64,     Type::f32, Type::f64};

void check_op(Dice& dice, Op op, Type operand, Type result) {
  for (int round = 0; round < 1000; ++round) {
    const Piece a = some_piece(dice, operand);
    const Piece b = some_piece(dice, operand);
    const Numbers possible = possible_results(op, operand, result, Numbers(a), Numbers(b));
    for (int draw = 0; draw < 8; ++draw) {
      const ir::Bits x = some_member(dice, operand, a);
      const ir::Bits y = some_member(dice, operand, b);
      ASSERT_TRUE(possible.holds(number_of(result, compute(op, operand, result, x, y))))
          << info(op).name << " of " << name(operand) << " to " << name(result) << ": " << x << ", " << y;
    }
  }
}

TEST(ReachNumbers, HoldWhatEachOpGives) {
  const FloatMode mode;
  Dice dice(1);
  for (const Type type : all_types) {
    for (const Type result : all_types) check_op(dice, Op::convert, type, result);
    for (auto op = Op::add; op < Op::select; op = static_cast<Op>(static_cast<int>(op) + 1)) {
      if (is_taken(info(op).takes, type))
        check_op(dice, op, type, info(op).kind == ir::Kind::comparison ? Type::boolean : type);
    }
  }
}

// Kernels that read `a` at all kinds of indices. In a form, N stands for a number, V for a variable, C for a
// condition, R for a read, and S for a statement.
class Writer {
 public:
  Writer(Dice& dice, std::size_t axes, std::size_t rank) : dice_(dice), axes_(axes), rank_(rank) {}

  std::string kernel(bool is_wide) {
    type_ = dice_.pick({"i32", "i32", "i32", "u32", "i64", "u64"});
    std::string indices;
    for (std::size_t axis = 0; axis < axes_; ++axis)
      indices += fmt::format("i{}{}, ", axis, is_wide ? ": i64" : "");
    return fmt::format(
        "let a = input(i32{}); let d = input(i32); let b = input(i8)\n"
        "let w = param(i32, {}); let o = output(i32)\nfn element({}) {{\n{}\n}}",
        dice_.pick({"", ", edge: zero", ", edge: clamp", ", edge: wrap", ", edge: wrap"}), dice_.below(7),
        indices, written("let s = 0; let j = T(I); let k = T(I); let m = T(w)\nS\nS", 4));
  }

 private:
  std::string written(const std::string& form, int depth) {
    std::string text;
    for (const char letter : form)
      text +=
          letter >= 'A' && letter <= 'Z' ? written(choice(letter, depth), depth - 1) : std::string(1, letter);
    return text;
  }

  std::string choice(char letter, int depth) {
    switch (letter) {
      case 'T': return type_;
      case 'I': return fmt::format("i{}", dice_.below(axes_));
      case 'K': return std::to_string(dice_.below(9));
      case 'O': return dice_.pick({"+", "+", "-", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"});
      case 'V': return dice_.pick({"j", "k", "m"});
      case 'C': return "N " + dice_.pick({"<", "<=", ">", ">=", "==", "!="}) + dice_.pick({" N", " V"});
      case 'R': return rank_ == 1 ? "a[N]" : rank_ == 2 ? "a[N, N]" : "a[N, N, N]";
      case 'S': return depth <= 1 ? dice_.pick({"s += R", "s += R", "j += T(K)", "j -= T(w)"}) : statement();
      default: return depth <= 0 || dice_.below(3) == 0 ? leaf() : number();
    }
  }

  std::string leaf() {
    if (dice_.below(4) != 0) return dice_.pick({"V", "V", "V", "T(I)", "T(K)"});
    return dice_.pick({"T(len(a))", "T(i32(w - K))", "T(d[I % 64])", "T(b[I % 64])", "T(i64(w) + 2147483643)",
                       "T(i64(w) + 9223372036854775803)"});
  }

  std::string number() {
    if (dice_.below(2) == 0) return dice_.pick({"(N O N)", "(V O T(K))"});
    return dice_.pick({"min(N, N)", "max(N, N)", "clamp(N, N, N)", "mod(N, N)", "abs(N)", "(~N)", "T(i32(N))",
                       "T(u32(N))", "select(C, N, N)", "(if C { N } else { N })", "T(f32(N) * 0.75 - f32(N))",
                       "T(floor(f64(N) / f64(N)))"});
  }

  std::string statement() {
    return dice_.pick({"s += R", "j = N", "if C { S } else { S }", "if V < V { S; S }", "if C && C { S }",
                       "if C { return }", "for k in N..N limit K { S; S }",
                       "for k in j - T(K)..j + T(w) { S; s += R }",
                       "for k in T(0)..T(w) { if C { continue }; S; if C { break }; S }",
                       "while V < N limit K { s += R; j += T(1) }; s += R",
                       "loop limit K { S; if V >= N { break }; j += T(K); S }; s += a[j]",
                       "while a[j] + K != d[I % 64] limit K { if C { j += T(1) } else { j -= T(K) } }"});
  }

  Dice& dice_;
  std::size_t axes_;
  std::size_t rank_;
  std::string type_;
};

// Drops the stores, and has each load of the first input set its cell of the first output.
void mark_reads(ir::Region& region, ir::Value zero) {
  std::vector<ir::Instruction> code;
  for (ir::Instruction& each : region.code) {
    for (ir::Region& inner : each.regions) mark_reads(inner, zero);
    if (each.op == Op::load && each.immediate == 0)
      code.push_back({Op::put, {each.operands[0], each.operands[1], zero, zero}});
    if (each.op != Op::store) code.push_back(std::move(each));
  }
  region.code = std::move(code);
}

Lengths cells_really_read(const Bound& bound, Interval elements, Dice& dice) {
  ir::Kernel kernel = bound.kernel;
  const ir::Value zero{static_cast<std::uint32_t>(kernel.entry.values.size()), Type::u32};
  kernel.entry.values.push_back({.is_static = true, .constant = 0});
  kernel.entry.prologue.code.push_back({Op::constant, {}, {zero}});
  mark_reads(kernel.entry.body, zero);
  kernel.outputs[0] = {.type = DataType::u8, .addressed = true, .preloaded = true};

  std::vector<std::uint32_t> data(std::max<std::uint64_t>(bound.cells[0], 64));
  std::generate_n(data.begin(), 64, [&] { return dice.below(2) == 0 ? dice.below(9) : dice.bits(); });
  std::vector<std::byte> unread(bound.cells[0], std::byte{1});
  backend::Job job{.elements = elements.end,
                   .element_worst_case = 1 << 20,
                   .arguments = bound.arguments,
                   .outputs = {unread}};
  for (std::size_t k = 0; k < kernel.inputs.size(); ++k)
    job.inputs.push_back(
        std::as_bytes(std::span(data)).first(bound.cells[k] * kernel.inputs[k].cell_bytes()));
  const auto program = interp::interpret(kernel, kernel.entry);
  const auto launch = program->launch(job);
  for (std::uint64_t element = elements.first; element < elements.end; ++element)
    launch->run({element, 1}, {});

  Lengths cells;
  for (std::uint64_t cell = 0; cell < unread.size(); ++cell) {
    if (unread[cell] == std::byte{0}) cells.push_back(cell);
  }
  return cells;
}

TEST(Reach, HoldsAllThatTheInterpreterReads) {
  const FloatMode mode;
  const Lengths shapes[] = {{997}, {40}, {31, 29}, {5, 2500}, {7, 9, 11}, {3, 60, 40}};
  int telling = 0;
  constexpr int kernels = 1500;
  for (int seed = 0; seed < kernels; ++seed) {
    Dice dice(seed);
    const bool is_wide = dice.below(3) == 0;
    const Lengths& shape = shapes[dice.below(std::size(shapes))];
    const std::uint64_t most = is_wide ? INT64_MAX : INT32_MAX;
    Lengths domain = dice.below(2) == 0 ? shape : shapes[dice.below(std::size(shapes))];
    const std::uint64_t row =
        std::accumulate(domain.begin() + 1, domain.end(), std::uint64_t{1}, std::multiplies());
    domain[0] = most / row;
    const std::string source = Writer(dice, domain.size(), shape.size()).kernel(is_wide);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, source));
    const Bound bound(source, domain, {{"a", shape}, {"d", {64}}, {"b", {64}}});
    const Reach reach(bound.kernel, bound.arguments, bound.cells);

    for (const std::uint64_t wanted : {dice.below(8), dice.below(bound.cells[0]), dice.bits(), most}) {
      const std::uint64_t count = 1 + dice.below(dice.below(2) == 0 ? 3 : 30);
      const std::uint64_t first = std::min(wanted, domain[0] * row - count);
      const Intervals found = reach.of({first, first + count})[0];
      std::uint64_t held = 0;
      for (std::size_t k = 0; k < found.size(); ++k) {
        ASSERT_TRUE(found[k].first < found[k].end && found[k].end <= bound.cells[0]);
        ASSERT_TRUE(k == 0 || found[k - 1].end < found[k].first);
        held += found[k].end - found[k].first;
      }
      const Lengths read = cells_really_read(bound, {first, first + count}, dice);
      for (const std::uint64_t cell : read) {
        ASSERT_TRUE(
            std::ranges::any_of(found, [&](Interval some) { return some.first <= cell && cell < some.end; }))
            << "cell " << cell << ", by " << count << " elements from " << first;
      }
      telling += !read.empty() && 2 * held < bound.cells[0] ? 1 : 0;
    }
  }
  // Trials that read nothing, or are given most of the input, would pass whatever the reach did.
  EXPECT_GT(telling, kernels);
}

}  // namespace
}  // namespace bridle::analysis
