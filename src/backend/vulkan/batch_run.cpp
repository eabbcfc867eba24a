#include "backend/vulkan/batch_run.hpp"

#include "backend/spirv/interface.hpp"
#include "base/bulk_copy.hpp"
#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "base/stopwatch.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace bridle::vulkan {
namespace {

using Bytes = std::span<const std::byte>;
using Commands = std::function<void(VkCommandBuffer)>;

// Long elements leave their loops once the Ledger's early work is past their allowance. To stop them, the
// host sets a bit of it that no real count reaches.
constexpr unsigned stop_bit = 62;
constexpr std::uint64_t most_allowance = (std::uint64_t{1} << stop_bit) - 1;
static_assert(std::endian::native == std::endian::little);

// No device runs one element more slowly.
constexpr double least_element_ops_per_second = 1e6;

template <class T>
T read(Bytes bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

class BatchRun {
 public:
  BatchRun(const Setting& setting, const BatchLayout& batch, Bay& bay, backend::Range range)
      : setting_(setting),
        program_(setting.program),
        kernel_(program_.kernel),
        job_(setting.arrays.job),
        workshop_(program_.workshop),
        batch_(batch),
        bay_(bay),
        range_(range),
        start_(bay.buffer->start()),
        ledger_(bay.signal ? bay.signal->start() : start_ + batch.ledger),
        stream_(workshop_.borrow_stream()) {}

  backend::Tally run(std::uint64_t budget) {
    stream_->begin(staged_bytes());
    bring_inputs();
    for (std::size_t k = 0; k < batch_.outputs.size(); ++k) {
      if (travels(k) && kernel_.outputs[k].addressed) bring_first_values(k, batch_.outputs[k].offset);
    }
    run_elements(budget);
    if (tally_.work > budget || *job_.cancel) return std::move(tally_);
    require_whole_loops();
    if (!kernel_.emitters.empty()) take_emitted();
    for (const auto& [to, from] : deliveries_) bulk_copy(to, from);
    tally_.elements = range_.count;
    tally_.device_bytes += batch_.array_bytes + setting_.plan.resident_bytes;
    tally_.seconds.merge += watch_.lap();
    return std::move(tally_);
  }

 private:
  bool travels(std::size_t output) const { return setting_.arrays.outputs[output] == Home::batch; }

  // An `inout` goes both ways.
  std::uint64_t staged_bytes() const {
    std::uint64_t bytes = batch_.array_bytes;
    for (std::size_t k = 0; k < batch_.outputs.size(); ++k) {
      if (travels(k) && (kernel_.outputs[k].twin || kernel_.outputs[k].preloaded))
        bytes += batch_.outputs[k].bytes;
    }
    return bytes;
  }

  void bring_inputs() {
    for (std::size_t k = 0; k < batch_.inputs.size(); ++k) {
      if (setting_.inputs[k]) continue;
      const ir::Buffer& input = kernel_.inputs[k];
      Place place = start_ + batch_.inputs[k].offset;
      if (program_.shader.layout.gathered[k]) stream_->zero(place - zero_bytes(input), zero_bytes(input));
      for (const auto [first, end] : batch_.inputs[k].pieces) {
        const Bytes piece =
            job_.inputs[k].subspan(first * input.cell_bytes(), (end - first) * input.cell_bytes());
        stream_->upload_lasting(place, piece);
        place = place + piece.size();
      }
    }
  }

  void bring_first_values(std::size_t k, std::uint64_t offset) {
    const BatchLayout::Output& part = batch_.outputs[k];
    if (!kernel_.outputs[k].preloaded) return stream_->zero(start_ + offset, part.bytes);
    if (const std::optional<Place> array = setting_.outputs[k])
      return stream_->copy(start_ + offset, *array + part.first_byte, part.bytes);
    stream_->upload(start_ + offset, job_.outputs[k].subspan(part.first_byte, part.bytes));
  }

  void take_outputs() {
    for (std::size_t k = 0; k < batch_.outputs.size(); ++k) {
      const BatchLayout::Output& part = batch_.outputs[k];
      if (!travels(k)) continue;
      if (const std::optional<Place> array = setting_.outputs[k]) {
        stream_->copy(*array + part.first_byte, start_ + part.offset, part.bytes);
      } else {
        const backend::Range wanted =
            job_.gpu.wanted.empty() ? backend::Range{0, saturated} : job_.gpu.wanted[k];
        const std::uint64_t first = std::max(part.first_byte, wanted.first);
        const std::uint64_t end = std::min(part.first_byte + part.bytes, wanted.end());
        if (first >= end) continue;
        deliveries_.emplace_back(
            job_.outputs[k].data() + first,
            stream_->download(start_ + part.offset + (first - part.first_byte), end - first));
      }
    }
  }

  void bind_input(std::size_t k, spirv::Bindings& all) const {
    if (const std::optional<Place> whole = setting_.inputs[k]) return all.inputs.push_back(whole->address);
    spirv::Bindings::Window window{.address = start_.address + batch_.inputs[k].offset};
    std::uint64_t own_shift = 0;
    auto* next = window.pieces.begin();
    for (const auto [first, end] : batch_.inputs[k].pieces) {
      *next++ = {first, first - window.cells};
      if (first <= range_.first) own_shift = first - window.cells;
      window.cells += end - first;
    }
    all.inputs.push_back(window.address - own_shift * kernel_.inputs[k].cell_bytes());
    if (program_.shader.layout.gathered[k]) all.windows.push_back(window);
  }

  // Without the emitters' windows.
  spirv::Bindings bindings(spirv::Pass pass) const {
    spirv::Bindings all;
    if (const std::uint32_t height = program_.shader.layout.stack) {
      all.stacks = spirv::Bindings::Stacks::of_slice(
          range_.count, job_.arguments[*passes::row_length_argument(kernel_)], height);
    }
    if (program_.shader.layout.outside_local_bytes != 0) all.locals = start_.address + batch_.locals;
    for (std::size_t k = 0; k < batch_.inputs.size(); ++k) bind_input(k, all);
    for (std::size_t k = 0; k < batch_.outputs.size(); ++k) {
      const BatchLayout::Output& part = batch_.outputs[k];
      const std::uint64_t in_bay = start_.address - part.first_byte;
      all.outputs.push_back(pass == spirv::Pass::write ? in_bay + part.replica.value_or(0)
                            : travels(k)               ? in_bay + part.offset
                                                       : setting_.outputs[k]->address);
    }
    for (const BatchLayout::Tree& tree : batch_.reductions)
      all.totals.push_back(start_.address + tree.leaves);
    for (std::size_t k = 0; k < job_.tables.size(); ++k) {
      const std::uint64_t words = job_.tables[k].size() / (ir::width(kernel_.tables[k].type) / 8);
      all.tables.push_back({setting_.tables[k].address, static_cast<std::uint32_t>(words)});
    }
    for (std::size_t k = 0; k < batch_.emitters.size(); ++k) {
      all.emitters.push_back({.starts = start_.address + batch_.emitters[k].starts,
                              .counts = start_.address + batch_.emitters[k].counts.leaves,
                              .columns = std::vector<std::uint64_t>(kernel_.emitters[k].size())});
    }
    return all;
  }

  // Runs one of the kernel's shaders, and `afterwards`.
  void dispatch(const Pipeline& pipeline, const spirv::Bindings& bound, std::uint64_t allowance,
                const Commands& afterwards = {}) {
    const spirv::Layout& layout = program_.shader.layout;
    const std::uint32_t rounds = rounds_for(workshop_.capacity, layout, job_, range_.count);
    spirv::Packer packer({.first = range_.first,
                          .allowance = std::min(allowance, most_allowance),
                          .ledger = ledger_.address,
                          .count = static_cast<std::uint32_t>(range_.count),
                          .rounds = rounds});
    const std::vector<std::uint32_t> parameters =
        packer.add(bound).add(program_.uniforms, setting_.prologue).words();
    stream_->zero(ledger_, sizeof(spirv::Ledger));
    stream_->upload(ledger_ + sizeof(spirv::Ledger),
                    std::as_bytes(std::span(parameters).subspan(spirv::pushed_words)));
    stream_->compute([&](VkCommandBuffer commands) {
      pipeline.dispatch(commands, parameters,
                        divide_up(bound.stacks ? bound.stacks->count : range_.count,
                                  std::uint64_t{rounds} * layout.tile()));
      if (afterwards) afterwards(commands);
    });
    counted_ = stream_->download(ledger_, sizeof(spirv::Ledger));
  }

  void submit_and_wait() {
    const auto element_ops = static_cast<double>(job_.element_worst_case);
    const double patience =
        element_ops / least_element_ops_per_second +
        element_ops * static_cast<double>(range_.count) / workshop_.capacity.least_ops_per_second;
    std::function<void()> heed_cancel;
    if (volatile std::byte* ledger = bay_.signal ? bay_.signal->mapped() : nullptr) {
      heed_cancel = [this, ledger] {
        if (*job_.cancel)
          ledger[offsetof(spirv::Ledger, early_work) + stop_bit / 8] = std::byte{1 << stop_bit % 8};
      };
    }
    Batch::Phases& seconds = tally_.seconds;
    seconds.pack += watch_.lap();
    const Stream::Times times = stream_->finish(patience, heed_cancel);
    seconds.wait += std::max(watch_.lap() - times.upload - times.compute - times.download, 0.0);
    seconds.upload += times.upload;
    seconds.compute += times.compute;
    seconds.download += times.download;
  }

  void run_elements(std::uint64_t budget) {
    const std::uint64_t bundles = divide_up(range_.count, program_.shader.layout.bundle);
    std::vector<Cells> folded;
    dispatch(setting_.pipelines->runner, bindings(spirv::Pass::run), budget, [&](VkCommandBuffer commands) {
      for (std::size_t k = 0; k < batch_.reductions.size(); ++k) {
        const BatchLayout::Tree& tree = batch_.reductions[k];
        folded.push_back(program_.trees.fold(commands, kernel_.reductions[k], {start_ + tree.leaves, bundles},
                                             start_ + tree.scratch));
      }
      for (const BatchLayout::Emitter& emitter : batch_.emitters)
        program_.trees.scan(commands, count_collector(), {start_ + emitter.counts.leaves, bundles},
                            start_ + emitter.counts.scratch);
    });
    std::vector<Bytes> totals;
    std::vector<Bytes> counts;
    totals.reserve(folded.size());
    counts.reserve(batch_.emitters.size());
    for (std::size_t k = 0; k < folded.size(); ++k)
      totals.push_back(
          stream_->download(folded[k].place, folded[k].count * cell_bytes(kernel_.reductions[k])));
    for (const BatchLayout::Emitter& emitter : batch_.emitters)
      counts.push_back(stream_->download(
          start_ + emitter.counts.leaves + (bundles - 1) * sizeof(std::uint64_t), sizeof(std::uint64_t)));
    if (kernel_.emitters.empty()) take_outputs();
    submit_and_wait();

    auto counted = read<spirv::Ledger>(counted_);
    counted.early_work &= most_allowance;
    tally_.merge(counted.tally(range_.first));
    tally_.merge({.work = saturating_mul(program_.shader.fixed_work, range_.count)});
    for (std::size_t k = 0; k < totals.size(); ++k) {
      const ir::Collector& reduction = kernel_.reductions[k];
      tally_.leaves.add(k, reduction, range_.first, std::countr_zero(std::bit_ceil(range_.count)),
                        collect::fold(reduction, totals[k]));
    }
    for (const Bytes count : counts) emitted_.push_back(read<std::uint64_t>(count));
  }

  void require_whole_loops() const {
    if (read<std::uint64_t>(counted_.subspan(offsetof(spirv::Ledger, cut_short))) == 0) return;
    fail(Status::unsupported, "{} caps the turns of an element's loops, and this job reached the cap",
         workshop_.device->adapter().name);
  }

  // And then the outputs, whose first values are needed until then.
  void take_emitted() {
    std::uint64_t bytes = 0;
    for (std::size_t k = 0; k < emitted_.size(); ++k)
      bytes = saturating_add(bytes, saturating_mul(emitted_[k], row_bytes(kernel_.emitters[k])));
    if (!job_.room->take(bytes) || tally_.fault) return;
    try {
      write_emitted(bytes);
      if (std::ranges::find(setting_.arrays.outputs, Home::batch) == setting_.arrays.outputs.end()) return;
      stream_->begin(batch_.array_bytes);
      take_outputs();
      submit_and_wait();
    } catch (...) {
      job_.room->give_back(bytes);
      throw;
    }
  }

  // The batch runs once more for each time that it fills the window.
  void write_emitted(std::uint64_t bytes) {
    if (bytes == 0) return;
    const std::uint64_t padding = emitted_bytes(kernel_, 0);
    const std::uint64_t wanted =
        std::min(setting_.plan.window_bytes, MemoryPool::size_for(std::bit_ceil(bytes + padding)));
    if (!bay_.window || bay_.window->bytes() < wanted) {
      bay_.window.reset();
      bay_.window = workshop_.memory->take(Buffer::Use::shaders, wanted, setting_.limit, "what is emitted");
    }
    const std::uint64_t room = std::min(bay_.window->bytes() - padding, workshop_.capacity.window_bytes);
    tally_.device_bytes = std::min(bytes, room);
    std::vector<backend::Range> window(emitted_.size());
    while (move_on(window, room) && !*job_.cancel) write_window(window);
  }

  // To the next values of each emitter, as many as fit. Says whether there are any.
  bool move_on(std::vector<backend::Range>& window, std::uint64_t room) const {
    bool has_values = false;
    for (std::size_t k = 0; k < window.size(); ++k) {
      const std::uint64_t first = window[k].first + window[k].count;
      const std::uint64_t row = row_bytes(kernel_.emitters[k]);
      window[k] = {first,
                   std::min(emitted_[k] - first, std::max<std::uint64_t>(room / row, has_values ? 0 : 1))};
      room -= std::min(room, window[k].count * row);
      has_values |= window[k].count > 0;
    }
    return has_values;
  }

  void write_window(const std::vector<backend::Range>& window) {
    spirv::Bindings bound = bindings(spirv::Pass::write);
    std::vector<std::pair<std::span<std::byte>, Place>> columns;
    Place next = bay_.window->start();
    for (std::size_t k = 0; k < emitted_.size(); ++k) {
      const std::uint64_t count = window[k].count;
      bound.emitters[k].skipped = window[k].first;
      bound.emitters[k].room = static_cast<std::uint32_t>(count);
      if (count == 0) continue;
      collect::Emitted& piece = tally_.emitted.emplace_back(k, range_.first, count);
      for (std::size_t column = 0; column < kernel_.emitters[k].size(); ++column) {
        const std::uint64_t bytes = count * kernel_.emitters[k][column].cell_bytes();
        const Array& array =
            piece.columns.emplace_back(DataType::u8, Shape{static_cast<std::int64_t>(bytes)});
        columns.emplace_back(std::as_writable_bytes(array.values<std::uint8_t>()), next);
        bound.emitters[k].columns[column] = next.address;
        next = next + round_up(bytes, place_alignment);
      }
    }

    const bool is_small = next.offset <= workshop_.capacity.batch_bytes;
    stream_->begin(is_small ? next.offset : 0);
    for (std::size_t k = 0; k < batch_.outputs.size(); ++k) {
      if (const std::optional<std::uint64_t> replica = batch_.outputs[k].replica)
        bring_first_values(k, *replica);
    }
    dispatch(*setting_.pipelines->writer, bound, saturated);
    std::vector<Bytes> arrived;
    for (std::size_t k = 0; is_small && k < columns.size(); ++k)
      arrived.push_back(stream_->download(columns[k].second, columns[k].first.size()));
    submit_and_wait();
    require_whole_loops();
    for (std::size_t k = 0; k < columns.size(); ++k)
      is_small ? bulk_copy(columns[k].first.data(), arrived[k])
               : workshop_.download(columns[k].first, columns[k].second, job_.gpu.workers);
    tally_.seconds.merge += watch_.lap();
  }

  Stopwatch watch_;
  const Setting& setting_;
  const Program& program_;
  const ir::Kernel& kernel_;
  const backend::Job& job_;
  Workshop& workshop_;
  const BatchLayout& batch_;
  Bay& bay_;
  const backend::Range range_;
  const Place start_;
  const Place ledger_;
  const StreamPool::Loan stream_;

  backend::Tally tally_;
  Bytes counted_;                       // The last dispatch's Ledger.
  std::vector<std::uint64_t> emitted_;  // How many values, by emitter.
  std::vector<std::pair<std::byte*, Bytes>> deliveries_;
};

}  // namespace

backend::Tally run_batch(const Setting& setting, const BatchLayout& batch, Bay& bay, backend::Range range,
                         std::uint64_t budget) {
  return BatchRun(setting, batch, bay, range).run(budget);
}

}  // namespace bridle::vulkan
