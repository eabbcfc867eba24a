#include "runtime/footprint.hpp"

#include "runtime/pipeline/survey.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;

// The most elements that one thread runs at once, and the threads that a job's scratch is meant for.
constexpr std::uint64_t group_lanes = 128;
constexpr std::uint64_t scratch_threads = 64;
constexpr std::uint64_t most_scratch_bytes = std::uint64_t{128} << 20;

}  // namespace

const ir::Collector* collector_of(const ir::Kernel& kernel, const ir::Declared& declared, std::size_t field) {
  if (declared.kind == Kind::scatter) return &kernel.tables[declared.first + field];
  return declared.kind == Kind::scan ? &*kernel.outputs[declared.first + field].scan : nullptr;
}

std::uint64_t own_share(std::uint64_t whole, const Binding& binding) {
  if (!binding.portion || binding.elements == 0U) return whole;
  return whole / *binding.elements * binding.portion->count;
}

std::uint64_t value_bytes(const Field& field) { return byte_count(field.type, field.shape); }

bool words_fit(const ir::Collector& collector, const Field& result) {
  return cell_bytes(collector) == value_bytes(result);
}

Footprint footprint_of(const ir::Kernel& kernel, const Binding& binding, bool all_or_nothing) {
  if (binding.survey) return binding.survey->footprint;
  Footprint footprint;
  std::uint64_t tables = 0;
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    const BoundArray& array = binding.arrays[k];
    if (declared.kind == Kind::param || declared.kind == Kind::emit) continue;
    footprint.is_whole = footprint.is_whole && array.shape;
    std::uint64_t cells = array.shape ? count_of(*array.shape, {}) : 0;
    if (has_domain_shape(declared.kind)) cells = own_share(cells, binding);
    const auto add = [&](std::uint64_t& total, std::uint64_t bytes_each) {
      total = saturating_add(total, saturating_mul(cells, bytes_each));
    };
    for (std::size_t field = 0; field < declared.fields.size(); ++field) {
      const BoundField& bound = array.fields[field];
      const ir::Collector* collector = collector_of(kernel, declared, field);
      if (declared.kind == Kind::scatter) add(tables, cell_bytes(*collector));
      if (binding.portion && declared.kind != Kind::input) {
        if (declared.kind != Kind::reduce)
          add(footprint.arrays,
              collector != nullptr ? cell_bytes(*collector) : value_bytes(declared.fields[field]));
        continue;
      }
      if (declared.kind == Kind::input ? bound.input_is_copied : !is_written_in_place(bound, all_or_nothing))
        add(footprint.arrays, value_bytes(declared.fields[field]));
      if (array.shape && is_cut(declared, array, binding)) {
        const std::uint64_t kept = count_of(*delivered_shape(declared, array, binding), {});
        footprint.arrays =
            saturating_add(footprint.arrays, saturating_mul(kept, value_bytes(declared.fields[field])));
      }
      if (collector != nullptr && !words_fit(*collector, declared.fields[field]))
        add(footprint.arrays, cell_bytes(*collector));
    }
  }
  for (const ir::Buffer& input : kernel.inputs) {
    if (!input.param) continue;
    const std::uint64_t values = count_of(kernel.params[*input.param].field.shape, {});
    footprint.arrays = saturating_add(footprint.arrays, values * input.stride());
  }

  footprint.least_scratch = kernel.local_words * sizeof(std::uint32_t) * group_lanes;
  const std::uint64_t threads = std::min(own_elements(binding).count, scratch_threads);
  footprint.more_scratch =
      std::min(saturating_mul(saturating_add(footprint.least_scratch, tables), threads), most_scratch_bytes);
  return footprint;
}

}  // namespace bridle::runtime
