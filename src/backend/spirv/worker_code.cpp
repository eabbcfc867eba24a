#include "backend/spirv/worker_code.hpp"

#include "backend/spirv/worker_registers.hpp"
#include "base/failure.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace bridle::spirv::worker {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Type;
using Operands = std::vector<Operand>;

// The rest of its memory is for the job's arrays.
constexpr std::size_t most_code_words = std::size_t{memory_words} / 4 * 3;

struct Cells {
  Constant::Kind kind;
  std::uint32_t index;
  std::uint64_t cell_bytes;
  std::uint32_t stride;
};

class Translator {
 public:
  Translator(const ir::Kernel& kernel, const ir::Function& native)
      : kernel_(kernel), native_(native), operands_(native.values.size()) {}

  std::optional<Bytecode> run() {
    for (const Instruction& instruction : native_.body.code) {
      const bool is_fixed =
          instruction.op == Op::count && native_.constant(instruction.operands[0]) == ir::Bits{1};
      is_fixed ? static_cast<void>(made_.fixed_work += instruction.immediate) : translate(instruction);
    }
    add({Code::end});
    const std::size_t start = header_words + 2 * made_.constants.size();
    if (start + drafts_.size() * instruction_words > most_code_words || !share_registers(drafts_, registers_))
      return std::nullopt;
    for (const auto& [code, operands, n] : drafts_) {
      const auto field = [&](std::size_t k) {
        return operands[k].is_constant ? registers + header_words + 2 * operands[k].number
                                       : operands[k].number;
      };
      made_.code.insert(
          made_.code.end(),
          {static_cast<std::uint32_t>(code) | field(0) << 8 | field(1) << 16, field(2) | field(3) << 16,
           code == Code::jump_if ? static_cast<std::uint32_t>(start + std::size_t{n} * instruction_words)
                                 : n});
    }
    return std::move(made_);
  }

 private:
  Operand constant(const Constant& wanted) {
    const auto [entry, is_new] = numbers_.try_emplace(wanted, made_.constants.size());
    if (is_new) made_.constants.push_back(wanted);
    return {entry->second, true};
  }
  Operand literal(std::uint64_t bits) { return constant({.added = bits}); }
  Operand fresh() { return {registers_++}; }

  Operand of(ir::Value value) {
    if (const std::optional<ir::Bits> bits = native_.constant(value)) return literal(*bits);
    return native_.is_static(value) ? constant({Constant::Kind::value, value.id}) : operands_[value.id];
  }

  Operands of(std::span<const ir::Value> values) {
    Operands all;
    for (const ir::Value value : values) all.push_back(of(value));
    return all;
  }

  Operands define(const ir::Values& values) {
    for (const ir::Value value : values) operands_[value.id] = fresh();
    return of(values);
  }

  std::uint32_t add(const Draft& draft) {
    drafts_.push_back(draft);
    return static_cast<std::uint32_t>(drafts_.size() - 1);
  }

  Operand compute(const Arithmetic& wanted, const Operands& given) {
    const auto codes = arithmetic_codes();
    const auto found = std::ranges::find(codes, wanted);
    ensure(found != codes.end(), "the resident worker was given an op that is not native");
    made_.uses_f64 = made_.uses_f64 || wanted.operand == Type::f64 || wanted.result == Type::f64;
    Draft draft{static_cast<Code>(static_cast<int>(Code::arithmetic) + (found - codes.begin())), {fresh()}};
    std::ranges::copy(given, draft.operands.begin() + 1);
    return drafts_[add(draft)].operands[0];
  }

  Operand move(Operand to, Operand from) {
    if (to != from) add({Code::select, {to, {}, from, from}});
    return to;
  }

  // All at once, though one of the targets may be a source.
  void move(const Operands& to, Operands from) {
    for (std::size_t k = 0; k < from.size(); ++k) {
      if (std::count(to.begin(), to.begin() + static_cast<std::ptrdiff_t>(k), from[k]) != 0)
        from[k] = move(fresh(), from[k]);
    }
    for (std::size_t k = 0; k < from.size(); ++k) move(to[k], from[k]);
  }

  std::uint32_t jump_unless(Operand condition) { return add({Code::jump_if, {{{}, condition, literal(1)}}}); }
  std::uint32_t jump_if(Operand condition) { return add({Code::jump_if, {{{}, condition, literal(0)}}}); }
  std::uint32_t jump() { return jump_if(literal(1)); }
  void land(std::uint32_t jump) { drafts_[jump].n = static_cast<std::uint32_t>(drafts_.size()); }

  void translate(const ir::Region& region) {
    for (const Instruction& instruction : region.code) translate(instruction);
  }

  void branch(const Instruction& instruction) {
    const Operands results = define(instruction.results);
    const std::uint32_t to_second = jump_unless(of(instruction.operands[0]));
    translate(instruction.regions[0]);
    move(results, of(instruction.regions[0].yields));
    const std::uint32_t to_end = jump();
    land(to_second);
    translate(instruction.regions[1]);
    move(results, of(instruction.regions[1].yields));
    land(to_end);
  }

  void loop(const Instruction& instruction) {
    made_.has_loops = true;
    const ir::Region& turn = instruction.regions[0];
    const Operands params = define(turn.params);
    const Operands results = define(instruction.results);
    move(params, of(instruction.operands));
    const auto top = static_cast<std::uint32_t>(drafts_.size());
    std::vector<std::pair<std::uint32_t, Operands>> exits;
    for (const Instruction& inner : turn.code) {
      if (inner.op != Op::exit_if) {
        translate(inner);
      } else {
        exits.emplace_back(jump_if(of(inner.operands[0])), of(std::span(inner.operands).subspan(1)));
      }
    }
    move(params, of(turn.yields));
    drafts_[jump()].n = top;
    // Out of the loop's way. A value that an exit takes along stays live up to here.
    std::vector<std::uint32_t> to_end;
    for (const auto& [exit, values] : exits) {
      land(exit);
      move(results, values);
      if (exit != exits.back().first) to_end.push_back(jump());
    }
    for (const std::uint32_t each : to_end) land(each);
  }

  static Cells cells_of(Constant::Kind kind, std::uint64_t index, const ir::Buffer& buffer) {
    return {kind, static_cast<std::uint32_t>(index), buffer.cell_bytes(), buffer.stride()};
  }

  Operand address(const Cells& cells, std::uint64_t component) {
    return constant({cells.kind, cells.index, component * cells.stride});
  }

  Operand address(const Cells& cells, ir::Value component) {
    if (const std::optional<ir::Bits> known = native_.constant(component)) return address(cells, *known);
    const Operand offset = compute({Op::mul, Type::u64, Type::u64}, {of(component), literal(cells.stride)});
    return compute({Op::add, Type::u64, Type::u64}, {offset, address(cells, 0)});
  }

  static std::uint32_t access(std::uint64_t cell_bytes, std::uint32_t bytes) {
    return static_cast<std::uint32_t>(cell_bytes * 16 + bytes);
  }

  void load(const Instruction& instruction, Operand cell, Operand valid, Operand start, std::uint32_t n) {
    add({Code::load, {define(instruction.results)[0], cell, valid, start}, n});
  }

  void store(Operand value, Operand cell, Operand valid, Operand start, std::uint32_t n) {
    add({Code::store, {value.is_constant ? move(fresh(), value) : value, cell, valid, start}, n});
  }

  void store_own(const Cells& cells, const ir::Values& values) {
    for (std::size_t k = 0; k < values.size(); ++k)
      store(of(values[k]), {element_register}, literal(1), address(cells, k),
            access(cells.cell_bytes, cells.stride));
  }

  void log(std::uint64_t kind, const Operands& values) {
    const auto words = static_cast<std::uint32_t>(record_header_words + 2 * values.size());
    made_.longest_record = std::max(made_.longest_record, words);
    const Operand record = fresh();
    add({Code::reserve, {record}, words});
    store(literal(kind), literal(0), literal(1), record, access(0, 4));
    store({element_register}, literal(1), literal(1), record, access(4, 4));
    for (std::size_t k = 0; k < values.size(); ++k)
      store(values[k], literal(k + 1), literal(1), record, access(8, 8));
  }

  // For the ops that name an input or an output.
  void use_array(const Instruction& instruction) {
    const Op op = instruction.op;
    const ir::Values& given = instruction.operands;
    const std::uint64_t k = instruction.immediate;
    const Cells cells = op == Op::load || op == Op::load_own
                            ? cells_of(Constant::Kind::input, k, kernel_.inputs[k])
                            : cells_of(Constant::Kind::output, k, kernel_.outputs[k]);
    const std::uint32_t n = access(cells.cell_bytes, cells.stride);
    if (op == Op::store) return store_own(cells, given);
    if (op == Op::load_own)
      return load(instruction, {element_register}, literal(1), address(cells, given[0]), n);
    if (op == Op::put) return store(of(given[3]), of(given[0]), of(given[1]), address(cells, given[2]), n);
    load(instruction, of(given[0]), of(given[1]), address(cells, given[2]), n);
  }

  void collect(const Instruction& instruction) {
    const ir::Values& given = instruction.operands;
    const auto k = static_cast<std::uint32_t>(instruction.immediate);
    if (instruction.op == Op::emit) return log(k, of(given));
    if (instruction.op == Op::reduce) {
      const ir::Collector& reduction = kernel_.reductions[k];
      return store_own({Constant::Kind::leaves, k, cell_bytes(reduction), width(reduction.type) / 8}, given);
    }
    const std::uint32_t skip = jump_unless(of(given[1]));
    log(scatter_record + k, {of(given[0]), of(given[2]), of(given[3])});
    land(skip);
  }

  void translate(const Instruction& instruction) {
    const Op op = instruction.op;
    const ir::Values& given = instruction.operands;
    const auto n = static_cast<std::uint32_t>(instruction.immediate);
    const auto give = [&](Operand result) { operands_[instruction.result().id] = result; };
    if (op == Op::branch) return branch(instruction);
    if (op == Op::loop) return loop(instruction);
    if (op == Op::element) return give({element_register});
    if (op == Op::opaque || op == Op::bitcast) return give(of(given[0]));
    if (op == Op::load || op == Op::load_own || op == Op::store || op == Op::fetch || op == Op::put)
      return use_array(instruction);
    if (op == Op::reduce || op == Op::scatter || op == Op::emit) return collect(instruction);
    if (op == Op::get_local)
      return load(instruction, of(given[0]), of(given[1]), {locals_register}, access(4, 4));
    if (op == Op::set_local)
      return store(of(given[2]), of(given[0]), of(given[1]), {locals_register}, access(4, 4));
    if (op == Op::count) {
      add({Code::count, {{{}, of(given[0])}}, n});
    } else if (op == Op::fault) {
      add({Code::fault, {{{}, of(given[0]), of(given[1])}}, n});
    } else if (op == Op::select) {
      add({Code::select, {define(instruction.results)[0], of(given[0]), of(given[1]), of(given[2])}});
    } else {
      const Type from = given[0].type;
      const Type to = instruction.result().type;
      const bool keeps_bits =
          op == Op::convert &&
          (from == to || (is_integer(from) && is_integer(to) && width(from) == width(to)));
      give(keeps_bits ? of(given[0]) : compute({op, from, to}, of(given)));
    }
  }

  const ir::Kernel& kernel_;
  const ir::Function& native_;
  Operands operands_;  // By value.
  std::uint32_t registers_ = locals_register + 1;
  std::map<Constant, std::uint32_t> numbers_;
  std::vector<Draft> drafts_;
  Bytecode made_;
};

}  // namespace

std::optional<Bytecode> translate(const ir::Kernel& kernel, const ir::Function& native) {
  return Translator(kernel, native).run();
}

}  // namespace bridle::spirv::worker
