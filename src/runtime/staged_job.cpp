#include "runtime/staged_job.hpp"

#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "runtime/binding_steps.hpp"
#include "runtime/convert.hpp"
#include "runtime/footprint.hpp"
#include "runtime/params.hpp"
#include "runtime/results.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;

void zero(std::span<std::byte> bytes, const collect::Workers& workers) {
  constexpr std::size_t share = std::size_t{1} << 20;
  workers(divide_up(bytes.size(), share), [&](std::uint64_t k) {
    std::memset(&bytes[k * share], 0, std::min(share, bytes.size() - k * share));
  });
}

void copy_bytes(std::span<std::byte> to, std::span<const std::byte> from, const collect::Workers& workers) {
  Transfers transfers;
  transfers.pack({from.data(), DataType::u8, {std::ssize(from)}}, to.data());
  transfers.run(workers);
}

}  // namespace

StagedJob::StagedJob(const ir::Kernel& kernel, const Binding& binding, const Options& options,
                     const collect::Workers& workers)
    : kernel_(kernel),
      binding_(binding),
      workers_(workers),
      all_or_nothing_(options.all_or_nothing),
      room_(options.emit_limit),
      job_{.elements = *binding.elements,
           .element_worst_case = *binding.counted_worst_case,
           .room = &room_,
           .scratch_bytes = options.scratch_bytes,
           .cancel = options.cancel} {
  for (const auto& argument : binding.arguments) job_.arguments.push_back(*argument);
  job_.inputs.resize(kernel.inputs.size());
  job_.outputs.resize(kernel.outputs.size());
  job_.tables.resize(kernel.tables.size());

  stage_hidden_inputs(binding);
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    const BoundArray& array = binding.arrays[k];
    for (std::size_t field = 0; field < declared.fields.size(); ++field) {
      if (declared.kind == Kind::input) {
        job_.inputs[declared.first + field] =
            stage_input(declared, declared.fields[field], array.fields[field]);
      } else if (declared.kind != Kind::param && declared.kind != Kind::emit) {
        binding.portion ? stage_portion_result(declared, array, field) : stage_result(declared, array, field);
      }
    }
  }
  before_.run(workers);
  for (const std::span<std::byte> bytes : to_zero_) zero(bytes, workers);
}

void StagedJob::keep_first_values() {
  for (std::size_t k = 0; k < job_.outputs.size(); ++k) {
    const bool is_on_device = !job_.gpu.outputs.empty() && job_.gpu.outputs[k] != nullptr;
    if (is_on_device || (!kernel_.outputs[k].twin && !kernel_.outputs[k].preloaded)) continue;
    const auto [kept, is_new] = first_values_.try_emplace(k, DataType::u8, Shape{std::ssize(own_cells(k))});
    if (is_new) copy_bytes(bytes_of(kept->second), own_cells(k), workers_);
  }
}

void StagedJob::start_again() {
  room_.empty();
  for (const std::span<std::byte> table : job_.tables) zero(table, workers_);
  for (std::size_t k = 0; k < job_.outputs.size(); ++k) {
    if (kernel_.outputs[k].addressed && !kernel_.outputs[k].preloaded) zero(own_cells(k), workers_);
  }
  for (const auto& [k, values] : first_values_) copy_bytes(own_cells(k), bytes_of(values), workers_);
}

std::span<std::byte> StagedJob::own_cells(std::size_t output) const {
  const std::span<std::byte> all = job_.outputs[output];
  if (all.empty()) return all;
  return all.subspan(all.size() / job_.elements * own_elements(binding_).first,
                     own_share(all.size(), binding_));
}

std::span<std::byte> StagedJob::allocate(DataType type, const Shape& shape) {
  return bytes_of(scratch_.emplace_back(type, shape));
}

void StagedJob::stage_hidden_inputs(const Binding& binding) {
  for (std::size_t k = 0; k < kernel_.inputs.size(); ++k) {
    const ir::Buffer& input = kernel_.inputs[k];
    job_.inputs[k] = input.constant;
    if (!input.param) continue;
    const Array values = param_array(kernel_.params[*input.param].field, *binding.params[*input.param]);
    job_.inputs[k] = bytes_of(scratch_.emplace_back(Array::converted(values.view(), input.type)));
  }
}

std::span<const std::byte> StagedJob::stage_input(const ir::Declared& declared, const Field& field,
                                                  const BoundField& bound) {
  const ArrayView& view = *bound.input;
  if (!bound.input_is_copied)
    return {static_cast<const std::byte*>(view.data), byte_count(view.type, view.shape)};
  const std::span<std::byte> copy = allocate(field.type, view.shape);
  if (view.type == field.type) {
    before_.pack(view, copy.data());
  } else {
    convert(view, field.type, copy.data(), label_of(declared, field.name), workers_);
  }
  return copy;
}

std::span<std::byte> StagedJob::place_result(const Field& field, const Shape& shape,
                                             const BoundField& bound) {
  const MutableView* view = bound.output;
  if (is_written_in_place(bound, all_or_nothing_))
    return {static_cast<std::byte*>(view->data), byte_count(field.type, shape)};
  if (view == nullptr) return bytes_of(results_.try_emplace(field.name, field.type, shape).first->second);
  const std::span<std::byte> detour = allocate(field.type, shape);
  after_.unpack(detour.data(), *view);
  return detour;
}

std::span<std::byte> StagedJob::place_cut_result(const ir::Declared& declared, std::size_t field,
                                                 Shape shape) {
  const Field& result = declared.fields[field];
  const std::span<std::byte> whole = allocate(result.type, shape);
  const auto [first, end] = *binding_.rows;
  const std::uint64_t skipped = first == 0 ? 0 : whole.size() / shape[0] * first;
  shape[0] = end - first;
  const Array& cut = results_.try_emplace(result.name, result.type, shape).first->second;
  after_.unpack(whole.data() + skipped, {cut.data(), cut.type(), cut.shape()});
  wanted_.resize(kernel_.outputs.size(), {0, saturated});
  if (declared.kind != Kind::scan) wanted_[declared.first + field] = {skipped, bytes_of(cut).size()};
  return whole;
}

void StagedJob::stage_result(const ir::Declared& declared, const BoundArray& array, std::size_t field) {
  const BoundField& bound = array.fields[field];
  const Field& result = declared.fields[field];
  const std::size_t place = declared.first + field;
  const Shape shape = concatenated(*array.shape, result.shape);
  const std::span<std::byte> values = is_cut(declared, array, binding_)
                                          ? place_cut_result(declared, field, shape)
                                          : place_result(result, shape, bound);
  const bool is_callers = is_written_in_place(bound, all_or_nothing_);

  const auto words_for = [&](const ir::Collector& collector) {
    const DataType word = ir::stored_type(collector.type);
    const auto words =
        words_fit(collector, result) ? values : allocate(word, concatenated(*array.shape, {collector.width}));
    pending_.push_back({declared, field, values, words});
    return words;
  };
  if (declared.kind == Kind::reduce) {
    pending_.push_back({declared, field, values});
  } else if (declared.kind == Kind::scatter) {
    job_.tables[place] = words_for(kernel_.tables[place]);
    if (is_callers && job_.tables[place].data() == values.data()) to_zero_.push_back(values);
  } else if (declared.kind == Kind::scan) {
    job_.outputs[place] = words_for(*kernel_.outputs[place].scan);
  } else {
    const ir::Buffer& buffer = kernel_.outputs[place];
    job_.outputs[place] = values;
    if (buffer.twin) job_.inputs[*buffer.twin] = values;
    if (declared.kind == Kind::inout && !is_callers)
      before_.pack(bound.input != nullptr ? *bound.input : read_only(*bound.output), values.data());
    if (declared.kind == Kind::output && is_callers && buffer.addressed) to_zero_.push_back(values);
  }
}

void StagedJob::stage_portion_result(const ir::Declared& declared, const BoundArray& array,
                                     std::size_t field) {
  if (declared.kind == Kind::reduce) return;
  const Field& result = declared.fields[field];
  const std::size_t place = declared.first + field;
  const ir::Collector* collector = collector_of(kernel_, declared, field);
  const DataType type = collector != nullptr ? ir::stored_type(collector->type) : result.type;
  const Shape cell =
      concatenated(*array.sizes, collector != nullptr ? Shape{collector->width} : result.shape);
  if (declared.kind == Kind::scatter) {
    job_.tables[place] = bytes_of(results_.try_emplace(result.name, type, cell).first->second);
    return;
  }
  const std::uint64_t each = byte_count(type, cell);
  const auto [first, count] = *binding_.portion;
  SparseArray& values = sparse_.emplace_back(saturating_mul(each, job_.elements));
  values.will_fill(each * first, each * count);
  const Array own = values.piece(each * first, type, concatenated({static_cast<std::int64_t>(count)}, cell));
  results_.emplace(result.name, own);
  job_.outputs[place] = values.whole();
  if (kernel_.outputs[place].twin) job_.inputs[*kernel_.outputs[place].twin] = values.whole();
  if (declared.kind != Kind::inout) return;
  const BoundField& bound = array.fields[field];
  ensure(bound.input != nullptr && !bound.input_is_copied, "a portion's `inout` is not a plain input");
  before_.pack({static_cast<const std::byte*>(bound.input->data) + each * first, type, own.shape()},
               own.data());
}

std::uint64_t StagedJob::bytes() const {
  std::uint64_t total = 0;
  for (const auto& input : job_.inputs) total += input.size();
  for (std::size_t k = 0; k < job_.outputs.size(); ++k)
    total += kernel_.outputs[k].twin ? 0 : job_.outputs[k].size();
  for (const auto& table : job_.tables) total += table.size();
  return total;
}

std::uint64_t StagedJob::allocated_bytes() const {
  std::uint64_t total = 0;
  for (const Array& array : scratch_) total += bytes_of(array).size();
  for (const auto& [name, array] : results_) total += bytes_of(array).size();
  return total;
}

StagedJob::Results StagedJob::deliver(backend::Tally tally) {
  for (const auto& [declared, field, values, words] : pending_) {
    const DataType type = declared.fields[field].type;
    const std::size_t place = declared.first + field;
    if (declared.kind == Kind::reduce) {
      decode_total(declared, type, tally.leaves.total(place, kernel_.reductions[place]), values);
    } else {
      decode_words(declared, type, words, values, workers_);
    }
  }
  for (const ir::Declared& declared : kernel_.declared) {
    if (binding_.portion && declared.kind == Kind::reduce)
      results_.emplace(declared.name, array_of(tally.leaves.packed(declared.first)));
  }
  results_.merge(join_emitted(kernel_, std::move(tally.emitted), workers_));
  return std::move(results_);
}

}  // namespace bridle::runtime
