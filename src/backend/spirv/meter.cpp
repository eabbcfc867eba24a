#include "backend/spirv/meter.hpp"

#include "backend/spirv/arithmetic.hpp"
#include "backend/spirv/interface.hpp"

#include <cstddef>

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Type;

// The work that a long element hands in at a time: seldom enough that a whole GPU's atomics fit on one
// address. Where loops are capped it is small, so that a budget is seen to be passed before the cap is.
constexpr std::uint32_t instalment = 1 << 18;
constexpr std::uint32_t capped_instalment = 1 << 10;

// More than one, in case the driver peels a turn off the loop.
constexpr std::uint32_t canary_turns = 3;

constexpr std::uint64_t largest_subgroup = 128;
static_assert(largest_subgroup * backend::Variant::short_element_ops <= ir::all_ones(Type::u32));

}  // namespace

Meter::Meter(Module& module, const Parameters& parameters, const Options& options, bool long_elements,
             std::uint32_t lanes)
    : module_(module),
      parameters_(parameters),
      capped_loops_(options.capped_loops),
      long_elements_(long_elements),
      lanes_(lanes),
      instalment_(capped_loops_ ? capped_instalment : instalment),
      work_(module.variable(Type::u32)),
      due_(module.variable(Type::u32)),
      fault_(module.variable(Type::u32)),
      detail_(module.variable(Type::u32)) {
  if (long_elements_) module_.set(due_, module_.u32(instalment_));
}

void Meter::count(Id ops) {
  counts_ = true;
  module_.set(work_, module_.emit(OpIAdd, Type::u32, {module_.get(work_), ops}));
}

void Meter::count_fixed(std::uint64_t ops) {
  if (ops != 0) count(module_.u32(word(ops)));
}

void Meter::fault(Id condition, std::uint32_t lane, std::uint32_t site, Id detail) {
  faults_ = true;
  const Id earlier = module_.get(fault_);
  const Id is_first =
      module_.emit(OpLogicalAnd, Type::boolean,
                   {condition, module_.emit(OpIEqual, Type::boolean, {earlier, module_.u32(0)})});
  module_.set(fault_,
              module_.emit(OpSelect, Type::u32, {is_first, module_.u32(1 + site * lanes_ + lane), earlier}));
  module_.set(detail_, module_.emit(OpSelect, Type::u32, {is_first, detail, module_.get(detail_)}));
}

void Meter::loop(bool counts, const Module::Block& turn) {
  loops_ = true;
  if (!counts || !long_elements_) return module_.loop(turn);

  // Past the cap, a device still runs the first turn of each loop, on wrong values. Only a later turn shows
  // that the work so far is true. The first value is hidden so that the driver cannot rotate the test away.
  const Variable trusted = module_.variable(Type::boolean);
  const Id always = module_.constant(Type::boolean, 1);
  module_.set(trusted,
              capped_loops_ ? parameters_.opaque(Type::boolean, module_.constant(Type::boolean, 0)) : always);
  module_.loop([&] {
    const Id is_due =
        module_.emit(OpUGreaterThanEqual, Type::boolean, {module_.get(work_), module_.get(due_)});
    module_.branch(
        module_.emit(OpLogicalAnd, Type::boolean, {is_due, module_.get(trusted)}), [&] { hand_in_early(); },
        {}, true);
    module_.set(trusted, always);
    turn();
  });
}

void Meter::hand_in_early() {
  const Id work = module_.emit(OpUConvert, Type::u64, {module_.get(work_)});
  const Id before = atomic(OpAtomicIAdd, parameters_.in_ledger(offsetof(Ledger, early_work)), work);
  const Id is_past = module_.emit(OpUGreaterThan, Type::boolean,
                                  {module_.emit(OpIAdd, Type::u64, {before, work}), parameters_.allowance()});
  module_.set(work_, module_.u32(0));
  module_.set(due_, module_.emit(OpSelect, Type::u32, {is_past, module_.u32(0), module_.u32(instalment_)}));
  module_.exit_if(is_past);
}

void Meter::report(Id element) {
  if (capped_loops_ && loops_) detect_cut_loops();
  if (counts_) report_work();
  if (faults_) report_fault(element);
}

// The cap is one count for all of a shader's loops. So one more loop completes only if all before it did.
void Meter::detect_cut_loops() {
  const Id bound = parameters_.opaque(Type::u32, module_.u32(canary_turns));
  const Variable turns = module_.variable(Type::u32);
  module_.loop([&] {
    const Id done = module_.get(turns);
    module_.exit_if(module_.emit(OpUGreaterThanEqual, Type::boolean, {done, bound}));
    module_.set(turns, module_.emit(OpIAdd, Type::u32, {done, module_.u32(1)}));
  });
  const Id was_cut =
      module_.emit(OpINotEqual, Type::boolean, {module_.get(turns), module_.u32(canary_turns)});
  module_.branch(was_cut, [&] {
    atomic(OpAtomicUMax, parameters_.in_ledger(offsetof(Ledger, cut_short)), module_.u64(1));
    module_.set(work_, module_.u32(0));
  });
}

void Meter::report_work() {
  const auto sum = [&](Id value) {
    return module_.emit(OpUConvert, Type::u64, {in_subgroup(OpGroupNonUniformIAdd, value)});
  };
  const Id work = module_.get(work_);
  Id total = 0;
  if (long_elements_) {
    // In halves, since the sum may need more than 32 bits and 64-bit subgroup arithmetic is optional.
    const Id low = sum(module_.emit(OpBitwiseAnd, Type::u32, {work, module_.u32(0xFFFF)}));
    const Id high = sum(module_.emit(OpShiftRightLogical, Type::u32, {work, module_.u32(16)}));
    total = module_.emit(OpIAdd, Type::u64,
                         {low, module_.emit(OpShiftLeftLogical, Type::u64, {high, module_.u32(16)})});
  } else {
    total = sum(work);
  }

  const Id elected =
      module_.emit(OpGroupNonUniformElect, Type::boolean, {module_.u32(word(spv::Scope::Subgroup))});
  const Id has_work = module_.emit(OpINotEqual, Type::boolean, {total, module_.u64(0)});
  module_.branch(module_.emit(OpLogicalAnd, Type::boolean, {elected, has_work}), [&] {
    const Id counter = module_.emit(
        OpUMod, Type::u32, {module_.built_in(spv::BuiltIn::WorkgroupId), module_.u32(Ledger::counter_count)});
    const Id offset = module_.emit(OpIMul, Type::u32, {counter, module_.u32(sizeof(Ledger::Counter))});
    const Id address = module_.emit(
        OpIAdd, Type::u64,
        {parameters_.in_ledger(offsetof(Ledger, counters)), module_.emit(OpUConvert, Type::u64, {offset})});
    atomic(OpAtomicIAdd, address, total);
  });
}

void Meter::report_fault(Id element) {
  const Id fault = module_.get(fault_);
  const auto report_lowest = [&] {
    const Id place = module_.emit(OpISub, Type::u32, {fault, module_.u32(1)});
    const Id site = module_.emit(OpUDiv, Type::u32, {place, module_.u32(lanes_)});
    const Id lane = module_.emit(OpUMod, Type::u32, {place, module_.u32(lanes_)});
    const Id own = module_.emit(OpIAdd, Type::u32, {element, lane});
    const auto enter = [&](std::size_t field, Id value) {
      const Id key = module_.emit(OpNot, Type::u64, {join_halves(module_, value, own)});
      atomic(OpAtomicUMax, parameters_.in_ledger(field), key);
    };
    module_.branch(module_.emit(OpIEqual, Type::boolean, {own, in_subgroup(OpGroupNonUniformUMin, own)}),
                   [&] {
                     enter(offsetof(Ledger, fault_site), site);
                     enter(offsetof(Ledger, fault_detail), module_.get(detail_));
                   });
  };
  module_.branch(module_.emit(OpINotEqual, Type::boolean, {fault, module_.u32(0)}), report_lowest, {}, true);
}

Id Meter::in_subgroup(spv::Op op, Id value) {
  module_.require(spv::Capability::GroupNonUniform);
  module_.require(spv::Capability::GroupNonUniformArithmetic);
  return module_.emit(op, Type::u32,
                      {module_.u32(word(spv::Scope::Subgroup)), word(spv::GroupOperation::Reduce), value});
}

Id Meter::atomic(spv::Op op, Id address, Id value) {
  module_.require(spv::Capability::Int64Atomics);
  const Id relaxed = module_.u32(word(spv::MemorySemanticsMask::MaskNone));
  return module_.emit(op, Type::u64,
                      {module_.pointer(module_.type(Type::u64), address),
                       module_.u32(word(spv::Scope::Device)), relaxed, value});
}

}  // namespace bridle::spirv
