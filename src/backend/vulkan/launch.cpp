#include "backend/vulkan/launch.hpp"

#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>

namespace bridle::vulkan {
namespace {

template <class T>
std::span<std::byte> bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace

Launch::Launch(const Program& program, const backend::Job& job)
    : program_(program),
      kernel_(program.kernel),
      job_(job),
      workshop_(program.workshop),
      slicing_(choose_slicing(workshop_.capacity, kernel_, program.shader.layout, job)),
      prologue_(ir::evaluate_prologue(program.native, kernel_.library, job.arguments)),
      totals_(kernel_.reductions.size()),
      emitted_(kernel_.emitters.size()),
      memory_(*workshop_.device, kernel_, program.shader.layout, job, slicing_.elements,
              program.uniforms.size()),
      stream_(workshop_.streams.borrow()) {
  for (std::size_t k = 0; k < job.inputs.size(); ++k) {
    const std::uint64_t zeros = zero_bytes(kernel_.inputs[k]);
    stream_->zero(memory_.inputs[k] - zeros, zeros);
    stream_->upload(memory_.inputs[k], job.inputs[k]);
  }
  for (std::size_t k = 0; k < job.outputs.size(); ++k) {
    if (kernel_.outputs[k].addressed) upload_first_values(k, memory_.outputs[k].place);
    if (const std::optional<Place> replica = memory_.outputs[k].replica) upload_first_values(k, *replica);
  }
  for (std::size_t k = 0; k < job.tables.size(); ++k) stream_->zero(memory_.tables[k], job.tables[k].size());
  stream_->finish();
}

void Launch::upload_first_values(std::size_t output, Place place) {
  const std::span<std::byte> values = job_.outputs[output];
  kernel_.outputs[output].preloaded ? stream_->upload(place, values) : stream_->zero(place, values.size());
}

backend::Pace Launch::pace() const { return {.granule = slicing_.elements, .part = slicing_.elements}; }

void Launch::dispatch(const Pipeline& pipeline, const spirv::Bindings& bindings, backend::Range range,
                      std::uint64_t allowance, const Commands& afterwards) {
  ensure(range.count <= slicing_.elements, "a part is larger than its device's pace");
  spirv::Packer packer({.first = range.first,
                        .allowance = allowance,
                        .ledger = memory_.ledger.address,
                        .count = static_cast<std::uint32_t>(range.count),
                        .rounds = slicing_.rounds});
  const std::vector<std::uint32_t> parameters =
      packer.add(bindings).add(program_.uniforms, prologue_).words();
  stream_->zero(memory_.ledger, sizeof counted_);
  stream_->upload(memory_.ledger + sizeof counted_,
                  std::as_bytes(std::span(parameters).subspan(spirv::pushed_words)));
  stream_->compute([&](VkCommandBuffer commands) {
    pipeline.dispatch(commands, parameters,
                      divide_up(range.count, std::uint64_t{slicing_.rounds} * program_.shader.layout.tile()));
    if (afterwards) afterwards(commands);
  });
  stream_->download(bytes_of(counted_), memory_.ledger);
}

backend::Tally Launch::run(backend::Range range, backend::Allowance allowance) {
  const std::uint64_t bundles = divide_up(range.count, program_.shader.layout.bundle);
  std::vector<Cells> folded;
  const auto climb_trees = [&](VkCommandBuffer commands) {
    for (std::size_t k = 0; k < totals_.size(); ++k) {
      const JobMemory::Tree& tree = memory_.reductions[k];
      folded.push_back(
          program_.trees.fold(commands, kernel_.reductions[k], {tree.leaves, bundles}, tree.scratch));
    }
    for (const JobMemory::Emitter& emitter : memory_.emitters) {
      program_.trees.scan(commands, count_collector(), {emitter.counts.leaves, bundles},
                          emitter.counts.scratch);
    }
  };
  dispatch(program_.runner, memory_.bindings(kernel_, job_, spirv::Pass::run), range, allowance.budget,
           climb_trees);
  for (std::size_t k = 0; k < totals_.size(); ++k) {
    totals_[k].resize(folded[k].count * cell_bytes(kernel_.reductions[k]));
    stream_->download(totals_[k], folded[k].place);
  }
  for (std::size_t k = 0; k < emitted_.size(); ++k) {
    stream_->download(bytes_of(emitted_[k]),
                      memory_.emitters[k].counts.leaves + (bundles - 1) * sizeof emitted_[k]);
  }
  const double seconds = stream_->finish();

  backend::Tally tally = counted_.tally(range.first);
  tally.merge({.work = saturating_mul(program_.shader.fixed_work, range.count), .device_seconds = seconds});
  if (tally.work > allowance.budget) return tally;
  tally.elements = range.count;
  require_whole_loops();
  for (std::size_t k = 0; k < totals_.size(); ++k) {
    const ir::Collector& reduction = kernel_.reductions[k];
    tally.leaves.add(k, reduction, range.first, std::countr_zero(slicing_.elements),
                     collect::fold(reduction, totals_[k]));
  }
  if (take_room() && !tally.fault) write_emitted(range, tally);
  return tally;
}

void Launch::require_whole_loops() const {
  if (counted_.cut_short == 0) return;
  fail(Status::unsupported, "{} caps the turns of an element's loops, and this job reached the cap",
       workshop_.device->adapter().name);
}

bool Launch::take_room() {
  std::uint64_t bytes = 0;
  for (std::size_t k = 0; k < emitted_.size(); ++k) {
    bytes = saturating_add(bytes, saturating_mul(emitted_[k], row_bytes(kernel_.emitters[k])));
  }
  return bytes != 0 && job_.room->take(bytes);
}

// The slice runs once more for each window that it fills.
void Launch::write_emitted(backend::Range range, backend::Tally& tally) {
  std::vector<backend::Range> values(emitted_.size());
  for (bool is_first = true;; is_first = false) {
    for (std::size_t k = 0; k < values.size(); ++k) {
      const std::uint64_t first = values[k].first + values[k].count;
      const std::uint64_t room = divide_up(workshop_.capacity.window_bytes, row_bytes(kernel_.emitters[k]));
      values[k] = {first, std::min(room, emitted_[k] - first)};
    }
    if (std::ranges::all_of(values, [](backend::Range left) { return left.count == 0; })) return;
    for (std::size_t k = 0; !is_first && k < job_.outputs.size(); ++k) {
      if (const std::optional<Place> replica = memory_.outputs[k].replica) upload_first_values(k, *replica);
    }
    write_window(range, values, tally);
  }
}

void Launch::write_window(backend::Range range, std::span<const backend::Range> values,
                          backend::Tally& tally) {
  std::vector<Arena::Request> sizes;
  for (std::size_t k = 0; k < values.size(); ++k) {
    for (const ir::Buffer& column : kernel_.emitters[k]) {
      sizes.push_back({fmt::format("emit `{}`", column.name), values[k].count * column.cell_bytes()});
    }
  }
  if (!std::ranges::equal(sizes, window_sizes_, std::less_equal(), &Arena::Request::bytes,
                          &Arena::Request::bytes)) {
    window_sizes_.clear();
    windows_.emplace(*workshop_.device, sizes);
    window_sizes_ = sizes;
  }

  spirv::Bindings bindings = memory_.bindings(kernel_, job_, spirv::Pass::write);
  std::vector<std::pair<std::span<std::byte>, Place>> copies;
  for (std::size_t k = 0; k < values.size(); ++k) {
    spirv::Bindings::Emitter& emitter = bindings.emitters[k];
    emitter.skipped = values[k].first;
    emitter.room = static_cast<std::uint32_t>(values[k].count);
    collect::Emitted piece{.emitter = k, .first_element = range.first, .count = values[k].count};
    for (std::uint64_t& address : emitter.columns) {
      const std::size_t column = copies.size();
      const Array& bytes =
          piece.columns.emplace_back(DataType::u8, Shape{static_cast<std::int64_t>(sizes[column].bytes)});
      copies.emplace_back(std::as_writable_bytes(bytes.values<std::uint8_t>()), (*windows_)[column]);
      address = copies.back().second.address;
    }
    if (piece.count != 0) tally.emitted.push_back(std::move(piece));
  }
  dispatch(*program_.writer, bindings, range, saturated);
  for (const auto& [to, from] : copies) stream_->download(to, from);
  tally.device_seconds += stream_->finish();
  require_whole_loops();
}

double Launch::finish(const collect::Workers& /*workers*/) {
  const auto scan_outputs = [&](VkCommandBuffer commands) {
    for (std::size_t k = 0; k < job_.outputs.size(); ++k) {
      const JobMemory::Output& output = memory_.outputs[k];
      const std::optional<ir::Collector>& scan = kernel_.outputs[k].scan;
      if (scan) program_.trees.scan(commands, *scan, {output.place, job_.elements}, output.scratch);
    }
  };
  if (std::ranges::any_of(kernel_.outputs,
                          [](const ir::Buffer& output) { return output.scan.has_value(); })) {
    stream_->compute(scan_outputs);
  }
  for (std::size_t k = 0; k < job_.outputs.size(); ++k)
    stream_->download(job_.outputs[k], memory_.outputs[k].place);
  for (std::size_t k = 0; k < job_.tables.size(); ++k) stream_->download(job_.tables[k], memory_.tables[k]);
  return stream_->finish();
}

}  // namespace bridle::vulkan
