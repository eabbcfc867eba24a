#include "runtime/pipeline/survey.hpp"

#include "base/failure.hpp"
#include "lang/suggest.hpp"
#include "runtime/binding_steps.hpp"
#include "runtime/compiled_kernel.hpp"
#include "runtime/pipeline/grouping.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;

std::uint64_t bound_bytes(const Declaration& declared, const BoundArray& array) {
  std::uint64_t bytes = 0;
  for (const Field& field : declared.fields)
    saturating_grow(bytes, saturating_mul(array.shape ? count_of(*array.shape, {}) : 0, value_bytes(field)));
  return bytes;
}

// Each launch binds the kernel again, which walks its code, its names and its params, and sends its tables.
std::uint64_t upkeep_of(const ir::Kernel& kernel) {
  constexpr std::uint64_t ops_to_launch = 4096;
  constexpr std::uint64_t ops_for_value = 32;
  constexpr std::uint64_t ops_for_array = 512;
  std::uint64_t values = kernel.entry.values.size() + kernel.sizes.values.size();
  for (const ir::Param& param : kernel.params) values += count_of(param.field.shape, {});
  std::uint64_t table_bytes = 0;
  for (const ir::Buffer& input : kernel.inputs) table_bytes += input.constant.size();
  return ops_to_launch + ops_for_value * values + table_bytes +
         ops_for_array *
             (kernel.declared.size() + kernel.inputs.size() + kernel.outputs.size() + kernel.params.size());
}

class Surveyor {
 public:
  Surveyor(Survey& survey, const ir::Kernel& facade, Binding& binding)
      : survey_(survey), facade_(facade), binding_(binding) {}

  void run() {
    expect_given();
    const Values at_start = scope_.arrays;
    for (std::size_t stage = 0; stage < pipeline_.stages.size(); ++stage) {
      try {
        add_stage(stage);
      } catch (const Error& error) {
        throw in_stage(error, stage);
      }
    }
    const bool changes_shape =
        pipeline_.repeat > 1 && std::ranges::any_of(pipeline_.feeds, [&](const Pipeline::Feed& feed) {
          const auto result = scope_.arrays.find(feed.result);
          return !feed.is_param && at_start.contains(feed.target) &&
                 (result == scope_.arrays.end() ||
                  result->second->view.shape != at_start.at(feed.target)->view.shape);
        });
    survey_.is_open |= changes_shape;
    if (changes_shape) scope_.arrays.clear();
    add_up();
    shape_results();
  }

 private:
  void expect_given() {
    for (std::size_t k = 0; k < facade_.declared.size(); ++k) {
      const ir::Declared& declared = facade_.declared[k];
      const BoundArray& array = binding_.arrays[k];
      if (declared.kind != Kind::input && declared.kind != Kind::inout) continue;
      for (std::size_t field = 0; field < array.fields.size() && array.shape; ++field)
        scope_.expect(declared.fields[field], concatenated(*array.shape, declared.fields[field].shape));
      const auto is_copied = [](const BoundField& field) { return field.input_is_copied; };
      if (declared.kind == Kind::inout || std::ranges::any_of(array.fields, is_copied))
        saturating_grow(survey_.copied_bytes, bound_bytes(declared, array));
    }
    for (const Pipeline::Feed& feed : pipeline_.feeds) {
      if (feed.is_param && pipeline_.repeat > 1) scope_.fed_params[feed.target];
    }
  }

  void note_missing_params(std::size_t stage) {
    const auto& [kernel, ports, may_fail] = pipeline_.stages[stage];
    for (std::size_t k = 0; k < ports.size(); ++k) {
      const ir::Declared& declared = kernel->checked.declared[k];
      if (declared.kind != Kind::param || ports[k].source) continue;
      for (const ir::Param& param :
           std::span(kernel->checked.params).subspan(declared.first, declared.fields.size())) {
        const std::string& name = param.field.name;
        if (param.default_value.empty() && !survey_.given.params.contains(name) &&
            std::ranges::count(binding_.missing, name) == 0)
          binding_.missing.push_back(name);
      }
    }
  }

  void add_stage(std::size_t stage) {
    note_missing_params(stage);
    const Binding& own = survey_.stages.emplace_back(scope_.bind(stage))->binding;
    scope_.expect(stage, own);
    survey_.is_open |= !own.worst_case;
    survey_.element_worst_case = std::max(survey_.element_worst_case, own.element_worst_case.value_or(0));
    saturating_grow(survey_.worst_case, own.worst_case.value_or(0));
    saturating_grow(survey_.elements, own.elements.value_or(0));
    saturating_grow(survey_.emitted_bytes,
                    saturating_mul(own.element_emitted_bytes, own.elements.value_or(0)));
    saturating_grow(survey_.upkeep,
                    saturating_mul(upkeep_of(pipeline_.stages[stage].kernel->checked), pipeline_.repeat - 1));
    const Footprint footprint = footprint_in(pipeline_, stage, own);
    Footprint& all = survey_.footprint;
    saturating_grow(all.arrays, footprint.arrays);
    all.least_scratch = std::max(all.least_scratch, footprint.least_scratch);
    all.more_scratch = std::max(all.more_scratch, footprint.more_scratch);
  }

  // A step may hold all that the one before it made.
  void add_up() {
    const std::uint64_t steps_held = std::min<std::uint64_t>(pipeline_.repeat, 2);
    survey_.footprint.arrays = saturating_add(
        survey_.copied_bytes, saturating_mul(survey_.footprint.arrays, survey_.is_open ? 1 : steps_held));
    survey_.footprint.is_whole = !survey_.is_open;
    survey_.emitted_bytes = saturating_mul(survey_.emitted_bytes, steps_held);
    if (survey_.is_open) return;
    binding_.element_worst_case = survey_.element_worst_case;
    binding_.worst_case = survey_.worst_case = saturating_mul(survey_.worst_case, pipeline_.repeat);
    survey_.elements = saturating_mul(survey_.elements, pipeline_.repeat);
  }

  void shape_results() {
    if (!scope_.arrays.empty() || !survey_.is_open) {
      binding_.domain = survey_.stages.back()->binding.domain;
      binding_.elements = survey_.stages.back()->binding.elements;
    }
    for (std::size_t k = 0; k < facade_.declared.size(); ++k) {
      const ir::Declared& declared = facade_.declared[k];
      if (!is_result(declared.kind)) continue;
      BoundArray& array = binding_.arrays[k];
      const Field& field = declared.fields[0];
      const auto found = scope_.arrays.find(field.name);
      array.shape.reset();
      if (found == scope_.arrays.end()) continue;
      const Shape& shape = found->second->view.shape;
      if (array.fields[0].output != nullptr) require_shape(field, array.fields[0].output->shape, shape);
      array.shape.emplace(shape.begin(), shape.end() - std::ssize(field.shape));
    }
  }

  Survey& survey_;
  const Pipeline& pipeline_ = survey_.pipeline;
  const ir::Kernel& facade_;
  Binding& binding_;
  Scope scope_{pipeline_, survey_.given};
};

}  // namespace

void require_shape(const Field& field, const Shape& given, const Shape& needed) {
  if (given == needed) return;
  fail(Status::bad_input, "the result {} is given an array of the shape {}, but needs {}",
       lang::ticked(field.name), shape_text(given), shape_text(needed));
}

Footprint footprint_in(const Pipeline& pipeline, std::size_t stage, const Binding& binding) {
  const auto& [kernel, ports, may_fail] = pipeline.stages[stage];
  Footprint footprint = footprint_of(kernel->checked, binding, false);
  for (std::size_t k = 0; k < ports.size(); ++k) {
    if (ports[k].is_visible)
      saturating_grow(footprint.arrays, bound_bytes(kernel->checked.declared[k], binding.arrays[k]));
  }
  return footprint;
}

Binding bind_pipeline(const Pipeline& pipeline, const ir::Kernel& facade, const Arguments& arguments) {
  Binding binding;
  check_names(facade, arguments);
  bind_arrays(facade, arguments, binding);
  const auto survey = std::make_shared<Survey>(pipeline, arguments);
  // Every launch reads them again, and must find what admission saw.
  for (auto& [name, value] : survey->given.params) {
    if (const Array* array = std::get_if<Array>(&value))
      value = Array::converted(array->view(), array->type());
  }
  Surveyor(*survey, facade, binding).run();
  bind_rows(facade, arguments, binding);
  binding.survey = survey;
  return binding;
}

void require_domains(const Survey& survey) {
  for (std::size_t stage = 0; stage < survey.stages.size(); ++stage) {
    try {
      if (survey.stages[stage]->binding.missing.empty()) require_complete(survey.stages[stage]->binding);
    } catch (const Error& error) {
      throw in_stage(error, stage);
    }
  }
}

void Survey::add_facts(plan::JobFacts& facts) const {
  const std::uint64_t steps = pipeline.repeat;
  std::uint64_t touched = 0;
  std::uint64_t hidden = 0;
  std::uint64_t collected = 0;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const Binding& binding = stages[stage]->binding;
    facts.elements = std::max(facts.elements, binding.elements.value_or(0));
    for (std::size_t k = 0; k < binding.arrays.size(); ++k) {
      const ir::Declared& declared = pipeline.declared_at({stage, k});
      const std::uint64_t bytes = bound_bytes(declared, binding.arrays[k]);
      saturating_grow(touched, bytes);
      if (declared.kind == Kind::scatter) saturating_grow(collected, bytes);
      if (has_domain_shape(declared.kind))
        saturating_grow(
            hidden, saturating_mul(bytes, pipeline.stages[stage].ports[k].is_visible ? steps - 1 : steps));
    }
  }
  facts.is_open = is_open;
  // Of an open one, this is only a guess.
  if (!is_open || worst_case != 0) facts.worst_case = saturating_mul(worst_case, is_open ? steps : 1);
  facts.element_worst_case = element_worst_case;
  facts.launches = saturating_mul(stages.size(), steps);
  facts.touched_bytes = saturating_mul(touched, steps);
  facts.most_emitted_bytes = emitted_bytes;
  saturating_grow(facts.unseen_bytes, hidden);
  // Collectors end on the host in every step.
  saturating_grow(facts.fetched_bytes,
                  saturating_mul(saturating_add(collected, emitted_bytes / 4), steps - 1));
}

Grouping Survey::group(const plan::Forced& forced) const {
  Grouping grouping;
  for (std::size_t first = 0, next = 1; next < stages.size(); ++next) {
    if (may_fuse(forced)) {
      std::optional<Hazard> hazard = find_hazard(pipeline, first, next);
      if (!hazard) hazard = find_hazard(pipeline, next, stages[next - 1]->binding, stages[next]->binding);
      if (!hazard) continue;
      if (!grouping.first_hazard) grouping.first_hazard = hazard;
    }
    grouping.ends.push_back(first = next);
  }
  grouping.ends.push_back(stages.size());
  return grouping;
}

}  // namespace bridle::runtime
