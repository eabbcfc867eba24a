// The generated code loads and stores whole groups. The odd elements at a range's ends run on padded copies,
// so that it needs no masked memory access and no second version.
#include "backend/llvm/runner.hpp"

#include "backend/llvm/bins.hpp"
#include "base/float_mode.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

namespace bridle::cpu {
namespace {

// Outputs this large would not stay in the cache, so reading their old bytes in only halves the bandwidth.
constexpr std::uint64_t least_streamed_bytes = std::uint64_t{16} << 20;
constexpr std::uint64_t most_part_elements = std::uint64_t{1} << 18;
// Of the groups' totals in one call, which should stay in the first cache.
constexpr std::uint64_t most_totals_bytes = std::uint64_t{16} << 10;

std::uint64_t slot_for(std::span<const std::byte> array) {
  static constexpr std::uint64_t stand_in = 0;
  return array.empty() ? as_slot(&stand_in) : as_slot(array.data());
}

std::uint64_t whole_groups(std::uint64_t elements, const GroupShape& shape) {
  return std::max<std::uint64_t>(std::bit_floor(elements), shape.lanes());
}

}  // namespace

Setup::Setup(const Blueprint& blueprint, Entry entry, const backend::Job& job)
    : blueprint(blueprint),
      entry(entry),
      job(job),
      slots(blueprint.layout().size()),
      copies(choose_copies(blueprint, job)) {
  const ir::Kernel& kernel = blueprint.kernel;
  const SlotLayout layout = blueprint.layout();
  const std::vector<ir::Bits> statics =
      ir::evaluate_prologue(blueprint.function, kernel.library, job.arguments);
  std::ranges::transform(blueprint.uniforms, slots.begin(),
                         [&](ir::Value value) { return statics[value.id]; });
  for (std::size_t k = 0; k < job.inputs.size(); ++k) {
    slots[layout.input(k)] = slot_for(job.inputs[k]);
    slots[layout.input_cells(k)] =
        job.inputs[k].empty() ? 0 : job.inputs[k].size() / kernel.inputs[k].cell_bytes();
  }
  std::uint64_t streamed_bytes = 0;
  for (std::size_t k = 0; k < job.outputs.size(); ++k) {
    slots[layout.output(k)] = slot_for(job.outputs[k]);
    if (blueprint.can_stream(kernel.outputs[k])) streamed_bytes += job.outputs[k].size();
  }
  streams = streamed_bytes >= least_streamed_bytes;

  part = kernel.emitters.empty() ? most_part_elements : saturated;
  call = most_part_elements;
  for (std::size_t k = 0; k < kernel.emitters.size(); ++k) {
    part = std::min(part, Outbox::most_in_part(blueprint, k));
    call = std::min(call, Outbox::most_in_call(blueprint, k, job));
  }
  std::uint64_t totals_bytes = 1;
  for (const ir::Collector& reduction : kernel.reductions) totals_bytes += cell_bytes(reduction);
  part = whole_groups(part, blueprint.shape);
  call = whole_groups(std::min(call, most_totals_bytes / totals_bytes * blueprint.shape.lanes()),
                      blueprint.shape);
}

Runner::Runner(const Setup& setup)
    : setup_(setup),
      kernel_(setup.blueprint.kernel),
      layout_(setup.blueprint.layout()),
      lanes_(setup.blueprint.shape.lanes()),
      slots_(setup.slots) {
  if (kernel_.local_words > 0)
    slots_[layout_.locals()] = as_slot(locals_.emplace((kernel_.local_words + 1) * lanes_ * 4).data());
  for (std::size_t k = 0; k < kernel_.reductions.size(); ++k)
    slots_[layout_.totals(k)] =
        as_slot(totals_.emplace_back(setup.call / lanes_ * cell_bytes(kernel_.reductions[k])).data());
  for (std::size_t k = 0; k < kernel_.tables.size(); ++k) {
    const std::span<std::byte> table = setup.job.tables[k];
    const std::byte* own = bins_.emplace_back(table.size() * setup.copies[k]).data();
    slots_[layout_.table(k)] = as_slot(setup.copies[k] == 0 ? table.data() : own);
    slots_[layout_.table_spacing(k)] = setup.copies[k] > 1 ? table.size() / word_bytes(kernel_.tables[k]) : 0;
    slots_[layout_.table_is_shared(k)] = setup.copies[k] == 0 ? 1 : 0;
  }
  for (std::size_t k = 0; k < kernel_.emitters.size(); ++k)
    slots_[layout_.cursor(k)] = as_slot(outboxes_.emplace_back(setup.blueprint, k, *setup.job.room).cursor());
}

std::vector<const std::byte*> Runner::bins(std::size_t table) const {
  std::vector<const std::byte*> copies(setup_.copies[table]);
  for (std::size_t k = 0; k < copies.size(); ++k)
    copies[k] = bins_[table].data() + k * setup_.job.tables[table].size();
  return copies;
}

const std::byte* Runner::own_input(std::size_t k) const {
  return setup_.job.inputs[k].data() + next_ * kernel_.inputs[k].cell_bytes();
}

std::byte* Runner::output(std::size_t k, std::uint64_t element) const {
  return setup_.job.outputs[k].data() + element * kernel_.outputs[k].cell_bytes();
}

backend::Tally Runner::run(backend::Range range, std::uint64_t allowance) {
  next_ = range.first;
  allowance_ = allowance;
  fault_ = {};
  tally_ = {};
  for (Outbox& outbox : outboxes_) outbox.begin_part(range.count);

  const std::optional<std::uint64_t> streamed = first_streamed(range);
  if (streamed) run_until(*streamed, false);
  run_until(range.first + range.count, streamed.has_value());
  // Streamed stores are not ordered with others.
  if (streamed) std::atomic_thread_fence(std::memory_order_seq_cst);

  for (Outbox& outbox : outboxes_) outbox.end_part(range.first, tally_);
  if (fault_.element != FaultRecord::none) tally_.fault = {fault_.element, fault_.site, fault_.detail};
  return std::move(tally_);
}

// The element at which all the streamed outputs reach the start of a cache line. With a reduction the groups
// cannot be shifted, since each must be a block of its tree.
std::optional<std::uint64_t> Runner::first_streamed(backend::Range range) const {
  const std::uint64_t shifts = !setup_.streams ? 0 : kernel_.reductions.empty() ? cache_line : 1;
  for (std::uint64_t element = range.first; element < range.first + std::min(shifts, range.count);
       ++element) {
    bool aligned = true;
    for (std::size_t k = 0; k < kernel_.outputs.size(); ++k)
      aligned &=
          !setup_.blueprint.can_stream(kernel_.outputs[k]) || as_slot(output(k, element)) % cache_line == 0;
    if (aligned) return element;
  }
  return std::nullopt;
}

void Runner::run_until(std::uint64_t end, bool streams) {
  while (next_ < end && tally_.work <= allowance_) {
    const std::uint64_t groups = std::min(end - next_, setup_.call) / lanes_;
    if (groups == 0) return run_padded(end - next_);
    for (const std::size_t k : setup_.blueprint.own_inputs)
      slots_[layout_.own_input(k)] = as_slot(own_input(k));
    for (std::size_t k = 0; k < kernel_.outputs.size(); ++k) {
      if (!kernel_.outputs[k].addressed) slots_[layout_.output(k)] = as_slot(output(k, next_));
    }
    call(groups, lanes_, streams);
  }
}

void Runner::run_padded(std::uint64_t elements) {
  const std::uint64_t first = next_;
  std::vector<Block> inputs;
  for (const std::size_t k : setup_.blueprint.own_inputs) {
    std::byte* copy = inputs.emplace_back(lanes_ * kernel_.inputs[k].cell_bytes()).data();
    std::copy_n(own_input(k), elements * kernel_.inputs[k].cell_bytes(), copy);
    slots_[layout_.own_input(k)] = as_slot(copy);
  }
  std::vector<std::pair<std::size_t, Block>> outputs;
  for (std::size_t k = 0; k < kernel_.outputs.size(); ++k) {
    if (kernel_.outputs[k].addressed) continue;
    slots_[layout_.output(k)] =
        as_slot(outputs.emplace_back(k, lanes_ * kernel_.outputs[k].cell_bytes()).second.data());
  }
  call(1, elements, false);
  for (const auto& [k, copy] : outputs)
    std::copy_n(copy.data(), elements * kernel_.outputs[k].cell_bytes(), output(k, first));
}

void Runner::call(std::uint64_t groups, std::uint64_t live_lanes, bool streams) {
  {
    const FloatMode mode(setup_.blueprint.flushes ? FloatMode::Subnormals::flushed
                                                  : FloatMode::Subnormals::kept);
    tally_.work =
        saturating_add(tally_.work, setup_.entry(slots_.data(), next_, groups, live_lanes, streams ? 1 : 0,
                                                 allowance_ - tally_.work, &fault_));
  }
  if (tally_.work <= allowance_) add_totals(groups);
  for (Outbox& outbox : outboxes_) outbox.end_call(groups * live_lanes);
  next_ += groups * live_lanes;
}

// In the largest blocks of the tree that the groups make up.
void Runner::add_totals(std::uint64_t groups) {
  for (std::uint64_t done = 0, count = 0; done < groups && !totals_.empty(); done += count) {
    const std::uint64_t first = next_ + done * lanes_;
    const int level =
        std::min(std::countr_zero(first), std::countr_zero(std::bit_floor(groups - done) * lanes_));
    count = (std::uint64_t{1} << level) / lanes_;
    for (std::size_t k = 0; k < totals_.size(); ++k) {
      const ir::Collector& reduction = kernel_.reductions[k];
      const std::span cells(totals_[k].data() + done * cell_bytes(reduction), count * cell_bytes(reduction));
      tally_.leaves.add(k, reduction, first, level, collect::fold(reduction, cells));
    }
  }
}

}  // namespace bridle::cpu
