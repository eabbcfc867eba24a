#include "backend/spirv/table.hpp"

#include "backend/spirv/interface.hpp"

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Combine;
using ir::Type;

constexpr std::uint32_t spare_bin = backend::Variant::small_table_words;  // Which nothing reads.
constexpr std::uint32_t bin_count = spare_bin + 1;
constexpr std::uint32_t carry_bytes = 2 * sizeof(std::uint64_t);

}  // namespace

Table::Table(Parameters& parameters, Meter& meter, const ir::Collector& collector, std::uint32_t group)
    : module_(parameters.module()),
      meter_(meter),
      collector_(collector),
      group_(group),
      address_(parameters.next_u64()),
      words_(parameters.next_u32()) {}

void Table::ask_for_bins(const Options& options, bool only_counted, std::uint32_t& free_bytes) {
  const bool is_sum = collector_.combine != Combine::max;
  const Type type = is_sum ? Type::u32 : collector_.type;
  const bool has_halves = is_sum && !only_counted;
  const std::uint32_t bytes = bin_count * (has_halves || type == Type::u64 ? 8 : 4);
  if (bytes > free_bytes || (type == Type::u64 && !options.wide_workgroup_atomics)) return;
  free_bytes -= bytes;
  bins_ = module_.list(spv::StorageClass::Workgroup, type, bin_count);
  if (has_halves) high_bins_ = module_.list(spv::StorageClass::Workgroup, type, bin_count);
}

void Table::for_own_bins(const std::function<void(Number)>& visit) {
  if (!bins_) return;
  const Variable next = module_.variable(Type::u32);
  module_.set(next, module_.built_in(spv::BuiltIn::LocalInvocationIndex));
  meter_.loop(false, [&] {
    const Number index(module_, next);
    module_.exit_if(index >= words_);
    visit(index);
    module_.set(next, (index + group_).id());
  });
}

void Table::clear_bins() {
  for_own_bins([&](Number index) {
    for (const std::optional<List>& list : {bins_, high_bins_}) {
      if (list) module_.effect(OpStore, {module_.item(*list, index.id()), module_.constant(list->type, 0)});
    }
  });
}

void Table::empty_bins() {
  for_own_bins([&](Number index) {
    const auto read = [&](const List& list) {
      const Id bits = module_.emit(OpLoad, list.type, {module_.item(list, index.id())});
      return Number(module_, list.type, bits).to(collector_.type);
    };
    const Number value = high_bins_ ? read(*high_bins_) << 32 | read(*bins_) : read(*bins_);
    module_.branch(value.differs_from(0),
                   [&] { combine_in_table(address_ + index * (ir::width(collector_.type) / 8), value); });
  });
}

void Table::scatter(const ir::Instruction& instruction, const Scope& scope) {
  const ir::Values& operands = instruction.operands;
  const Number cell = bins_ ? scope.list_index(operands[0]) : scope.number(operands[0]);
  const Number component = scope.list_index(operands[2]);
  const Number value = scope.number(operands[3]);
  const auto combine = [&] {
    bins_ ? combine_in_bin(cell.low() * collector_.width + component, value)
          : combine_in_table(Array(address_, collector_).address(cell, component), value);
  };
  // A branch would cost more than the atomic.
  if (scope.constant(operands[3]) && bins_ && !high_bins_)
    return combine_in_bin(
        (cell.low() * collector_.width + component).only_if(scope.id(operands[1]), spare_bin), value);
  if (scope.constant(operands[3])) return scope.where(operands[1], combine);
  module_.branch(both(module_, scope.id(operands[1]), value.differs_from(0)), combine);
}

Number Table::in_bins(spv::Op op, const List& list, Number index, Number value) {
  const Id item = module_.item(list, index.id());
  return {module_, list.type, module_.atomic(op, list.type, spv::Scope::Workgroup, item, value.id())};
}

void Table::combine_in_bin(Number index, Number value) {
  const bool is_max = collector_.combine == Combine::max;
  const Number part = value.to(bins_->type);
  const Number before = in_bins(is_max ? OpAtomicUMax : OpAtomicIAdd, *bins_, index, part);
  if (!high_bins_) return;

  const Number rest = value.signed_shift(32) + part.constant(1).only_if(before + part < before);
  module_.branch(rest.differs_from(0), [&] {
    const Number high = in_bins(OpAtomicIAdd, *high_bins_, index, rest.low());
    if (collector_.combine != Combine::add_carrying) return;
    const Number overflow = (high.sign_extended() + rest + ir::sign_bit(Type::u32)).signed_shift(32);
    carry(address_ + index * sizeof(std::uint64_t), overflow);
  });
}

void Table::combine_in_table(Number address, Number value) {
  if (collector_.combine == Combine::add_carrying) return carry(address, add_signed(address, value));
  address.atomic(collector_.combine == Combine::max ? OpAtomicUMax : OpAtomicIAdd, value);
}

// Gives 1 if the sum overflowed upwards, -1 if downwards, and else 0.
Number Table::add_signed(Number address, Number value) {
  const Number before = address.atomic(OpAtomicIAdd, value);
  const Number after = before + value;
  return ((before ^ after) & (value ^ after)).signed_shift(63) & (value.signed_shift(63) | 1);
}

// `amount` is the overflow of the word at `address`.
void Table::carry(Number address, Number amount) {
  const Variable place = module_.variable(Type::u64);
  const auto pass_on = [&] {
    module_.set(place, address.id());
    meter_.loop(false, [&] {
      const Number next = Number(module_, place) + carry_bytes;
      module_.exit_if(add_signed(next, amount).equals(0));
      module_.set(place, next.id());
    });
  };
  module_.branch(amount.differs_from(0), pass_on, {}, true);
}

}  // namespace bridle::spirv
