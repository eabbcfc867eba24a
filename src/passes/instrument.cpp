#include "passes/instrument.hpp"

#include "ir/formula.hpp"
#include "ir/verify.hpp"
#include "passes/rewrite.hpp"

#include <algorithm>

namespace bridle::passes {
namespace {

using ir::Op;
using ir::Term;
using ir::Type;
using ir::Value;
using ir::Values;

// The place of the next record is one more value that every branch and loop passes on.
class Instrumenter {
 public:
  Instrumenter(const ir::Kernel& kernel, std::uint32_t capacity)
      : kernel_(kernel),
        made_{.axes = kernel.axes,
              .index_type = kernel.index_type,
              .inputs = kernel.inputs,
              .local_words = kernel.local_words,
              .sites = kernel.sites,
              .library = kernel.library,
              .arguments = kernel.arguments},
        capacity_(capacity),
        copies_(kernel.entry.values.size()) {}

  ir::Kernel run() {
    for (ir::Site& site : made_.sites) site.own_input.reset();
    // The index is added to the one element's, so that the host cannot work anything out from it.
    element_ = builder_.emit(Op::add, {builder_.emit(Op::element, cell_type_, {}), new_argument()});
    for (const ir::Buffer& output : kernel_.outputs) {
      outputs_.push_back(made_.outputs.size());
      first_cells_.push_back(output.addressed ? new_argument() : Value());
      if (output.addressed) made_.outputs.push_back(output);
    }
    made_.outputs.push_back({.name = "the trace", .type = DataType::u64, .addressed = true});
    next_ = builder_.constant(cell_type_, 0);
    copy(kernel_.entry.prologue);
    copy(kernel_.entry.body);
    made_.entry = builder_.finish();
    ir::verify(made_.entry);
    made_.inlined_size = measure_inlined(made_, ir::weight);
    if (!kernel_.fingerprint.empty()) made_.fingerprint = "traced " + kernel_.fingerprint;
    return std::move(made_);
  }

 private:
  Value new_argument() {
    made_.arguments.push_back({ir::Argument::Kind::size});
    return builder_.emit(Op::argument, cell_type_, {}, made_.arguments.size() - 1);
  }

  Values copies_of(Values values) const {
    for (Value& value : values) value = copies_[value.id];
    return values;
  }

  Values with_next(Values values) const {
    values.push_back(next_);
    return values;
  }

  // Takes the extra value off the end.
  void note_passed(const Values& originals, const Values& copies) {
    for (std::size_t k = 0; k < originals.size(); ++k) copies_[originals[k].id] = copies[k];
    next_ = copies.back();
  }

  void record(Value value) {
    const Term next(builder_, next_);
    const Term has_room = next < next.pattern(capacity_);
    const Value bits =
        is_float(value.type)
            ? builder_.emit(Op::to_bits, unsigned_like(value.type), {value})
            : builder_.convert(value.type == Type::boolean ? Type::u32 : unsigned_like(value.type), value);
    builder_.effect(
        Op::put,
        {next_, has_room.value(), builder_.constant(Type::u32, 0), builder_.convert(Type::u64, bits)},
        made_.outputs.size() - 1);
    next_ = (next + has_room.to(cell_type_)).value();
  }

  ir::Region nested(const ir::Region& region, bool is_turn) {
    const Value before = next_;
    builder_.open();
    if (is_turn) {
      Values params = copy_params(builder_, region);
      params.push_back(builder_.add_param(cell_type_));
      note_passed(region.params, params);
    }
    copy(region);
    ir::Region made = builder_.close(with_next(copies_of(region.yields)));
    next_ = before;
    return made;
  }

  void copy(const ir::Region& region) {
    for (const ir::Instruction& instruction : region.code) {
      Values operands = copies_of(instruction.operands);
      if (instruction.op == Op::exit_if) {
        builder_.effect(Op::exit_if, with_next(std::move(operands)));
      } else if (instruction.op == Op::loop) {
        note_passed(instruction.results,
                    builder_.loop(with_next(operands), nested(instruction.regions[0], true)));
      } else if (instruction.op == Op::branch) {
        ir::Region if_true = nested(instruction.regions[0], false);
        note_passed(instruction.results,
                    builder_.branch(operands[0], std::move(if_true), nested(instruction.regions[1], false)));
      } else {
        const Values results = copy(instruction, std::move(operands));
        for (std::size_t k = 0; k < results.size(); ++k) {
          copies_[instruction.results[k].id] = results[k];
          if (&region != &kernel_.entry.prologue) record(results[k]);
        }
      }
    }
  }

  Values copy(const ir::Instruction& instruction, Values operands) {
    const Op op = instruction.op;
    const std::uint64_t k = instruction.immediate;
    if (op == Op::store || op == Op::reduce || op == Op::scatter || op == Op::emit) return {};
    if (op == Op::element) return {element_};
    if (op == Op::load_own)
      return {builder_.emit(Op::load, instruction.result().type,
                            {element_, builder_.boolean(true), operands[0]}, k)};
    // A NaN's own bits differ between devices, and only a trace could show them.
    if (op == Op::bitcast && is_float(operands[0].type) && is_integer(instruction.result().type)) {
      const Value bits = builder_.emit(Op::to_bits, unsigned_like(operands[0].type), operands);
      return {builder_.convert(instruction.result().type, bits)};
    }
    if (is_pure(op)) return {builder_.emit(op, instruction.result().type, std::move(operands), k)};
    ir::Instruction effect{op, {}, instruction.results, k};
    if (op == Op::fetch || op == Op::put) {
      operands[0] = builder_.emit(Op::sub, {operands[0], first_cells_[k]});
      effect.immediate = outputs_[k];
    }
    Values results = copy_effect(builder_, effect, std::move(operands));
    // A cell that is not valid may be anything.
    if (op == Op::locate)
      results[0] = builder_.select(results[1], results[0], builder_.constant(results[0].type, 0));
    return results;
  }

  const ir::Kernel& kernel_;
  ir::Kernel made_;
  const Type cell_type_ = kernel_.cell_type();
  const std::uint32_t capacity_;
  ir::Builder builder_;
  Values copies_;
  Value element_;
  Value next_;
  std::vector<std::size_t> outputs_;  // These two are by the kernel's outputs.
  Values first_cells_;
};

}  // namespace

ir::Kernel instrument(const ir::Kernel& kernel, std::uint32_t capacity) {
  return Instrumenter(kernel, capacity).run();
}

}  // namespace bridle::passes
