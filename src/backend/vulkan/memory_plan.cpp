#include "backend/vulkan/memory_plan.hpp"

#include "backend/spirv/interface.hpp"
#include "backend/vulkan/trees.hpp"
#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "batch/target.hpp"

#include <algorithm>
#include <bit>

namespace bridle::vulkan {
namespace {

// With this many, one is packed or merged while another is copied and a third computes.
constexpr unsigned bays_that_overlap = 3;
// Elements with more ops than this for each byte wait for the device, not the link, and so should fill it.
constexpr std::uint64_t ops_of_a_byte = 256;
constexpr std::uint64_t most_batch_growth = 32;
// So that faster GPUs can take more.
constexpr std::uint64_t batches_for_each_sharer = 8;
// A job is declined rather than copy its arrays more often than this, unless all of it is soon done.
constexpr std::uint64_t most_copies = 64;
constexpr std::uint64_t soon_copied_bytes = std::uint64_t{1} << 30;

// A batch that is larger than was foreseen is run in halves.
constexpr std::uint64_t most_foreseen_batches = 1 << 17;
constexpr std::size_t most_replans = 8;

std::string label(std::string_view kind, const std::string& name) {
  return fmt::format("{} `{}`", kind, name);
}

class Planner {
 public:
  /// The batches of the `greedy` elements are among its samples.
  Planner(Arrangement& arrays, const Capacity& capacity, std::uint64_t limit,
          std::span<const std::uint64_t> greedy)
      : arrays_(arrays),
        greedy_(greedy),
        kernel_(arrays.kernel),
        job_(arrays.job),
        capacity_(capacity),
        limit_(limit),
        target_(batch::default_target(limit)) {
    // Shared parts must suit any GPU's shader.
    plan_.least_elements = job_.gpu.sharers > 1 ? spirv::spare_cells : arrays.layout.lanes;
    largest_slice_ =
        std::min(largest_slice(capacity, kernel_, arrays.layout, job_), std::bit_ceil(job_.elements));
    if (job_.gpu.sharers > 1) {
      const std::uint64_t share = std::bit_floor(job_.elements / job_.gpu.sharers / batches_for_each_sharer);
      largest_slice_ = std::min(largest_slice_, std::max<std::uint64_t>(share, arrays.layout.tile()));
    }
    largest_slice_ = std::max(largest_slice_, plan_.least_elements);
    if (job_.element_worst_case > backend::Variant::short_element_ops)
      plan_.signal_bytes = MemoryPool::size_for(arrays.ledger_bytes());
  }

  MemoryPlan run() {
    for (std::size_t k = 0; k < job_.tables.size(); ++k)
      keep(label("scatter", kernel_.tables[k].name), job_.tables[k].size());
    settle_inputs();
    settle_scans();
    plan_.resident_bytes = Arena::bytes_for(plan_.residents);
    size_batches();
    return plan_;
  }

  /// After `run`: an element of the largest batch, if that is far past what the samples showed.
  std::optional<std::uint64_t> find_greedy_element() const {
    if (arrays_.windowed().empty()) return std::nullopt;
    const std::uint64_t batches = divide_up(job_.elements, plan_.most_elements);
    std::uint64_t most_bytes = plan_.bay_bytes;
    std::optional<backend::Range> largest;
    for (std::uint64_t k = 0; k < batches; k += divide_up(batches, most_foreseen_batches)) {
      const backend::Range range = batch_of(k * plan_.most_elements, plan_.most_elements);
      const std::uint64_t bytes = arrays_.lay_out(range).bytes;
      if (bytes > most_bytes) largest = range;
      most_bytes = std::max(most_bytes, bytes);
    }
    while (largest && largest->count > plan_.least_elements) {
      const std::uint64_t half = std::bit_ceil(largest->count) / 2;
      const backend::Range halves[] = {{largest->first, half},
                                       {largest->first + half, largest->count - half}};
      largest =
          std::ranges::max(halves, {}, [&](backend::Range range) { return arrays_.lay_out(range).bytes; });
    }
    return largest ? std::optional(largest->first) : std::nullopt;
  }

 private:
  std::size_t keep(std::string purpose, std::uint64_t bytes) {
    if (bytes > capacity_.largest_buffer) {
      fail(Status::unsupported,
           "{} must be on the GPU whole, and takes {} bytes, but the GPU holds at most {} in one piece",
           purpose, bytes, capacity_.largest_buffer);
    }
    kept_bytes_ += bytes;
    plan_.residents.push_back({std::move(purpose), bytes});
    return plan_.residents.size() - 1;
  }

  bool has_room_to_keep(std::uint64_t bytes) const {
    return bytes <= capacity_.largest_buffer && kept_bytes_ + bytes <= limit_ / 4 * 3;
  }

  std::uint64_t whole_bytes(std::size_t input) const {
    const ir::Buffer& buffer = kernel_.inputs[input];
    return zero_bytes(buffer) + job_.inputs[input].size() + spirv::spare_bytes(buffer);
  }

  void keep_input(std::size_t k) {
    arrays_.inputs[k] = Home::job;
    plan_.inputs[k] = keep(label("input", kernel_.inputs[k].name), whole_bytes(k));
  }

  // Of all that travels, once.
  std::uint64_t travelling_bytes() const {
    std::uint64_t bytes = 0;
    for (std::size_t k = 0; k < job_.inputs.size(); ++k) {
      if (arrays_.inputs[k] != Home::batch) continue;
      bytes += arrays_.layout.gathered[k]      ? job_.inputs[k].size()
               : arrays_.layout.read_at_own[k] ? job_.elements * kernel_.inputs[k].cell_bytes()
                                               : 0;
    }
    for (std::size_t k = 0; k < job_.outputs.size(); ++k)
      bytes += arrays_.outputs[k] == Home::batch ? job_.outputs[k].size() : 0;
    return bytes;
  }

  // With all the memory that it could want.
  std::uint64_t best_elements() const {
    const std::uint64_t each = divide_up(travelling_bytes(), job_.elements);
    if (each == 0) return largest_slice_;
    std::uint64_t elements = capacity_.batch_bytes / each;
    if (job_.element_worst_case / each > ops_of_a_byte)
      elements = std::max(
          elements, std::min(capacity_.least_elements, capacity_.batch_bytes * most_batch_growth / each));
    return std::clamp(std::bit_floor(elements), plan_.least_elements, largest_slice_);
  }

  backend::Range batch_of(std::uint64_t element, std::uint64_t elements) const {
    const std::uint64_t first = element / elements * elements;
    return {first, std::min(elements, job_.elements - first)};
  }

  // Batches from the start, the middle and the end.
  std::vector<backend::Range> samples(std::uint64_t elements) const {
    std::vector<backend::Range> ranges{batch_of(0, elements)};
    if (arrays_.windowed().empty()) return ranges;
    const std::uint64_t last = job_.elements - 1;
    for (const std::uint64_t element : {last / 2, last - std::min(last, elements), last}) {
      if (element >= ranges.back().first + elements) ranges.push_back(batch_of(element, elements));
    }
    for (const std::uint64_t element : greedy_) ranges.push_back(batch_of(element, elements));
    return ranges;
  }

  // The largest share of each input that a batch brings.
  std::vector<double> shares_brought(std::uint64_t elements) const {
    std::vector<double> shares(job_.inputs.size());
    for (const backend::Range range : samples(elements)) {
      const std::vector<BatchLayout::Input> inputs = arrays_.pieces_for(range);
      for (std::size_t k = 0; k < shares.size(); ++k) {
        const auto bytes = static_cast<double>(inputs[k].cells * kernel_.inputs[k].cell_bytes());
        if (bytes > 0) shares[k] = std::max(shares[k], bytes / static_cast<double>(job_.inputs[k].size()));
      }
    }
    return shares;
  }

  // An input that is read at computed places stays, unless it is large and each batch reads little of it.
  void settle_inputs() {
    const std::vector<std::uint32_t> gathered = arrays_.windowed();
    for (const std::uint32_t k : gathered) {
      if (job_.inputs[k].size() <= std::min(capacity_.batch_bytes, limit_ / 4 / gathered.size()) &&
          has_room_to_keep(whole_bytes(k)))
        keep_input(k);
    }
    if (arrays_.windowed().empty()) return;

    arrays_.find_reach();
    const std::vector<double> at_least = shares_brought(plan_.least_elements);
    for (const std::uint32_t k : arrays_.windowed()) {
      if (at_least[k] > 0.5) keep_input(k);
    }
    const std::uint64_t elements = best_elements();
    const std::vector<double> shares = shares_brought(elements);
    const auto batches = static_cast<double>(divide_up(job_.elements, elements));
    for (const std::uint32_t k : arrays_.windowed()) {
      if ((shares[k] > 0.5 || shares[k] * batches > 2) && has_room_to_keep(whole_bytes(k))) keep_input(k);
    }
  }

  // The device scans what it has whole. Otherwise the batches take the leaves to the host.
  void settle_scans() {
    for (std::size_t k = 0; k < job_.outputs.size(); ++k) {
      const ir::Buffer& output = kernel_.outputs[k];
      if (!output.scan) continue;
      const std::uint64_t bytes = job_.outputs[k].size() + spirv::spare_bytes(output);
      const std::uint64_t scratch = Trees::scratch_bytes(*output.scan, job_.elements);
      if (arrays_.outputs[k] == Home::batch) {
        if (job_.gpu.sharers > 1 || job_.gpu.is_partial || !has_room_to_keep(bytes + scratch)) continue;
        arrays_.outputs[k] = Home::job;
        plan_.outputs[k] = keep(label("scan", output.name), bytes);
      }
      plan_.scan_scratch[k] = keep(label("scan", output.name), scratch);
    }
  }

  BatchLayout largest_batch(std::uint64_t elements) const {
    BatchLayout largest;
    for (const backend::Range range : samples(elements)) {
      BatchLayout batch = arrays_.lay_out(range);
      if (batch.bytes > largest.bytes) largest = std::move(batch);
    }
    return largest;
  }

  // For at most so many values of each emitter.
  std::uint64_t window_for(std::uint64_t elements, std::uint64_t values) const {
    if (kernel_.emitters.empty()) return 0;
    const std::uint64_t worst =
        saturating_mul(std::min(elements, job_.elements), job_.gpu.element_emitted_bytes);
    const std::uint64_t least = emitted_bytes(kernel_, 1);
    return MemoryPool::size_for(
        saturating_add(std::min({emitted_bytes(kernel_, values), worst, capacity_.window_bytes}), least));
  }

  bool fits(std::uint64_t bays, std::uint64_t within) const {
    return plan_.bay_bytes <= capacity_.largest_buffer &&
           plan_.resident_bytes + bays * plan_.bytes_of_bay() <= within;
  }

  BatchLayout try_batches_of(std::uint64_t elements) {
    BatchLayout batch = largest_batch(elements);
    plan_.most_elements = elements;
    plan_.bay_bytes = MemoryPool::size_for(batch.bytes);
    plan_.window_bytes = window_for(elements, elements);
    return batch;
  }

  void size_batches() {
    const bool copies = travelling_bytes() != 0 || !kernel_.emitters.empty();
    const auto useful_bays = [&] {
      return copies ? std::min<std::uint64_t>(
                          divide_up(job_.elements, std::min(plan_.most_elements, capacity_.least_elements)),
                          capacity_.most_batches)
                    : 1;
    };
    BatchLayout batch = try_batches_of(best_elements());
    const auto wanted_bays = [&] {
      return plan_.most_elements >= job_.elements ? 1
                                                  : std::min<std::uint64_t>(useful_bays(), bays_that_overlap);
    };
    while (plan_.most_elements > plan_.least_elements && !fits(wanted_bays(), target_)) {
      const std::uint64_t half = plan_.most_elements / 2;
      // Smaller batches would be mostly halo, or counters.
      if (fits(1, target_) && largest_batch(half).bytes > batch.bytes / 4 * 3) break;
      batch = try_batches_of(half);
    }
    if (!fits(1, limit_)) decline(batch);
    const std::uint64_t copied =
        saturating_mul(batch.array_bytes, divide_up(job_.elements, plan_.most_elements));
    if (copied > soon_copied_bytes && copied / most_copies > travelling_bytes()) decline_copies(batch);

    const std::uint64_t room =
        std::max(target_, plan_.resident_bytes + plan_.bytes_of_bay()) - plan_.resident_bytes;
    plan_.bays = static_cast<unsigned>(std::min(useful_bays(), room / plan_.bytes_of_bay()));
    share_out(room / plan_.bays);
  }

  // What is left goes to batches that read more than the samples, and to elements that emit more than once.
  void share_out(std::uint64_t room) {
    const auto grow = [&](std::uint64_t& bytes, std::uint64_t wanted) {
      const std::uint64_t most = std::min(room - (plan_.bytes_of_bay() - bytes), capacity_.largest_buffer);
      bytes = std::max(bytes, MemoryPool::size_within(std::min(wanted, most)));
    };
    if (!arrays_.windowed().empty()) grow(plan_.bay_bytes, plan_.bay_bytes * 2);
    grow(plan_.window_bytes, window_for(plan_.most_elements, saturated));
  }

  static std::string purpose_of(const BatchLayout::Largest& part) {
    return part.name == nullptr ? part.kind : label(part.kind, *part.name);
  }

  [[noreturn]] void decline(const BatchLayout& batch) const {
    const auto whole = std::ranges::max_element(plan_.residents, {}, &Arena::Request::bytes);
    const std::string what =
        whole != plan_.residents.end() && whole->bytes > batch.largest.bytes
            ? fmt::format("{} must be on the GPU whole, and takes {} bytes", whole->purpose, whole->bytes)
            : fmt::format("the smallest batch needs {} bytes for {}", batch.largest.bytes,
                          purpose_of(batch.largest));
    const bool is_one_piece = plan_.bay_bytes > capacity_.largest_buffer;
    const std::uint64_t asked = is_one_piece ? plan_.bay_bytes : plan_.resident_bytes + plan_.bytes_of_bay();
    const std::uint64_t limit = is_one_piece ? capacity_.largest_buffer : limit_;
    throw Error(Status::unsupported,
                fmt::format("{}: in all the job needs {}, and may hold {} there", what, asked, limit),
                {{"asked", asked}, {"limit", limit}});
  }

  [[noreturn]] void decline_copies(const BatchLayout& batch) const {
    throw Error(Status::unsupported,
                fmt::format("{} does not fit whole in the {} bytes that the job may hold on the GPU, and "
                            "neighbouring elements read it too far apart for batches to bring it",
                            purpose_of(batch.largest), limit_),
                {{"limit", limit_}});
  }

  Arrangement& arrays_;
  const std::span<const std::uint64_t> greedy_;
  const ir::Kernel& kernel_;
  const backend::Job& job_;
  const Capacity& capacity_;
  const std::uint64_t limit_;
  const std::uint64_t target_;
  std::uint64_t largest_slice_;
  std::uint64_t kept_bytes_ = 0;
  MemoryPlan plan_;
};

}  // namespace

std::uint64_t emitted_bytes(const ir::Kernel& kernel, std::uint64_t values) {
  std::uint64_t bytes = 0;
  for (const std::vector<ir::Buffer>& columns : kernel.emitters)
    bytes = saturating_add(
        bytes, saturating_add(saturating_mul(values, row_bytes(columns)), columns.size() * place_alignment));
  return bytes;
}

MemoryPlan plan_memory(Arrangement& arrays, const Capacity& capacity, std::uint64_t limit) {
  const auto homes = std::pair(arrays.inputs, arrays.outputs);
  for (std::vector<std::uint64_t> greedy;; std::tie(arrays.inputs, arrays.outputs) = homes) {
    Planner planner(arrays, capacity, limit, greedy);
    MemoryPlan plan = planner.run();
    const std::optional<std::uint64_t> missed = planner.find_greedy_element();
    if (!missed || greedy.size() == most_replans) return plan;
    greedy.push_back(*missed);
  }
}

}  // namespace bridle::vulkan
