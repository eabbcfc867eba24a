#include "runtime/bound_device_arrays.hpp"

#include "runtime/footprint.hpp"
#include "runtime/views.hpp"

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;
using Side = DeviceMemory::Side;

// A scan works on sixteen cells at a time, so it may touch that many past the end.
constexpr std::uint64_t cells_past_a_scan = 16;

bool suits(const ArrayView& view, const ir::Buffer& buffer) {
  const Array& whole = view.on_device->mirror;
  const std::uint64_t overhang = buffer.cell_bytes() * (buffer.scan ? cells_past_a_scan : 1);
  return view.data == whole.data() && byte_count(view.type, view.shape) == bytes_of(whole).size() &&
         overhang <= backend::DeviceBuffer::margin;
}

// Whether what a backend writes is the result as it stands.
bool needs_no_decoding(const ir::Kernel& kernel, const ir::Declared& declared, std::size_t field) {
  if (declared.kind != Kind::scan) return declared.kind == Kind::output || declared.kind == Kind::inout;
  return declared.fold == ir::Fold::sum &&
         words_fit(*kernel.outputs[declared.first + field].scan, declared.fields[field]);
}

}  // namespace

BoundDeviceArrays::BoundDeviceArrays(const ir::Kernel& kernel, const Binding& binding, bool all_or_nothing) {
  const auto for_each_field = [&](const auto& visit) {
    for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
      const std::vector<BoundField>& fields = binding.arrays[k].fields;
      for (std::size_t field = 0; field < fields.size(); ++field)
        visit(kernel.declared[k], field, fields[field]);
    }
  };
  // Inputs first, since one of them may be an output too.
  for_each_field([&](const ir::Declared& declared, std::size_t field, const BoundField& bound) {
    if (bound.input == nullptr || bound.input->on_device == nullptr) return;
    const std::size_t place = declared.first + field;
    if (declared.kind != Kind::input || bound.input_is_copied || !suits(*bound.input, kernel.inputs[place]))
      return bring_to_host(*bound.input);
    usable_.push_back({.memory = bound.input->on_device, .input = place, .is_read = true});
  });
  for_each_field([&](const ir::Declared& declared, std::size_t field, const BoundField& bound) {
    if (bound.output != nullptr && bound.output->on_device != nullptr)
      add_output(kernel, declared, field, is_written_in_place(bound, all_or_nothing), *bound.output);
  });
}

void BoundDeviceArrays::add_output(const ir::Kernel& kernel, const ir::Declared& declared, std::size_t field,
                                   bool is_in_place, const MutableView& view) {
  const std::size_t place = declared.first + field;
  const bool is_inout = declared.kind == Kind::inout;
  if (is_in_place && needs_no_decoding(kernel, declared, field) &&
      suits(read_only(view), kernel.outputs[place])) {
    usable_.push_back({view.on_device, kernel.outputs[place].twin, place, is_inout});
    if (is_inout) return;
  } else {
    view.on_device->update(Side::host);
  }
  view.on_device->note_written(Side::host);
}

void BoundDeviceArrays::place(backend::Job& job, const backend::Backend* sole, bool keeps_outputs) {
  if (usable_.empty()) return;
  job.gpu.inputs.assign(job.inputs.size(), nullptr);
  job.gpu.outputs.assign(job.outputs.size(), nullptr);
  for (const auto& [memory, input, output, is_read] : usable_) {
    const Side side = sole != nullptr && memory->buffer->is_on(*sole) ? Side::device : Side::host;
    if (is_read || keeps_outputs) memory->update(side);
    if (output) memory->note_written(side);
    if (side == Side::host) continue;
    if (input) job.gpu.inputs[*input] = memory->buffer.get();
    if (output) job.gpu.outputs[*output] = memory->buffer.get();
    spends_first_values_ = spends_first_values_ || (output && is_read);
  }
}

void BoundDeviceArrays::bring_outputs_to_host() const {
  for (const Usable& each : usable_) {
    if (each.output) each.memory->update(Side::host);
  }
}

}  // namespace bridle::runtime
