#include "runtime/pipeline/grouping.hpp"

#include "lang/suggest.hpp"
#include "runtime/compiled_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;
using Place = Pipeline::Place;

// Past this, compiling takes longer than the stores would.
constexpr std::uint64_t heaviest_fused = 4000;
constexpr std::uint64_t weight_of_name = 8;

const ir::Kernel& kernel_of(const Pipeline& pipeline, std::size_t stage) {
  return pipeline.stages[stage].kernel->checked;
}

// Among the declarations of those stages that take something from before `first`.
template <class Test>
bool any_from_outside(const Pipeline& pipeline, std::size_t first, std::size_t end, const Test& test) {
  for (std::size_t stage = first; stage < end; ++stage) {
    for (std::size_t k = 0; k < pipeline.stages[stage].ports.size(); ++k) {
      const std::optional<Place>& source = pipeline.stages[stage].ports[k].source;
      const ir::Declared& declared = pipeline.declared_at({stage, k});
      if (is_taken(declared.kind) && (!source || source->stage < first) && test(declared)) return true;
    }
  }
  return false;
}

bool is_addressed(const Pipeline& pipeline, Place place) {
  const ir::Declared& declared = pipeline.declared_at(place);
  const auto buffers = std::span(kernel_of(pipeline, place.stage).outputs);
  return declared.kind != Kind::input &&
         std::ranges::any_of(buffers.subspan(declared.first, declared.fields.size()), &ir::Buffer::addressed);
}

const char* wire_hazard(const Pipeline& pipeline, Place source, Place place) {
  const ir::Declared& result = pipeline.declared_at(source);
  const ir::Declared& taker = pipeline.declared_at(place);
  if (result.kind != Kind::output && result.kind != Kind::inout)
    return "it takes {}, which is whole only when every element has run";
  if (taker.read_elsewhere) return "it reads {} at other indices than its own";
  const auto is_alike = [&](const Field& field) {
    return std::ranges::find(result.fields, field.name, &Field::name)->shape == field.shape;
  };
  if (is_addressed(pipeline, source) || is_addressed(pipeline, place))
    return "{} has rows or long arrays, which are kept in memory";
  return std::ranges::all_of(taker.fields, is_alike) &&
                 (taker.kind == Kind::input || have_same_fields(result, taker))
             ? nullptr
             : "it sees {} in another shape";
}

const char* name_hazard(const Pipeline& pipeline, std::size_t first, Place place) {
  const ir::Declared& declared = pipeline.declared_at(place);
  const std::optional<Place>& source = pipeline.stages[place.stage].ports[place.declared].source;
  if (source && source->stage >= first) return wire_hazard(pipeline, *source, place);
  if (!is_result(declared.kind)) return nullptr;
  const bool is_in_use = any_from_outside(pipeline, first, place.stage, [&](const ir::Declared& earlier) {
    return earlier.name == declared.name && (earlier.kind == Kind::inout || declared.kind == Kind::inout);
  });
  return is_in_use ? "it would overwrite {} while an earlier stage uses it" : nullptr;
}

bool has_short_input(const ir::Kernel& kernel, const Binding& binding) {
  return std::ranges::any_of(kernel.declared, [&](const ir::Declared& declared) {
    return declared.kind == Kind::input && declared.read_at_own && !binding.variant.covered[declared.first];
  });
}

}  // namespace

bool updates_in_place(const Pipeline& pipeline, std::size_t first, std::size_t end) {
  return any_from_outside(pipeline, first, end,
                          [](const ir::Declared& declared) { return declared.kind == Kind::inout; });
}

bool may_fail(const Pipeline& pipeline, std::size_t first, std::size_t end) {
  return std::ranges::any_of(std::span(pipeline.stages).subspan(first, end - first),
                             &Pipeline::Stage::may_fail);
}

std::optional<Hazard> find_hazard(const Pipeline& pipeline, std::size_t first, std::size_t next) {
  const ir::Kernel& earlier = kernel_of(pipeline, next - 1);
  const ir::Kernel& kernel = kernel_of(pipeline, next);
  const auto hazard = [&](const char* reason) { return Hazard{next, reason}; };
  // First, since it bounds the time that the rest takes.
  std::uint64_t weight = 0;
  for (std::size_t stage = first; stage <= next; ++stage)
    weight +=
        kernel_of(pipeline, stage).inlined_size + weight_of_name * kernel_of(pipeline, stage).declared.size();
  if (weight > heaviest_fused) return hazard("the kernel would be too large to compile quickly");
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    if (const char* reason = name_hazard(pipeline, first, {next, k}))
      return Hazard{next, reason, kernel.declared[k].name};
  }
  if (!kernel.host_calls.empty() || !earlier.host_calls.empty())
    return hazard("calls of the host's functions must keep their order");
  if (kernel.axes != earlier.axes || kernel.index_type != earlier.index_type)
    return hazard("it has other indices");
  if (updates_in_place(pipeline, first, next + 1) && may_fail(pipeline, first, next + 1))
    return hazard("an inout is updated in place, so a failure could not be traced to its stage");
  return std::nullopt;
}

std::optional<Hazard> find_hazard(const Pipeline& pipeline, std::size_t next, const Binding& before,
                                  const Binding& own) {
  if (before.domain && own.domain && before.domain != own.domain)
    return Hazard{next, "it has another domain"};
  if (has_short_input(kernel_of(pipeline, next - 1), before) ||
      has_short_input(kernel_of(pipeline, next), own))
    return Hazard{next, "an input does not cover the domain"};
  return std::nullopt;
}

bool may_fuse(const plan::Forced& forced) { return forced.fused != false && !forced.traced; }

void record_fusion(const Pipeline& pipeline, const plan::Forced& forced, std::uint64_t kernels,
                   const std::optional<Hazard>& first_hazard, plan::Record& record) {
  record.stages = pipeline.stages.size();
  record.kernels = kernels;
  record.fusion = {kernels < record.stages,
                   record.stages == 1      ? "the pipeline has a single stage"
                   : forced.fused == false ? "the caller chose it"
                   : forced.traced         ? "a trace follows each stage by itself"
                   : kernels < record.stages
                       ? "the stages meet at the own index, so what passes between them is not stored"
                       : "the fused kernel could not be run, so its stages ran one by one"};
  if (!first_hazard) return;
  record.fusion_note =
      fmt::format("stage {} starts a kernel of its own: {}", first_hazard->stage + 1,
                  fmt::format(fmt::runtime(first_hazard->reason), lang::ticked(first_hazard->name)));
}

}  // namespace bridle::runtime
