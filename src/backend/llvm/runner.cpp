// The generated code loads and stores whole groups. A narrow part, and the odd elements at a range's ends,
// run on padded copies, so that it needs no masked memory access and no second version.
#include "backend/llvm/runner.hpp"

#include "backend/llvm/bins.hpp"
#include "base/failure.hpp"
#include "base/float_mode.hpp"
#include "base/rounding.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

namespace bridle::cpu {
namespace {

// Outputs this large would not stay in the cache, so reading their old bytes in only halves the bandwidth.
constexpr std::uint64_t least_streamed_bytes = std::uint64_t{16} << 20;
// Of the groups' totals in one call, which should stay in the first cache.
constexpr std::uint64_t most_totals_bytes = std::uint64_t{16} << 10;

std::uint64_t slot_for(std::span<const std::byte> array) {
  static constexpr std::uint64_t stand_in = 0;
  return array.empty() ? as_slot(&stand_in) : as_slot(array.data());
}

std::uint64_t whole_groups(std::uint64_t elements, const GroupShape& shape) {
  return std::max<std::uint64_t>(std::bit_floor(elements), shape.lanes());
}

std::uint64_t call_host(void* caller, std::uint64_t index, std::uint64_t first, std::uint64_t active,
                        std::uint64_t work) noexcept {
  std::array<std::uint8_t, 64> lanes{};
  std::size_t count = 0;
  for (; active != 0; active &= active - 1) lanes[count++] = std::countr_zero(active);
  return static_cast<host::Caller*>(caller)->call(index, first, {lanes.data(), count}, work);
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
  slots[layout.cancel()] = as_slot(job.cancel);
  std::uint64_t streamed_bytes = 0;
  for (std::size_t k = 0; k < job.outputs.size(); ++k) {
    slots[layout.output(k)] = slot_for(job.outputs[k]);
    if (blueprint.can_stream(kernel.outputs[k])) streamed_bytes += job.outputs[k].size();
  }
  streams = streamed_bytes >= least_streamed_bytes;

  call = part;
  for (std::size_t k = 0; k < kernel.emitters.size(); ++k)
    call = std::min(call, Outbox::most_in_call(blueprint, k, job));
  std::uint64_t totals_bytes = 1;
  for (const ir::Collector& reduction : kernel.reductions) totals_bytes += cell_bytes(reduction);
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
    slots_[layout_.locals()] = as_slot(locals_.emplace(setup.blueprint.local_bytes()).data());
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
    slots_[layout_.cursor(k)] =
        as_slot(outboxes_.emplace_back(setup.blueprint, k, setup.job, tally_).cursor());
  if (setup.blueprint.calls_host()) prepare_host_calls();
}

void Runner::prepare_host_calls() {
  const auto* locals = locals_ ? reinterpret_cast<const std::uint32_t*>(locals_->data()) : nullptr;
  hosts_.emplace(kernel_, setup_.job, host::Group{lanes_, locals, 1, lanes_});
  slots_[layout_.host_entry()] = reinterpret_cast<std::uintptr_t>(HostEntry{call_host});
  slots_[layout_.host_caller()] = as_slot(&*hosts_);
  slots_[layout_.host_rows()] = as_slot(hosts_->rows());
  slots_[layout_.host_cut()] = as_slot(&hosts_->cut());
  pad_outputs();
  for (std::size_t k = 0; k < kernel_.outputs.size(); ++k)
    slots_[layout_.spare_output(k)] = as_slot(padded_outputs_[k].data());
}

void Runner::pad_outputs() {
  for (const ir::Buffer& buffer : std::span(kernel_.outputs).subspan(padded_outputs_.size()))
    padded_outputs_.emplace_back(buffer.addressed ? 0 : lanes_ * buffer.cell_bytes());
}

// For the elements from `first` that have run.
void Runner::keep_padded_outputs(std::uint64_t first) {
  for (std::size_t k = 0; k < kernel_.outputs.size(); ++k) {
    const ir::Buffer& buffer = kernel_.outputs[k];
    if (!buffer.addressed)
      std::copy_n(padded_outputs_[k].data(), (next_ - first) * buffer.cell_bytes(), output(k, first));
  }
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

backend::Tally Runner::run(backend::Range range, backend::Allowance allowance) {
  if (!setup_.blueprint.has_large_frame) return run_part(range, allowance);
  if (!stack_) stack_.emplace();
  return stack_->run([&] { return run_part(range, allowance); });
}

backend::Tally Runner::run_part(backend::Range range, backend::Allowance allowance) {
  next_ = range.first;
  budget_ = allowance.budget;
  outcome_ = {};
  tally_ = {};
  for (Outbox& outbox : outboxes_) outbox.begin_part(range.first);

  const std::uint64_t end = range.first + range.count;
  if (const std::optional<std::uint64_t> streamed = first_streamed(range))
    run_streamed(*streamed, end, allowance.pause);
  run_until(end, allowance.pause, false);

  tally_.elements = next_ - range.first;
  for (Outbox& outbox : outboxes_) outbox.hand_over();
  const FaultRecord& fault = outcome_.fault;
  if (fault.element != FaultRecord::none) tally_.fault = {fault.element, fault.site, fault.detail};
  if (hosts_) hosts_->end_part(tally_);
  return std::move(tally_);
}

// The element at which all the streamed outputs reach the start of a cache line. With a reduction the groups
// cannot be shifted, since each must be a block of its tree.
std::optional<std::uint64_t> Runner::first_streamed(backend::Range range) const {
  const std::uint64_t shifts = !setup_.streams || range.count < lanes_ ? 0
                               : kernel_.reductions.empty()            ? cache_line
                                                                       : 1;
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

// Shifted groups end inside a granule. So they stop early enough for the rest of it to start before the
// pause.
void Runner::run_streamed(std::uint64_t first, std::uint64_t end, std::uint64_t pause) {
  const std::uint64_t margin =
      first % lanes_ == 0 ? 0 : saturating_mul(lanes_, setup_.job.element_worst_case);
  if (pause <= margin) return;
  run_until(first, pause - margin, false);
  run_until(end, pause - margin, true);
  // Streamed stores are not ordered with others.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  run_until(std::min(end, divide_up(next_, lanes_) * lanes_), saturated, false);
}

void Runner::run_until(std::uint64_t end, std::uint64_t pause, bool streams) {
  while (next_ < end && tally_.work < pause && tally_.work <= budget_ && !*setup_.job.cancel) {
    if (end - next_ < lanes_) return run_padded(end - next_);
    for (const std::size_t k : setup_.blueprint.own_inputs)
      slots_[layout_.own_input(k)] = as_slot(own_input(k));
    for (std::size_t k = 0; k < kernel_.outputs.size(); ++k) {
      if (!kernel_.outputs[k].addressed) slots_[layout_.output(k)] = as_slot(output(k, next_));
    }
    // A call that is one block of the tree has the fewest totals to add.
    const std::uint64_t most = setup_.call - (totals_.empty() ? 0 : next_ % setup_.call);
    call(std::min(end - next_, most) / lanes_, lanes_, pause, streams);
    if (hosts_ && hosts_->cut().first < next_) keep_padded_outputs(hosts_->cut().first);
  }
}

void Runner::run_padded(std::uint64_t elements) {
  const std::vector<std::size_t>& own_inputs = setup_.blueprint.own_inputs;
  for (std::size_t k = 0; k < own_inputs.size(); ++k) {
    const std::uint64_t bytes = kernel_.inputs[own_inputs[k]].cell_bytes();
    if (k == padded_inputs_.size()) padded_inputs_.emplace_back(lanes_ * bytes);
    std::copy_n(own_input(own_inputs[k]), elements * bytes, padded_inputs_[k].data());
    slots_[layout_.own_input(own_inputs[k])] = as_slot(padded_inputs_[k].data());
  }
  pad_outputs();
  for (std::size_t k = 0; k < kernel_.outputs.size(); ++k) {
    if (!kernel_.outputs[k].addressed) slots_[layout_.output(k)] = as_slot(padded_outputs_[k].data());
  }
  const std::uint64_t first = next_;
  call(1, elements, saturated, false);
  keep_padded_outputs(first);
}

void Runner::call(std::uint64_t groups, std::uint64_t live_lanes, std::uint64_t pause, bool streams) {
  for (Outbox& outbox : outboxes_) outbox.begin_call(groups * live_lanes);
  slots_[layout_.budget()] = budget_ - tally_.work;
  outcome_.ended_lanes = groups * lanes_;
  {
    const FloatMode mode(setup_.blueprint.flushes ? FloatMode::Subnormals::flushed
                                                  : FloatMode::Subnormals::kept);
    const std::uint64_t allowance = std::min(budget_, pause - 1) - tally_.work;
    tally_.work = saturating_add(tally_.work, setup_.entry(slots_.data(), next_, groups, live_lanes,
                                                           streams ? 1 : 0, allowance, &outcome_));
  }
  const std::uint64_t ended = outcome_.ended_lanes / lanes_;
  add_totals(ended, std::bit_ceil(live_lanes));
  // An abandoned group may have emitted too.
  for (Outbox& outbox : outboxes_) outbox.end_call(std::min(ended + 1, groups) * live_lanes);
  next_ += ended * live_lanes;
  if (hosts_) next_ = std::min(next_, hosts_->cut().end);
}

// In the largest blocks of the tree that the groups make up.
void Runner::add_totals(std::uint64_t groups, std::uint64_t leaves_in_group) {
  for (std::uint64_t done = 0, count = 0; done < groups && !totals_.empty(); done += count) {
    const std::uint64_t first = next_ + done * leaves_in_group;
    const int level =
        std::min(std::countr_zero(first), std::countr_zero(std::bit_floor(groups - done) * leaves_in_group));
    count = (std::uint64_t{1} << level) / leaves_in_group;
    ensure(count > 0, "a narrow part is not a block of the tree");
    for (std::size_t k = 0; k < totals_.size(); ++k) {
      const ir::Collector& reduction = kernel_.reductions[k];
      const std::span cells(totals_[k].data() + done * cell_bytes(reduction), count * cell_bytes(reduction));
      tally_.leaves.add(k, reduction, first, level, collect::fold(reduction, cells));
    }
  }
}

}  // namespace bridle::cpu
