#include "backend/spirv/emitter.hpp"

#include "backend/spirv/interface.hpp"
#include "backend/spirv/subgroup.hpp"

#include <algorithm>

namespace bridle::spirv {

using ir::Type;

namespace {

// With more, too few workgroups would run at once.
constexpr std::uint64_t most_stage_bytes = 16 << 10;

}  // namespace

Emitter::Emitter(Parameters& parameters, std::span<const ir::Buffer> columns, const Layout& layout,
                 std::uint32_t start_bytes, Pass pass)
    : parameters_(parameters),
      module_(parameters.module()),
      layout_(layout),
      pass_(pass),
      starts_(parameters.next_u64(), start_bytes, 1),
      counts_(parameters.next_u64(), sizeof(std::uint64_t), 1),
      skipped_(parameters.next_u64()),
      room_(parameters.next_u32()),
      next_(module_.variable(pass == Pass::run ? starts_.bits_type() : Type::u64)) {
  for (const ir::Buffer& column : columns) columns_.emplace_back(parameters.next_u64(), column);
}

void Emitter::ask_for_stage(std::uint64_t most_emitted, std::uint32_t& free_bytes) {
  std::uint64_t value_bytes = 0;
  for (const Array& column : columns_) value_bytes += column.width() * ir::width(column.bits_type()) / 8;
  const std::uint64_t bytes = saturating_mul(most_emitted, layout_.tile() * value_bytes);
  if (layout_.lanes == 1 || bytes == 0 || bytes > std::min<std::uint64_t>(free_bytes, most_stage_bytes))
    return;
  free_bytes -= word(bytes);
  most_staged_ = word(most_emitted) * layout_.lanes;
  next_ = module_.variable(Type::u32);
  for (const Array& column : columns_) {
    for (std::uint32_t k = 0; k < column.width(); ++k) {
      stage_.push_back(
          module_.list(spv::StorageClass::Workgroup, column.bits_type(), most_staged_ * layout_.group));
    }
  }
}

Number Emitter::stage_start() const {
  return Number(module_, spv::BuiltIn::SubgroupId) *
         (std::uint64_t{most_staged_} * (layout_.bundle / layout_.lanes));
}

void Emitter::start_round(Number offset) {
  if (pass_ == Pass::run) return module_.set(next_, module_.constant(next_.type, 0));
  // Read without a branch, so that they are under way together with the element's own loads.
  const Number inside = offset.only_if(offset - offset % layout_.bundle < parameters_.count());
  const Number bundle = inside / layout_.bundle;
  const auto count_through = [&](Number last) {
    return Number(module_, Type::u64, counts_.run(last).load(0));
  };
  const Id has_earlier = bundle.differs_from(0);
  earlier_ = count_through((bundle - 1).only_if(has_earlier)).only_if(has_earlier);
  if (!stage_.empty()) through_ = count_through(bundle);
  const Number start(module_, starts_.bits_type(), starts_.run(inside / layout_.lanes).load(0));
  module_.set(next_, (stage_.empty() ? *earlier_ + start - skipped_ : stage_start() + start).id());
}

void Emitter::emit(const Words& bits) {
  const Number next(module_, next_);
  module_.set(next_, (next + 1).id());
  if (pass_ == Pass::run) return;
  if (stage_.empty()) return write(next, bits);
  for (std::size_t k = 0; k < bits.size(); ++k) {
    module_.effect(spv::Op::OpStore, {module_.item(stage_[k], next.id()), bits[k]});
  }
}

// A cell before the window has wrapped round to one far past it.
void Emitter::write(Number cell, const Words& bits) const {
  module_.branch(cell < room_, [&] {
    auto first = bits.begin();
    for (const Array& column : columns_) {
      column.run(cell.low()).store({first, first + column.width()});
      first += column.width();
    }
  });
}

void Emitter::empty_stage(Number offset) const {
  const Number place = offset % layout_.bundle;
  const Number staged = (*through_ - *earlier_).low().only_if(offset - place < parameters_.count());
  module_.barrier(spv::Scope::Subgroup);
  for (std::uint64_t step = 0; step < most_staged_; ++step) {
    const Number index = place / layout_.lanes + step * (layout_.bundle / layout_.lanes);
    module_.branch(index < staged, [&] {
      const Id on_stage = (stage_start() + index).id();
      Words bits;
      for (const List& list : stage_)
        bits.push_back(module_.emit(spv::Op::OpLoad, list.type, {module_.item(list, on_stage)}));
      write(*earlier_ - skipped_ + index, bits);
    });
  }
  module_.barrier(spv::Scope::Subgroup);
}

void Emitter::end_round(Number offset) {
  if (!stage_.empty()) empty_stage(offset);
  if (pass_ == Pass::write) return;
  const Number own(module_, next_);
  const Number start = subgroup_sum_before(own, layout_.bundle / layout_.lanes);
  const Number place = offset % layout_.bundle;
  module_.branch(offset - place < parameters_.count(), [&] {
    starts_.run(offset / layout_.lanes).store({start.id()});
    module_.branch(place.equals(layout_.bundle - layout_.lanes),
                   [&] { counts_.run(offset / layout_.bundle).store({(start + own).wide().id()}); });
  });
}

}  // namespace bridle::spirv
