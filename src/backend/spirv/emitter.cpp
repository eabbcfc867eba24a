#include "backend/spirv/emitter.hpp"

#include "backend/spirv/subgroup.hpp"

namespace bridle::spirv {

using ir::Type;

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

void Emitter::start_round(Number offset) {
  module_.set(next_, module_.constant(next_.type, 0));
  if (pass_ == Pass::run) return;
  // Read without a branch, so that it is under way together with the element's own loads.
  const Number inside = offset.only_if(offset < parameters_.count());
  const Number bundle = inside / layout_.bundle;
  const Id has_earlier = bundle.differs_from(0);
  const Number earlier(module_, Type::u64, counts_.run((bundle - 1).only_if(has_earlier)).load(0));
  const Number start(module_, starts_.bits_type(), starts_.run(inside / layout_.lanes).load(0));
  module_.set(next_, (earlier.only_if(has_earlier) + start - skipped_).id());
}

void Emitter::emit(const Words& bits) {
  const Number next(module_, next_);
  module_.set(next_, (next + 1).id());
  if (pass_ == Pass::run) return;
  module_.branch(next < room_, [&] {
    auto first = bits.begin();
    for (const Array& column : columns_) {
      column.run(next.low()).store({first, first + column.width()});
      first += column.width();
    }
  });
}

void Emitter::end_round(Number offset) {
  if (pass_ == Pass::write) return;
  const Number own(module_, next_);
  const Number start = subgroup_sum_before(own);
  const Number place = offset % layout_.bundle;
  module_.branch(offset - place < parameters_.count(), [&] {
    starts_.run(offset / layout_.lanes).store({start.id()});
    module_.branch(place.equals(layout_.bundle - layout_.lanes),
                   [&] { counts_.run(offset / layout_.bundle).store({(start + own).wide().id()}); });
  });
}

}  // namespace bridle::spirv
