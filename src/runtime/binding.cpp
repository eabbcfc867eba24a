#include "runtime/binding.hpp"

#include "analysis/worst_case.hpp"
#include "base/failure.hpp"
#include "lang/suggest.hpp"
#include "runtime/binding_steps.hpp"
#include "runtime/pipeline/survey.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;
using Count = std::optional<std::uint64_t>;

Count sum(Count a, Count b) { return a && b ? Count(saturating_add(*a, *b)) : std::nullopt; }
Count product(Count a, Count b) { return a && b ? Count(saturating_mul(*a, *b)) : std::nullopt; }

void bound_work(const ir::Kernel& kernel, const Source& source, Binding& binding) {
  const analysis::WorstCase worst = analysis::element_worst_case(kernel, binding.arguments);
  if (worst.negative_limit) {
    throw source.error(Status::bad_input,
                       {kernel.sites[worst.negative_limit->site].span,
                        fmt::format("this loop's limit is negative, {}", worst.negative_limit->limit)});
  }
  Count rows = 0;
  Count tables = 0;
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    Count& total = declared.kind == Kind::scatter ? tables : rows;
    if (!declared.sizes.empty()) total = sum(total, sized_values(declared, binding.arrays[k]));
  }
  binding.counted_worst_case = worst.ops;
  if (worst.ops) binding.element_emitted_bytes = worst.emitted_bytes;
  binding.element_worst_case = sum(worst.ops, rows);
  const Count elements = binding.portion ? binding.portion->count : binding.elements;
  // A job's tables count once, however many portions fill them.
  if (own_elements(binding).first != 0) tables = 0;
  binding.fixed_work = sum(product(rows, elements), tables);
  binding.worst_case = sum(product(worst.ops, elements), binding.fixed_work);
}

bool covers_domain(const ir::Kernel& kernel, const Binding& binding, const std::optional<Shape>& input) {
  if (!input || !binding.domain) return true;
  if (count_of(*input, {}) < *binding.elements) return false;
  return kernel.axes == 1 || (input->size() == kernel.axes &&
                              std::equal(input->begin() + 1, input->end(), binding.domain->begin() + 1));
}

}  // namespace

backend::Variant variant_of(const ir::Kernel& kernel, const Binding& binding) {
  using backend::Variant;
  Variant variant{std::vector<bool>(kernel.inputs.size()), std::vector<bool>(kernel.tables.size()),
                  binding.counted_worst_case.value_or(0) > Variant::short_element_ops,
                  binding.counted_worst_case.value_or(0) > Variant::quick_element_ops};
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    const std::optional<Shape>& shape = binding.arrays[k].shape;
    for (std::size_t place = declared.first; place < declared.first + declared.fields.size(); ++place) {
      if (declared.kind == Kind::input)
        variant.covered[place] = declared.read_at_own && covers_domain(kernel, binding, shape);
      if (declared.kind == Kind::scatter) {
        variant.small_tables[place] =
            !shape ||
            saturating_mul(count_of(*shape, {}), kernel.tables[place].width) <= Variant::small_table_words;
      }
    }
  }
  for (const ir::Buffer& output : kernel.outputs) {
    if (output.twin) variant.covered[*output.twin] = true;
  }
  return variant;
}

Count sized_values(const ir::Declared& declared, const BoundArray& array) {
  if (!array.sizes) return std::nullopt;
  std::uint64_t lanes = 0;
  for (const Field& field : declared.fields) lanes += count_of(field.shape, {});
  return product(lanes, count_of(*array.sizes, {}));
}

void require_rows(Rows rows, const Declaration& declared, const Shape& shape) {
  if (!shape.empty() && rows.end <= shape.front()) return;
  fail(Status::bad_input, "the rows up to {} were asked for, but {} has the shape {}", rows.end,
       label_of(declared, declared.name), shape_text(shape));
}

void bind_rows(const ir::Kernel& kernel, const Arguments& given, Binding& binding) {
  if (!given.rows) return;
  binding.rows = given.rows;
  const auto [first, end] = *given.rows;
  if (first < 0 || end < first) fail(Status::bad_input, "the rows from {} up to {} are no range", first, end);
  bool cuts_any = false;
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    const std::optional<Shape>& shape = binding.arrays[k].shape;
    if (!is_cut(declared, binding.arrays[k], binding)) continue;
    cuts_any = true;
    if (shape) require_rows(*given.rows, declared, *shape);
  }
  if (!cuts_any)
    fail(Status::bad_input,
         "rows were asked for, but no output, inout or scan is left for Bridle to allocate");
}

std::optional<Shape> delivered_shape(const Declaration& declared, const BoundArray& array,
                                     const Binding& binding) {
  std::optional<Shape> shape = array.shape;
  if (shape && is_cut(declared, array, binding)) shape->front() = binding.rows->end - binding.rows->first;
  return shape;
}

Binding bind(const ir::Kernel& kernel, const Source& source, const Arguments& arguments,
             std::span<const std::string> unknown) {
  Binding binding;
  check_names(kernel, arguments);
  bind_arrays(kernel, arguments, binding);
  bind_params(kernel, arguments, unknown, binding);
  find_shapes(kernel, source, arguments, binding);
  bind_rows(kernel, arguments, binding);
  bound_work(kernel, source, binding);
  binding.variant = variant_of(kernel, binding);
  return binding;
}

void confine_to_portion(const ir::Kernel& kernel, const Source& source, backend::Range portion,
                        Binding& binding) {
  if (saturating_add(portion.first, portion.count) > *binding.elements)
    fail(Status::bad_input, "the job has only {} elements, and so no such portion", *binding.elements);
  binding.portion = portion;
  bound_work(kernel, source, binding);
}

void require_complete(const Binding& binding) {
  std::string names;
  for (const std::string& name : binding.missing) names += (names.empty() ? "" : ", ") + lang::ticked(name);
  if (!names.empty()) fail(Status::bad_input, "the kernel needs {}, and none was given", names);
  if (binding.survey) return require_domains(*binding.survey);
  if (!binding.domain)
    fail(Status::bad_input,
         "the kernel has no input to take its domain from, so it needs a shape, or a `domain(...)` of its "
         "own");
  ensure(binding.worst_case && std::ranges::all_of(binding.arguments, &Count::has_value),
         "a size depends on another");
}

}  // namespace bridle::runtime
