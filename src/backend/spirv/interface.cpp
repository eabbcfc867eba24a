#include "backend/spirv/interface.hpp"

#include <algorithm>

namespace bridle::spirv {

using enum ir::Type;

backend::Tally Ledger::tally(std::uint64_t first) const {
  backend::Tally total{.work = early_work};
  for (const Counter& counter : counters) total.work = saturating_add(total.work, counter.work);
  if (fault_site != 0) {
    total.fault = {.element = first + (~fault_site >> 32),
                   .site = static_cast<std::uint32_t>(~fault_site),
                   .detail = ~fault_detail_high << 32 | static_cast<std::uint32_t>(~fault_detail_low)};
  }
  return total;
}

Bindings::Stacks Bindings::Stacks::of_slice(std::uint64_t elements, std::uint64_t row_length,
                                            std::uint32_t height) {
  const std::uint64_t band = row_length * height;
  return {static_cast<std::uint32_t>(row_length),
          static_cast<std::uint32_t>(elements / band * row_length + std::min(elements % band, row_length))};
}

Packer::Packer(const Header& header) {
  add(u64, header.first).add(u64, header.allowance).add(u64, header.ledger);
  add(u32, header.count).add(u32, header.rounds).add(u32, header.zero);
}

Packer& Packer::add(ir::Type type, ir::Bits bits) {
  words_.push_back(static_cast<std::uint32_t>(bits));
  if (ir::width(type) == 64) words_.push_back(static_cast<std::uint32_t>(bits >> 32));
  return *this;
}

Packer& Packer::add(const Bindings& bindings) {
  if (bindings.stacks) add(u32, bindings.stacks->row_length).add(u32, bindings.stacks->count);
  if (bindings.locals) add(u64, *bindings.locals);
  for (const std::uint64_t address : bindings.inputs) add(u64, address);
  for (const Bindings::Window& window : bindings.windows) {
    add(u64, window.address).add(u64, window.cells);
    for (const Bindings::Window::Piece& piece : window.pieces) add(u64, piece.first).add(u64, piece.shift);
  }
  for (const std::uint64_t address : bindings.outputs) add(u64, address);
  for (const std::uint64_t address : bindings.totals) add(u64, address);
  for (const Bindings::Table& table : bindings.tables) add(u64, table.address).add(u32, table.words);
  for (const Bindings::Emitter& emitter : bindings.emitters) {
    add(u64, emitter.starts).add(u64, emitter.counts).add(u64, emitter.skipped).add(u32, emitter.room);
    for (const std::uint64_t address : emitter.columns) add(u64, address);
  }
  return *this;
}

Packer& Packer::add(const ir::Values& uniforms, std::span<const ir::Bits> prologue) {
  for (const ir::Value uniform : uniforms) add(uniform.type, prologue[uniform.id]);
  return *this;
}

std::vector<std::uint32_t> Packer::words() const {
  std::vector<std::uint32_t> padded = words_;
  padded.resize(std::max(padded.size(), pushed_words));
  return padded;
}

}  // namespace bridle::spirv
