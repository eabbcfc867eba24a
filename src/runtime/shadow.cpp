#include "runtime/shadow.hpp"

#include "runtime/crew.hpp"
#include "runtime/views.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <tuple>

namespace bridle::runtime {
namespace {

// The interpreter takes about a millisecond for a sample.
constexpr std::uint64_t ops_of_block = 1 << 16;
constexpr std::uint64_t least_block = backend::Form::most_gpu_width;
constexpr std::uint64_t most_block = 256;
constexpr std::uint64_t most_blocks = 4;
constexpr std::uint64_t most_interpreted = 1 << 13;

std::vector<backend::Range> blocks_of(backend::Range range) {
  std::vector<backend::Range> blocks;
  collect::for_each_block(
      range.first, range.count, most_interpreted,
      [&](std::uint64_t first, std::uint64_t count) { blocks.push_back({first, count}); });
  return blocks;
}

std::vector<Array> zeros_like(const std::vector<std::span<std::byte>>& tables) {
  std::vector<Array> zeros;
  zeros.reserve(tables.size());
  for (const std::span<std::byte> table : tables) zeros.emplace_back(DataType::u8, Shape{std::ssize(table)});
  return zeros;
}

std::vector<std::byte> column_of(const backend::Tally& tally, std::size_t emitter, std::size_t column,
                                 std::uint64_t cell_bytes) {
  std::vector<std::byte> bytes;
  for (const collect::Emitted& piece : tally.emitted) {
    if (piece.emitter != emitter) continue;
    const auto values = piece.values(column, cell_bytes);
    bytes.insert(bytes.end(), values.begin(), values.end());
  }
  return bytes;
}

auto key_of(const std::optional<backend::Fault>& fault) {
  return fault ? std::tuple(fault->element, fault->site) : std::tuple(saturated, std::uint32_t{0});
}

}  // namespace

std::vector<backend::Range> Shadow::sample(const backend::Job& job, backend::Range range) {
  const std::uint64_t fitting = ops_of_block / std::max<std::uint64_t>(job.element_worst_case, 1);
  const std::uint64_t size = std::clamp(std::bit_floor(fitting), least_block, most_block);
  const auto block_at = [&](std::uint64_t distance) {
    const std::uint64_t start = (range.first + distance) / size * size;
    const std::uint64_t first = std::max(start, range.first);
    return backend::Range{first, std::min(start + size, range.end()) - first};
  };
  if (fitting < least_block / most_blocks) return {block_at(range.count / 2)};
  if (range.count <= most_blocks * size) return {range};
  const std::uint64_t third = range.count / 3;
  return {block_at(0), block_at(third), block_at(2 * third), block_at(range.count - 1)};
}

Shadow::Shadow(const ir::Kernel& kernel, const backend::Job& job, const collect::Workers& workers)
    : kernel_(kernel), job_(job), workers_(workers), tables_(zeros_like(job.tables)) {
  for (std::size_t k = 0; k < tables_.size(); ++k)
    std::ranges::copy(job.tables[k], bytes_of(tables_[k]).begin());
}

std::span<std::byte> Shadow::slice(std::size_t output, backend::Range range) const {
  const std::uint64_t each = job_.outputs[output].size() / job_.elements;
  return job_.outputs[output].subspan(range.first * each, range.count * each);
}

Shadow::Slices Shadow::cut(const Slices& whole, backend::Range range) const {
  Slices part{range};
  for (std::size_t k = 0; k < whole.outputs.size(); ++k) {
    const auto first = whole.outputs[k].begin() + (slice(k, range).data() - slice(k, whole.range).data());
    part.outputs.emplace_back(first, first + std::ssize(slice(k, range)));
  }
  return part;
}

void Shadow::write(const Slices& slices) const {
  for (std::size_t k = 0; k < slices.outputs.size(); ++k)
    std::ranges::copy(slices.outputs[k], slice(k, slices.range).begin());
}

Shadow::Reference Shadow::interpret(Slices first_values, std::uint64_t budget,
                                    const std::vector<Array>& tables) const {
  Reference reference{std::move(first_values)};
  collect::Room room(job_.room->limit());
  backend::Job job = job_;
  job.room = &room;
  std::ranges::transform(tables, job.tables.begin(), bytes_of);
  for (std::size_t k = 0; k < job.outputs.size(); ++k) {
    job.outputs[k] = reference.slices.outputs[k];
    job.skipped_bytes.push_back(slice(k, {0, reference.slices.range.first}).size());
    if (kernel_.outputs[k].twin) job.inputs[*kernel_.outputs[k].twin] = job.outputs[k];
  }
  const std::unique_ptr<backend::Launch> launch = program_->launch(job);
  const std::vector<backend::Range> blocks = blocks_of(reference.slices.range);
  std::vector<backend::Tally> tallies(blocks.size());
  const auto run_block = [&](std::uint64_t k) { tallies[k] = launch->run(blocks[k], {budget}); };
  // Each thread would have locals of its own.
  kernel_.local_words == 0 ? workers_(blocks.size(), run_block) : collect::in_turn(blocks.size(), run_block);
  launch->hand_in_tables(workers_);
  for (backend::Tally& tally : tallies) reference.tally.merge(std::move(tally));
  if (room.overflowed()) job_.room->take(saturated);
  return reference;
}

std::optional<Shadow::Difference> Shadow::compare(const backend::Tally& tally,
                                                  const Reference& reference) const {
  const backend::Range range = reference.slices.range;
  const backend::Tally& expected = reference.tally;
  if (key_of(tally.fault) != key_of(expected.fault))
    return Difference{"the first fault",
                      {std::get<0>(std::min(key_of(tally.fault), key_of(expected.fault))), 1}};
  // A run that fails has no results.
  const bool has_results = !expected.fault && !job_.room->overflowed();
  for (std::size_t k = 0; has_results && k < job_.outputs.size(); ++k) {
    const Bytes& wanted = reference.slices.outputs[k];
    const auto place =
        static_cast<std::size_t>(std::ranges::mismatch(wanted, slice(k, range)).in1 - wanted.begin());
    if (place != wanted.size())
      return Difference{fmt::format("`{}`", kernel_.outputs[k].name),
                        {range.first + place / (wanted.size() / range.count), 1}};
  }
  if (tally.work != expected.work) return Difference{"the work", range};
  for (std::size_t k = 0; has_results && k < kernel_.reductions.size(); ++k) {
    const ir::Collector& reduction = kernel_.reductions[k];
    if (tally.leaves.total(k, reduction) != expected.leaves.total(k, reduction))
      return Difference{fmt::format("`{}`", reduction.name), range};
  }
  for (std::size_t k = 0; has_results && k < kernel_.emitters.size(); ++k) {
    for (std::size_t column = 0; column < kernel_.emitters[k].size(); ++column) {
      const ir::Buffer& buffer = kernel_.emitters[k][column];
      if (column_of(tally, k, column, buffer.cell_bytes()) !=
          column_of(expected, k, column, buffer.cell_bytes()))
        return Difference{fmt::format("`{}`", buffer.name), range};
    }
  }
  return std::nullopt;
}

// Runs halves again, for as long as one of them still differs and the device can run so few.
Shadow::Difference Shadow::narrowed(Difference found, backend::Launch& launch,
                                    const Slices& first_values) const {
  const backend::Pace pace = launch.pace();
  const std::vector<Array> spare_tables = zeros_like(job_.tables);
  for (std::optional<Difference> narrower = found; narrower;) {
    found = *std::exchange(narrower, std::nullopt);
    const auto [first, count] = found.elements;
    const std::uint64_t half =
        std::min(std::bit_ceil(count) / 2, std::uint64_t{1} << std::countr_zero(first | most_part(0)));
    if (half < (pace.narrows ? 1 : pace.granule)) break;
    for (std::uint64_t next = first; next < first + count && !narrower; next += half) {
      const Slices part = cut(first_values, {next, std::min(half, first + count - next)});
      write(part);
      const backend::Tally tally = launch.run(part.range, {});
      job_.room->give_back(tally.emitted_bytes(kernel_));
      if (tally.elements == part.range.count)
        narrower = compare(tally, interpret(part, saturated, spare_tables));
    }
  }
  return found;
}

Shadow::Outcome Shadow::run(backend::Launch& launch, const std::string& device, backend::Range range,
                            backend::Allowance allowance) const {
  Slices first_values{range};
  for (std::size_t k = 0; k < job_.outputs.size(); ++k)
    first_values.outputs.emplace_back(slice(k, range).begin(), slice(k, range).end());
  Outcome outcome;
  try {
    outcome.tally = launch.run(range, allowance);
    range.count = outcome.tally.elements;
    if (range.count == 0 || outcome.tally.work > allowance.budget || *job_.cancel) return outcome;
  } catch (const Error& error) {
    if (!is_device_failure(error)) throw;
    outcome.failure = error;
  }
  Reference reference = interpret(cut(first_values, range), allowance.budget, tables_);
  if (*job_.cancel) return outcome;
  const std::optional<Difference> difference =
      outcome.failure ? std::nullopt : compare(outcome.tally, reference);
  if (!outcome.failure && !difference) return outcome;

  job_.room->give_back(outcome.tally.emitted_bytes(kernel_));
  if (difference) {
    const auto [what, elements] = narrowed(*difference, launch, first_values);
    const std::string where = elements.count == 1 ? fmt::format("element {}", elements.first)
                                                  : fmt::format("one of the elements from {} to {}",
                                                                elements.first, elements.end() - 1);
    outcome.failure.emplace(Status::device_error,
                            fmt::format("{} and the interpreter differ in {} at {}", device, what, where),
                            Error::Facts{{"element", static_cast<std::int64_t>(elements.first)}});
    outcome.has_differed = true;
  }
  write(reference.slices);
  job_.room->take(reference.tally.emitted_bytes(kernel_));
  outcome.tally = std::move(reference.tally);
  return outcome;
}

std::optional<Error> Shadow::compare_tables(const std::string& device) const {
  for (std::size_t k = 0; k < tables_.size(); ++k) {
    const std::span<std::byte> wanted = bytes_of(tables_[k]);
    const auto place =
        static_cast<std::size_t>(std::ranges::mismatch(wanted, job_.tables[k]).in1 - wanted.begin());
    if (place == wanted.size()) continue;
    const auto index = static_cast<std::int64_t>(place / cell_bytes(kernel_.tables[k]));
    return Error(Status::device_error,
                 fmt::format("{} and the interpreter differ in `{}` at index {}", device,
                             kernel_.tables[k].name, index),
                 {{"buffer", kernel_.tables[k].name}, {"index", index}});
  }
  return std::nullopt;
}

void Shadow::impose_tables() const {
  for (std::size_t k = 0; k < tables_.size(); ++k)
    std::ranges::copy(bytes_of(tables_[k]), job_.tables[k].begin());
}

}  // namespace bridle::runtime
