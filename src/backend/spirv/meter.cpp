#include "backend/spirv/meter.hpp"

#include "backend/spirv/interface.hpp"
#include "backend/spirv/subgroup.hpp"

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

static_assert(largest_subgroup * backend::Variant::short_element_ops <= ir::all_ones(Type::u32));

}  // namespace

Meter::Meter(const Parameters& parameters, const Options& options, Pass pass, bool long_elements,
             std::uint32_t lanes)
    : module_(parameters.module()),
      parameters_(parameters),
      reports_(pass == Pass::run),
      capped_loops_(options.capped_loops),
      overwrites_loop_values_(options.overwrites_loop_values),
      long_elements_(long_elements && reports_),
      lanes_(lanes),
      instalment_(capped_loops_ ? capped_instalment : instalment),
      work_(module_.variable(Type::u32)),
      due_(module_.variable(Type::u32)),
      fault_(module_.variable(Type::u32)),
      detail_low_(module_.variable(Type::u32)),
      detail_high_(module_.variable(Type::u32)) {
  if (long_elements_) module_.set(due_, module_.u32(instalment_));
}

void Meter::count(Id ops) {
  if (!reports_) return;
  counts_ = true;
  module_.set(work_, module_.emit(OpIAdd, Type::u32, {module_.get(work_), ops}));
}

void Meter::count_fixed(std::uint64_t ops) {
  if (ops != 0) count(module_.u32(word(ops)));
}

void Meter::fault(Id condition, std::uint32_t lane, std::uint32_t site, Number detail) {
  if (!reports_) return;
  faults_ = true;
  const Id is_first = both(module_, condition, Number(module_, fault_).equals(0));
  const auto note = [&](Variable variable, Id value) {
    module_.set(variable, module_.emit(OpSelect, Type::u32, {is_first, value, module_.get(variable)}));
  };
  note(fault_, module_.u32(1 + site * lanes_ + lane));
  note(detail_low_, detail.low().id());
  if (detail.type() == Type::u64) note(detail_high_, detail.high().id());
}

void Meter::loop(bool counts, const Module::Block& body) {
  loops_ = true;
  // An exit that is never taken, and that gives other values than the rest, forces each into such a register.
  const auto turn = [&] {
    if (overwrites_loop_values_)
      module_.exit_if(parameters_.opaque(Type::boolean, module_.constant(Type::boolean, 0)));
    body();
  };
  if (!counts || !long_elements_) return module_.loop(turn);

  // Past the cap, a device still runs the first turn of each loop, on wrong values. Only a later turn shows
  // that the work so far is true. The first value is hidden so that the driver cannot rotate the test away.
  const Variable trusted = module_.variable(Type::boolean);
  const Id always = module_.constant(Type::boolean, 1);
  module_.set(trusted,
              capped_loops_ ? parameters_.opaque(Type::boolean, module_.constant(Type::boolean, 0)) : always);
  module_.loop([&] {
    const Id is_due = Number(module_, work_) >= Number(module_, due_);
    module_.branch(both(module_, is_due, module_.get(trusted)), [&] { hand_in_early(); }, {}, true);
    module_.set(trusted, always);
    turn();
  });
}

void Meter::hand_in_early() {
  const Number work = Number(module_, work_).wide();
  const Number before = (parameters_.ledger() + offsetof(Ledger, early_work)).atomic(OpAtomicIAdd, work);
  const Id is_past = parameters_.allowance() < before + work;
  module_.set(work_, module_.u32(0));
  module_.set(due_, module_.emit(OpSelect, Type::u32, {is_past, module_.u32(0), module_.u32(instalment_)}));
  module_.exit_if(is_past);
}

void Meter::start_round() {
  for (const Variable variable : {fault_, detail_low_, detail_high_}) module_.set(variable, module_.u32(0));
}

void Meter::end_round(Number offset, Number::Other step) {
  if (!faults_) return;
  const Number fault(module_, fault_);
  const auto report_lowest = [&] {
    const Number own = offset + (fault - 1) % lanes_ * step;
    const auto enter = [&](std::size_t field, Number value) {
      (parameters_.ledger() + field).atomic(OpAtomicUMax, (own.wide() << 32 | value) ^ saturated);
    };
    module_.branch(own.equals(subgroup_min(own)), [&] {
      enter(offsetof(Ledger, fault_site), (fault - 1) / lanes_);
      enter(offsetof(Ledger, fault_detail_low), {module_, detail_low_});
      enter(offsetof(Ledger, fault_detail_high), {module_, detail_high_});
    });
  };
  module_.branch(fault.differs_from(0), report_lowest, {}, true);
}

void Meter::finish() {
  if (capped_loops_ && loops_) detect_cut_loops();
  if (counts_) report_work();
}

// The cap is one count for all of a shader's loops. So one more loop completes only if all before it did.
void Meter::detect_cut_loops() {
  const Number bound(module_, Type::u32, parameters_.opaque(Type::u32, module_.u32(canary_turns)));
  const Variable turns = module_.variable(Type::u32);
  module_.loop([&] {
    const Number done(module_, turns);
    module_.exit_if(done >= bound);
    module_.set(turns, (done + 1).id());
  });
  module_.branch(Number(module_, turns).differs_from(canary_turns), [&] {
    const Number flag = parameters_.ledger() + offsetof(Ledger, cut_short);
    flag.atomic(OpAtomicUMax, flag.constant(1));
    module_.set(work_, module_.u32(0));
  });
}

void Meter::report_work() {
  const Number work(module_, work_);
  const Number total = subgroup_sum(long_elements_ ? work.wide() : work).wide();
  module_.branch(both(module_, is_elected(module_), total.differs_from(0)), [&] {
    const Number counter = Number(module_, spv::BuiltIn::WorkgroupId) % Ledger::counter_count;
    (parameters_.ledger() + offsetof(Ledger, counters) + counter * sizeof(Ledger::Counter))
        .atomic(OpAtomicIAdd, total);
  });
}

}  // namespace bridle::spirv
