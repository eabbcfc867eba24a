#include "backend/vulkan/batch_layout.hpp"

#include "backend/spirv/interface.hpp"
#include "backend/vulkan/trees.hpp"
#include "base/rounding.hpp"

#include <algorithm>
#include <utility>

namespace bridle::vulkan {
namespace {

using analysis::Interval;
using analysis::Intervals;

// Joins those that touch, and then the nearest, until a window can hold them.
Intervals joined(Intervals pieces) {
  std::ranges::sort(pieces, {}, &Interval::first);
  Intervals apart;
  for (const Interval piece : pieces) {
    if (apart.empty() || apart.back().end < piece.first) apart.push_back(piece);
    apart.back().end = std::max(apart.back().end, piece.end);
  }
  while (apart.size() > spirv::Bindings::Window::most_pieces) {
    std::size_t nearest = 1;
    const auto gap_before = [&](std::size_t k) { return apart[k].first - apart[k - 1].end; };
    for (std::size_t k = 2; k < apart.size(); ++k)
      nearest = gap_before(k) < gap_before(nearest) ? k : nearest;
    apart[nearest - 1].end = apart[nearest].end;
    apart.erase(apart.begin() + static_cast<std::ptrdiff_t>(nearest));
  }
  return apart;
}

std::size_t most_parameter_words(const ir::Kernel& kernel) {
  spirv::Bindings all{.stacks = spirv::Bindings::Stacks(), .locals = 0};
  all.inputs.resize(kernel.inputs.size());
  all.windows.resize(kernel.inputs.size());
  all.outputs.resize(kernel.outputs.size());
  all.totals.resize(kernel.reductions.size());
  all.tables.resize(kernel.tables.size());
  for (const auto& columns : kernel.emitters) all.emitters.emplace_back().columns.resize(columns.size());
  return spirv::Packer({}).add(all).words().size();
}

class Shelf {
 public:
  explicit Shelf(BatchLayout& batch) : batch_(batch) {}

  std::uint64_t add(std::uint64_t bytes, const char* kind, const std::string* name = nullptr) {
    if (bytes > batch_.largest.bytes) batch_.largest = {kind, name, bytes};
    return std::exchange(batch_.bytes, batch_.bytes + round_up(bytes, place_alignment));
  }

  BatchLayout::Tree add(const ir::Collector& collector, std::uint64_t cells, const char* kind,
                        const std::string* name = nullptr) {
    const std::uint64_t leaves = add((cells + spirv::spare_cells) * cell_bytes(collector), kind, name);
    return {leaves, add(Trees::scratch_bytes(collector, cells), kind, name)};
  }

 private:
  BatchLayout& batch_;
};

}  // namespace

ir::Collector count_collector() { return {.combine = ir::Combine::add, .type = ir::Type::u64}; }

std::uint64_t zero_bytes(const ir::Buffer& input) { return round_up(input.cell_bytes(), place_alignment); }

Arrangement::Arrangement(const ir::Kernel& kernel, const spirv::Layout& layout, const backend::Job& job,
                         std::size_t uniforms)
    : kernel(kernel),
      layout(layout),
      job(job),
      inputs(kernel.inputs.size(), Home::batch),
      outputs(kernel.outputs.size(), Home::batch),
      is_twin_(kernel.inputs.size()),
      ledger_bytes_(sizeof(spirv::Ledger) + most_parameter_words(kernel) * 4 + uniforms * sizeof(ir::Bits)) {
  for (std::size_t k = 0; k < job.gpu.inputs.size(); ++k) {
    if (job.gpu.inputs[k] != nullptr) inputs[k] = Home::array;
  }
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const ir::Buffer& output = kernel.outputs[k];
    if (output.twin) is_twin_[*output.twin] = true;
    // Elements that run twice must find the same first values each time.
    const bool is_needed_again =
        !kernel.emitters.empty() && (output.twin || (output.preloaded && layout.fetched[k]));
    if (k < job.gpu.outputs.size() && job.gpu.outputs[k] != nullptr && !is_needed_again)
      outputs[k] = Home::array;
  }
}

void Arrangement::find_reach() {
  if (reach_) return;
  std::vector<std::uint64_t> cells(inputs.size());
  for (std::size_t k = 0; k < cells.size(); ++k)
    cells[k] = job.inputs[k].size() / kernel.inputs[k].cell_bytes();
  reach_.emplace(kernel, job.arguments, std::move(cells));
}

std::vector<std::uint32_t> Arrangement::windowed() const {
  std::vector<std::uint32_t> found;
  for (std::uint32_t k = 0; k < inputs.size(); ++k) {
    if (inputs[k] == Home::batch && layout.gathered[k]) found.push_back(k);
  }
  return found;
}

std::vector<BatchLayout::Input> Arrangement::pieces_for(backend::Range range) const {
  const Interval own{range.first, range.first + range.count};
  std::vector<BatchLayout::Input> all(inputs.size());
  std::vector<Intervals> reached;
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (inputs[k] != Home::batch) continue;
    Intervals& pieces = all[k].pieces;
    if (layout.read_at_own[k] || is_twin_[k]) pieces = {own};
    if (layout.gathered[k]) {
      if (reached.empty()) reached = reach_->of(own);
      pieces.insert(pieces.end(), reached[k].begin(), reached[k].end());
      // An invocation's own cells must stay aligned, however far their piece is shifted.
      const std::uint64_t step = layout.read_at_own[k] ? layout.lanes : 1;
      const std::uint64_t cells = job.inputs[k].size() / kernel.inputs[k].cell_bytes();
      for (Interval& piece : pieces)
        piece = {piece.first / step * step, std::min(round_up(piece.end, step), cells)};
      pieces = joined(std::move(pieces));
    }
    for (const Interval piece : pieces) all[k].cells += piece.end - piece.first;
  }
  return all;
}

BatchLayout Arrangement::lay_out(backend::Range range) const {
  BatchLayout batch{.inputs = pieces_for(range)};
  Shelf shelf(batch);
  batch.ledger = shelf.add(ledger_bytes_, "the job's counters");
  batch.locals = shelf.add(round_up(range.count, layout.tile()) * layout.outside_local_bytes, "local arrays");
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (inputs[k] != Home::batch) continue;
    const ir::Buffer& input = kernel.inputs[k];
    const std::uint64_t zeros = layout.gathered[k] ? zero_bytes(input) : 0;
    const std::uint64_t bytes = batch.inputs[k].cells * input.cell_bytes();
    batch.inputs[k].offset =
        zeros + shelf.add(zeros + bytes + spirv::spare_bytes(input), "input", &input.name);
    batch.array_bytes += bytes;
  }

  const bool runs_twice = !kernel.emitters.empty();
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const ir::Buffer& output = kernel.outputs[k];
    const std::uint64_t each = job.outputs[k].size() / job.elements;
    BatchLayout::Output& part = batch.outputs.emplace_back(range.first * each, range.count * each);
    const auto add = [&] {
      return shelf.add(part.bytes + spirv::spare_bytes(output), "output", &output.name);
    };
    if (runs_twice && layout.fetched[k]) part.replica = add();
    if (outputs[k] != Home::batch) continue;
    const bool shares_twin = output.twin && !runs_twice;
    part.offset = shares_twin ? batch.inputs[*output.twin].offset : add();
    batch.array_bytes += shares_twin ? 0 : part.bytes;
  }

  const std::uint64_t bundles = divide_up(range.count, layout.bundle);
  for (const ir::Collector& reduction : kernel.reductions)
    batch.reductions.push_back(shelf.add(reduction, bundles, "reduce", &reduction.name));
  for (const std::uint64_t start_bytes : layout.start_bytes) {
    constexpr const char* kind = "counting what is emitted";
    const std::uint64_t starts = shelf.add(bundles * (layout.bundle / layout.lanes) * start_bytes, kind);
    batch.emitters.push_back({starts, shelf.add(count_collector(), bundles, kind)});
  }
  return batch;
}

}  // namespace bridle::vulkan
