#include "backend/interp/collectors.hpp"

#include "backend/interp/memory.hpp"
#include "base/failure.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>

namespace bridle::interp {
namespace {

using ir::Bits;

// Emitted values are handed over once there are so many bytes of them.
constexpr std::size_t piece_bytes = std::size_t{4} << 20;

template <class Word>
std::atomic_ref<Word> word_of(std::span<std::byte> table, std::size_t index) {
  if (index >= table.size() / sizeof(Word)) broken("a place is outside its table");
  return std::atomic_ref(reinterpret_cast<Word*>(table.data())[index]);
}

template <class Word>
void raise_to(std::atomic_ref<Word> word, Bits key) {
  Word seen = word.load(std::memory_order_relaxed);
  while (seen < key && !word.compare_exchange_weak(seen, static_cast<Word>(key), std::memory_order_relaxed)) {
  }
}

void combine_into(const ir::Collector& collector, std::span<std::byte> table, std::size_t index, Bits value) {
  if (collector.type == ir::Type::u32) return raise_to(word_of<std::uint32_t>(table, index), value);
  if (collector.combine == ir::Combine::max) return raise_to(word_of<std::uint64_t>(table, index), value);
  for (auto amount = ir::unpack<std::int64_t>(value); amount != 0; index += 2) {
    const std::int64_t before =
        word_of<std::int64_t>(table, index).fetch_add(amount, std::memory_order_relaxed);
    std::int64_t after = 0;
    const bool carries =
        collector.combine == ir::Combine::add_carrying && __builtin_add_overflow(before, amount, &after);
    amount = !carries ? 0 : amount > 0 ? 1 : -1;
  }
}

}  // namespace

Collectors::Collectors(const ir::Kernel& kernel, const backend::Job& job,
                       const std::vector<bool>& copied_tables, std::size_t lanes, backend::Tally& tally)
    : kernel_(kernel), job_(job), lanes_(lanes), tally_(tally), own_tables_(job.tables.size()) {
  for (std::size_t k = 0; k < job.tables.size(); ++k) {
    if (copied_tables[k]) own_tables_[k].resize(job.tables[k].size());
  }
  for (const std::vector<ir::Buffer>& columns : kernel.emitters) {
    Emitter& emitter = emitters_.emplace_back();
    emitter.row_bytes = row_bytes(columns);
    emitter.by_lane.resize(lanes);
  }
}

void Collectors::reduce(const Step& step) {
  const ir::Collector& collector = kernel_.reductions[step.instruction.immediate];
  const std::size_t word_bytes = width(collector.type) / 8;
  leaves_.resize(step.lanes.size() * collector.width * word_bytes);
  for (std::size_t word = 0; word < collector.width; ++word) {
    const Bits* bits = step.operand(word);
    for (const std::size_t lane : step.lanes)
      write_bits(&leaves_[(lane * collector.width + word) * word_bytes], bits[lane], word_bytes);
  }
  tally_.leaves.add(step.instruction.immediate, collector, step.first, std::bit_width(step.lanes.size() - 1),
                    collect::fold(collector, leaves_));
}

void Collectors::scatter(const Step& step) {
  const std::size_t k = step.instruction.immediate;
  const ir::Collector& collector = kernel_.tables[k];
  const std::span<std::byte> table = own_tables_[k].empty() ? job_.tables[k] : own_tables_[k];
  const Bits* cell = step.operand(0);
  const Bits* valid = step.operand(1);
  const Bits* component = step.operand(2);
  const Bits* value = step.operand(3);
  for (const std::size_t lane : step.lanes) {
    if (valid[lane] != 0)
      combine_into(collector, table, cell[lane] * collector.width + component[lane], value[lane]);
  }
}

void Collectors::emit(const Step& step) {
  Emitter& emitter = emitters_[step.instruction.immediate];
  if (!job_.room->take(step.lanes.size() * emitter.row_bytes)) return;
  for (const std::size_t lane : step.lanes) {
    Bytes& rows = emitter.by_lane[lane];
    rows.resize(rows.size() + emitter.row_bytes);
    std::byte* next = &rows[rows.size() - emitter.row_bytes];
    std::size_t operand = 0;
    for (const ir::Buffer& column : kernel_.emitters[step.instruction.immediate]) {
      for (std::size_t component = 0; component < column.width; ++component, next += column.stride())
        write_bits(next, step.operand(operand++)[lane], column.stride());
    }
  }
}

void Collectors::end_block(std::size_t lanes) {
  for (std::size_t k = 0; k < emitters_.size(); ++k) {
    Emitter& emitter = emitters_[k];
    for (Bytes& rows : std::span(emitter.by_lane).first(lanes)) {
      emitter.in_order.insert(emitter.in_order.end(), rows.begin(), rows.end());
      rows.clear();
      if (rows.capacity() > piece_bytes / lanes_) rows.shrink_to_fit();
      if (emitter.in_order.size() >= piece_bytes) hand_over(k);
    }
  }
}

void Collectors::hand_over(std::size_t emitter) {
  const Bytes rows = std::exchange(emitters_[emitter].in_order, {});
  if (rows.empty()) return;
  const std::size_t row_bytes = emitters_[emitter].row_bytes;
  collect::Emitted piece{emitter, first_, rows.size() / row_bytes};
  const std::byte* first_cell = rows.data();
  for (const ir::Buffer& column : kernel_.emitters[emitter]) {
    const Shape shape{static_cast<std::int64_t>(piece.count), column.width};
    auto* cells = static_cast<std::byte*>(piece.columns.emplace_back(column.type, shape).data());
    for (std::size_t row = 0; row < piece.count; ++row)
      std::memcpy(cells + row * column.cell_bytes(), first_cell + row * row_bytes, column.cell_bytes());
    first_cell += column.cell_bytes();
  }
  tally_.emitted.push_back(std::move(piece));
}

void Collectors::end_range() {
  for (std::size_t k = 0; k < emitters_.size(); ++k) hand_over(k);
}

void Collectors::merge_tables() {
  for (std::size_t k = 0; k < own_tables_.size(); ++k) {
    const std::size_t word_bytes = width(kernel_.tables[k].type) / 8;
    for (std::size_t word = 0; word < own_tables_[k].size() / word_bytes; ++word) {
      Bits bits = 0;
      std::memcpy(&bits, &own_tables_[k][word * word_bytes], word_bytes);
      combine_into(kernel_.tables[k], job_.tables[k], word, bits);
    }
  }
}

}  // namespace bridle::interp
