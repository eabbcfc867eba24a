#include "backend/interp/memory.hpp"

#include "base/failure.hpp"

#include <bit>
#include <cstring>
#include <span>

namespace bridle::interp {
namespace {

using ir::Bits;

static_assert(std::endian::native == std::endian::little, "a stored value is the low bytes of its Bits");

// A copy of a constant size is one instruction.
void copy_value(void* to, const void* from, std::size_t bytes) {
  switch (bytes) {
    case 1: std::memcpy(to, from, 1); break;
    case 2: std::memcpy(to, from, 2); break;
    case 4: std::memcpy(to, from, 4); break;
    default: std::memcpy(to, from, 8);
  }
}

template <class Byte>
class Cells {
 public:
  Cells(const ir::Buffer& buffer, std::span<Byte> bytes, std::uint64_t skipped_bytes)
      : data_(bytes.data()),
        stride_(buffer.stride()),
        width_(buffer.width),
        count_(bytes.empty() ? 0 : bytes.size() / buffer.cell_bytes()),
        skipped_(skipped_bytes == 0 ? 0 : skipped_bytes / buffer.cell_bytes()) {}

  Bits read(Bits cell, Bits component) const {
    Bits bits = 0;
    copy_value(&bits, at(cell, component), stride_);
    return bits;
  }

  void write(Bits cell, Bits component, Bits bits) const { copy_value(at(cell, component), &bits, stride_); }

  // For operands that are (cell, valid, component).
  void read_all(const Step& step) const {
    const Bits* cell = step.operand(0);
    const Bits* valid = step.operand(1);
    const Bits* component = step.operand(2);
    Bits* result = step.result();
    for (const std::size_t lane : step.lanes)
      result[lane] = valid[lane] != 0 ? read(cell[lane], component[lane]) : 0;
  }

 private:
  Byte* at(Bits cell, Bits component) const {
    cell -= skipped_;
    if (cell >= count_ || component >= width_) broken("a place is outside its array");
    return data_ + (cell * width_ + component) * stride_;
  }

  Byte* data_;
  std::size_t stride_;
  std::size_t width_;
  std::size_t count_;
  std::size_t skipped_;
};

Cells<const std::byte> input_cells(const ir::Kernel& kernel, const backend::Job& job, std::uint64_t input) {
  std::uint64_t skipped = 0;
  for (std::size_t k = 0; k < job.skipped_bytes.size(); ++k)
    skipped = kernel.outputs[k].twin == input ? job.skipped_bytes[k] : skipped;
  return {kernel.inputs[input], job.inputs[input], skipped};
}

Cells<std::byte> output_cells(const ir::Kernel& kernel, const backend::Job& job, std::uint64_t output) {
  return {kernel.outputs[output], job.outputs[output],
          job.skipped_bytes.empty() ? 0 : job.skipped_bytes[output]};
}

using ir::Whole;

// For an index that is outside.
std::optional<Bits> moved_inside(Whole index, Whole length, ir::Edge edge) {
  if (length == 0 || edge == ir::Edge::fault || edge == ir::Edge::zero) return std::nullopt;
  return edge == ir::Edge::wrap ? (index % length + length) % length : index < 0 ? 0 : length - 1;
}

}  // namespace

void write_bits(std::byte* to, Bits bits, std::size_t bytes) { copy_value(to, &bits, bytes); }

void Memory::load_own(const Step& step) const {
  const Cells cells = input_cells(kernel_, job_, step.instruction.immediate);
  const Bits* component = step.operand(0);
  Bits* result = step.result();
  for (const std::size_t lane : step.lanes) result[lane] = cells.read(step.first + lane, component[lane]);
}

void Memory::load(const Step& step) const {
  input_cells(kernel_, job_, step.instruction.immediate).read_all(step);
}

void Memory::store(const Step& step) const {
  const Cells cells = output_cells(kernel_, job_, step.instruction.immediate);
  for (std::size_t component = 0; component < step.instruction.operands.size(); ++component) {
    const Bits* bits = step.operand(component);
    for (const std::size_t lane : step.lanes) cells.write(step.first + lane, component, bits[lane]);
  }
}

void Memory::fetch(const Step& step) const {
  output_cells(kernel_, job_, step.instruction.immediate).read_all(step);
}

void Memory::put(const Step& step) const {
  const Cells cells = output_cells(kernel_, job_, step.instruction.immediate);
  const Bits* cell = step.operand(0);
  const Bits* valid = step.operand(1);
  const Bits* component = step.operand(2);
  const Bits* bits = step.operand(3);
  for (const std::size_t lane : step.lanes) {
    if (valid[lane] != 0) cells.write(cell[lane], component[lane], bits[lane]);
  }
}

std::uint32_t& Memory::local(std::size_t lane, Bits index) {
  if (index >= kernel_.local_words) broken("a place is outside the element's own memory");
  return locals_[lane * kernel_.local_words + index];
}

void Memory::get_local(const Step& step) {
  const Bits* index = step.operand(0);
  const Bits* valid = step.operand(1);
  Bits* result = step.result();
  for (const std::size_t lane : step.lanes) result[lane] = valid[lane] != 0 ? local(lane, index[lane]) : 0;
}

void Memory::set_local(const Step& step) {
  const Bits* index = step.operand(0);
  const Bits* valid = step.operand(1);
  const Bits* word = step.operand(2);
  for (const std::size_t lane : step.lanes) {
    if (valid[lane] != 0) local(lane, index[lane]) = static_cast<std::uint32_t>(word[lane]);
  }
}

std::optional<backend::Fault> Memory::locate(const Step& step) const {
  const ir::Values& operands = step.instruction.operands;
  const Bits cell_mask = all_ones(step.instruction.results[0].type);
  Bits* cell = step.result(0);
  Bits* valid = step.result(1);
  for (const std::size_t lane : step.lanes) {
    cell[lane] = 0;
    valid[lane] = 1;
  }
  std::optional<backend::Fault> fault;
  for (std::size_t axis = 0; 2 * axis < operands.size(); ++axis) {
    const auto site = static_cast<std::uint32_t>(step.instruction.immediate + axis);
    const ir::Edge edge = kernel_.sites[site].edge;
    const ir::Type type = operands[2 * axis].type;
    const Bits* indices = step.operand(2 * axis);
    const Bits* lengths = step.operand(2 * axis + 1);
    for (const std::size_t lane : step.lanes) {
      const Whole index = whole_of(type, indices[lane]);
      const std::optional<Bits> place =
          index >= 0 && index < lengths[lane] ? indices[lane] : moved_inside(index, lengths[lane], edge);
      cell[lane] = (cell[lane] * lengths[lane] + place.value_or(0)) & cell_mask;
      if (place) continue;
      valid[lane] = 0;
      if (edge == ir::Edge::fault && (!fault || step.first + lane < fault->element))
        fault = {step.first + lane, site, indices[lane]};
    }
  }
  return fault;
}

}  // namespace bridle::interp
