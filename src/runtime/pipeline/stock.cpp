#include "runtime/pipeline/stock.hpp"

#include "base/failure.hpp"
#include "runtime/binding_steps.hpp"
#include "runtime/convert.hpp"
#include "runtime/device_memory.hpp"
#include "runtime/transfers.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <ranges>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;
using Side = DeviceMemory::Side;

// A Field's declaration has the name up to its first dot.
std::string_view declared_name(std::string_view field) { return field.substr(0, field.find('.')); }

// From a packed view, `skipped` bytes into it.
void copy_out(const MutableView& from, std::uint64_t skipped, const MutableView& to,
              const collect::Workers& workers) {
  const std::byte* const start = static_cast<const std::byte*>(from.data) + skipped;
  if (to.on_device != nullptr) to.on_device->update(Side::host);
  if (from.on_device != nullptr && is_plain(read_only(to))) {
    from.on_device->read({static_cast<std::byte*>(to.data), byte_count(to.type, to.shape)},
                         start - bytes_of(from.on_device->mirror).data());
  } else {
    bring_to_host(read_only(from));
    Transfers transfers;
    transfers.unpack(start, to);
    transfers.run(workers);
  }
  if (to.on_device != nullptr) to.on_device->note_written(Side::host);
}

}  // namespace

Stock::Stock(Engine& engine, const Assignment& job, bool is_static, const std::optional<OpenDevice>& gpu,
             const collect::Workers& workers)
    : job_(job),
      workers_(workers),
      uncancelled_(engine.workers()),
      is_on_gpu_(gpu.has_value()),
      temporaries_(engine, is_static) {
  if (gpu) temporaries_.use_gpu(*gpu, job.options.device_memory.value_or(saturated));
  const std::vector<ir::Declared>& all = pipeline_.declared();
  for (std::size_t k = 0; k < all.size(); ++k) {
    for (std::size_t field = 0; field < all[k].fields.size(); ++field)
      take_given(all[k], all[k].fields[field], job.binding.arrays[k].fields[field]);
  }
}

void Stock::take_given(const ir::Declared& declared, const Field& field, const BoundField& bound) {
  if (bound.output != nullptr)
    outputs_[field.name] = {bound.output, bound.output_is_plain && !job_.options.all_or_nothing,
                            declared.kind == Kind::inout};
  if (declared.kind != Kind::input && declared.kind != Kind::inout) return;
  may_overlap_outputs_ |= bound.input_is_copied;
  const ArrayView view = bound.input != nullptr ? *bound.input : read_only(*bound.output);
  std::shared_ptr<Value>& value = scope_.arrays[field.name];
  const bool is_sent_once = pipeline_.repeat > 1 && view.on_device == nullptr &&
                            temporaries_.has_room_on_gpu(byte_count(view.type, view.shape));
  if (!is_sent_once && bound.input == nullptr) value = use_output(field.name, view.shape);
  if (!is_sent_once && bound.input != nullptr && !bound.input_is_copied) {
    value = std::make_shared<Value>(MutableView{.data = const_cast<void*>(view.data),
                                                .type = view.type,
                                                .shape = view.shape,
                                                .on_device = view.on_device},
                                    false);
  }
  if (value) return;
  value = temporaries_.make(field.type, view.shape);
  fill(*value, view, label_of(declared, field.name));
}

void Stock::fill(const Value& value, const ArrayView& from, const Label& label) const {
  const MutableView& to = value.view;
  bring_to_host(from);
  if (value.keeper && to.on_device != nullptr && from.type == to.type && is_plain(from))
    return to.on_device->assign(from);
  bring_to_host(read_only(to));
  if (from.type == to.type) {
    Transfers transfers;
    transfers.pack(from, to.data);
    transfers.run(workers_);
  } else {
    convert(from, to.type, to.data, label, workers_);
  }
  if (to.on_device != nullptr) to.on_device->note_written(Side::host);
}

std::shared_ptr<Value> Stock::use_output(const std::string& name, const Shape& shape) {
  const auto found = outputs_.find(name);
  if (found == outputs_.end()) return nullptr;
  Output& output = found->second;
  if (!output.can_be_written || !output.use.expired() || output.view->shape != shape) return nullptr;
  auto value = std::make_shared<Value>(*output.view);
  output.use = value;
  return value;
}

bool Stock::is_callers(const std::shared_ptr<Value>& value) const {
  return std::ranges::any_of(outputs_ | std::views::values,
                             [&](const Output& output) { return output.use.lock() == value; });
}

// `last_port` is null unless these are the values that the caller gets.
std::shared_ptr<Value> Stock::place(const Field& field, const Shape& shape, const Pipeline::Port* last_port) {
  const auto output = outputs_.find(field.name);
  const bool is_bound = output != outputs_.end();
  const bool stays_on_gpu = is_on_gpu_ && last_port != nullptr && last_port->last_taker != 0 &&
                            !(is_bound && output->second.view->on_device != nullptr);
  if (last_port != nullptr && !stays_on_gpu) {
    if (!is_bound && !job_.binding.rows) return value_of(Array(field.type, shape));
    if (std::shared_ptr<Value> value = use_output(field.name, shape)) return value;
  }
  return temporaries_.make(field.type, shape);
}

Values Stock::place_results(const ir::Kernel& kernel, std::size_t first, std::size_t end, bool is_last_step,
                            Binding& binding) {
  std::map<std::string_view, const Pipeline::Port*> last_ports;
  for (std::size_t stage = first; stage < end && is_last_step; ++stage) {
    const std::vector<Pipeline::Port>& ports = pipeline_.stages[stage].ports;
    for (std::size_t k = 0; k < ports.size(); ++k) {
      if (ports[k].is_visible) last_ports[pipeline_.declared_at({stage, k}).name] = &ports[k];
    }
  }
  Values placed;
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    for (std::size_t each = 0; each < declared.fields.size() && has_domain_shape(declared.kind); ++each) {
      const Field& field = declared.fields[each];
      const Shape shape = concatenated(*binding.arrays[k].shape, field.shape);
      std::shared_ptr<Value>* const old =
          declared.kind == Kind::inout ? &scope_.arrays.at(field.name) : nullptr;
      std::shared_ptr<Value>& value = placed[field.name];
      const bool is_in_place = old != nullptr && old->use_count() == 1 && (*old)->is_writable;
      value = is_in_place ? *old : place(field, shape, last_ports[declared.name]);
      if (old != nullptr && !is_in_place) fill(*value, read_only((*old)->view), {});
      has_spent_given_ |= is_callers(value) && (outputs_.at(field.name).is_inout || may_overlap_outputs_);
      binding.arrays[k].fields[each] = {.output = &value->view, .output_is_plain = true};
    }
  }
  return placed;
}

void Stock::take_results(std::size_t first, std::size_t end, const Values& placed, Results collected) {
  for (const auto& [name, value] : placed) scope_.arrays[name] = value;
  for (auto& [name, array] : collected) scope_.arrays[name] = value_of(std::move(array));
  // Only the last result of each name, up to here, tells whether the name is still needed.
  std::map<std::string_view, Pipeline::Place> latest;
  for (std::size_t stage = first; stage < end; ++stage) {
    const std::vector<Pipeline::Port>& ports = pipeline_.stages[stage].ports;
    for (std::size_t k = 0; k < ports.size(); ++k) {
      const ir::Declared& declared = pipeline_.declared_at({stage, k});
      if (is_result(declared.kind) || ports[k].source)
        latest[declared.name] = is_result(declared.kind) ? Pipeline::Place{stage, k} : *ports[k].source;
    }
  }
  std::erase_if(scope_.arrays, [&](const auto& entry) {
    const auto found = latest.find(declared_name(entry.first));
    return found != latest.end() && !pipeline_.outlives(found->second, end);
  });
}

void Stock::feed() {
  Values arrays;
  for (const auto& [result, target, is_param] : pipeline_.feeds) {
    const std::shared_ptr<Value>& value = scope_.arrays.at(result);
    (is_param ? scope_.fed_params : arrays)[target] = value;
    // So that an output of the caller's never ends up holding another result.
    if (result != target && is_callers(value)) value->is_writable = false;
  }
  for (const ir::Declared& declared : pipeline_.declared()) {
    if (declared.kind != Kind::input) continue;
    for (const Field& field : declared.fields) arrays.try_emplace(field.name, scope_.arrays.at(field.name));
  }
  scope_.arrays = std::move(arrays);
}

Array Stock::hand_over(const std::shared_ptr<Value>& value, bool is_cut) const {
  if (value->array && !is_cut) return *value->array;
  Shape shape = value->view.shape;
  std::uint64_t skipped = 0;
  if (is_cut) {
    const auto [first, end] = *job_.binding.rows;
    skipped = first == 0 ? 0 : byte_count(value->view.type, value->view.shape) / shape[0] * first;
    shape[0] = end - first;
  }
  Array array(value->view.type, shape);
  copy_out(value->view, skipped, {array.data(), array.type(), shape}, workers_);
  return array;
}

Stock::Results Stock::deliver() {
  Results results;
  for (const ir::Declared& declared : pipeline_.declared()) {
    if (!is_result(declared.kind)) continue;
    for (const Field& field : declared.fields) {
      const std::shared_ptr<Value>& value = scope_.arrays.at(field.name);
      if (const auto output = outputs_.find(field.name); output != outputs_.end()) {
        require_shape(field, output->second.view->shape, value->view.shape);
        continue;
      }
      const bool is_cut = job_.binding.rows && has_domain_shape(declared.kind);
      const Shape& shape = value->view.shape;
      if (is_cut)
        require_rows(*job_.binding.rows, declared, {shape.begin(), shape.end() - std::ssize(field.shape)});
      results.emplace(field.name, hand_over(value, is_cut));
    }
  }
  for (const auto& [name, output] : outputs_) {
    if (!job_.options.all_or_nothing) break;
    // So that no GPU can fail with the caller's arrays half written.
    bring_to_host(read_only(scope_.arrays.at(name)->view));
    bring_to_host(read_only(*output.view));
  }
  // Once the caller's arrays start to change, the job is past cancelling.
  for (const auto& [name, output] : outputs_) {
    const std::shared_ptr<Value>& value = scope_.arrays.at(name);
    if (output.use.lock() == value) continue;
    has_spent_given_ = true;
    copy_out(value->view, 0, *output.view, uncancelled_);
  }
  return results;
}

}  // namespace bridle::runtime
