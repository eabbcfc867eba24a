#include "backend/spirv/shader.hpp"

#include "backend/spirv/body.hpp"
#include "backend/spirv/interface.hpp"
#include "backend/spirv/survey.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <optional>

namespace bridle::spirv {
namespace {

using ir::Type;

class Translator {
 public:
  Translator(const ir::Kernel& kernel, const ir::Function& native, const backend::Variant& variant,
             const Options& options, Pass pass)
      : kernel_(kernel),
        options_(options),
        pass_(pass),
        survey_(kernel, native, variant, options),
        layout_(survey_.layout),
        parameters_(module_),
        meter_(parameters_, options, pass, variant.long_elements, layout_.width()),
        stacks_(read_stacks()),
        storage_(parameters_, kernel, survey_, pass, options.windowed),
        uniforms_(parameters_, native, options.hide_results),
        invocation_{module_,   native,  uniforms_, meter_, storage_,
                    reducers_, tables_, emitters_, pass,   variant.long_elements} {
    read_collectors(variant);
    for (const ir::Value uniform : ir::uniforms(native))
      uniforms_.define(uniform, parameters_.next(uniform.type));
  }

  Shader run() {
    const bool has_bins = std::ranges::any_of(tables_, &Table::has_bins);
    for (Table& table : tables_) table.clear_bins();
    if (has_bins) module_.barrier();
    stacks_ ? run_stack() : run_rounds();
    if (has_bins) module_.barrier();
    for (Table& table : tables_) table.empty_bins();
    meter_.finish();
    return {.words = module_.finish(layout_.group),
            .layout = layout_,
            .fixed_work = fixed_work_,
            .nesting = module_.nesting(),
            .uses_f64 = module_.has(spv::Capability::Float64)};
  }

 private:
  struct Stacks {
    Number row_length;
    Number count;
  };

  std::optional<Stacks> read_stacks() {
    if (layout_.stack == 0) return std::nullopt;
    return Stacks{parameters_.next_u32(), parameters_.next_u32()};
  }

  void read_collectors(const backend::Variant& variant) {
    for (const ir::Collector& reduction : kernel_.reductions) {
      reducers_.emplace_back(parameters_, reduction, options_, layout_);
    }
    if (pass_ == Pass::write) reducers_.clear();
    std::uint32_t free_bytes = options_.workgroup_bytes;
    for (std::size_t k = 0; k < kernel_.tables.size(); ++k) {
      Table& table = tables_.emplace_back(parameters_, meter_, kernel_.tables[k], layout_.group);
      if (pass_ == Pass::run && variant.small_tables[k]) {
        table.ask_for_bins(options_, survey_.only_counted[k], free_bytes);
      }
    }
    for (std::size_t k = 0; k < kernel_.emitters.size(); ++k) {
      emitters_.emplace_back(parameters_, kernel_.emitters[k], layout_, layout_.start_bytes[k], pass_);
      if (pass_ == Pass::write) emitters_[k].ask_for_stage(survey_.most_emitted[k], free_bytes);
    }
  }

  // Vulkan does not say which invocations share a subgroup. So where that matters, it gives them their
  // places.
  Number place_in_workgroup() {
    if (reducers_.empty() && emitters_.empty()) return {module_, spv::BuiltIn::LocalInvocationIndex};
    module_.require(spv::Capability::GroupNonUniform);
    return Number(module_, spv::BuiltIn::SubgroupId) * options_.subgroup_size +
           Number(module_, spv::BuiltIn::SubgroupLocalInvocationId);
  }

  // A stack that the slice's end cuts short runs its elements one by one.
  void run_stack() {
    const Number length = stacks_->row_length;
    const auto run = [&](Number offset, std::uint32_t height) {
      meter_.start_round();
      fixed_work_ = emit_stack(invocation_, parameters_.first().low() + offset, length, height);
      meter_.end_round(offset, length);
    };
    const auto run_singly = [&](Number top) {
      const Variable next = module_.variable(Type::u32);
      module_.set(next, top.id());
      module_.loop([&] {
        const Number offset(module_, next);
        run(offset, 1);
        module_.exit_if(length >= parameters_.count() - offset);
        module_.set(next, (offset + length).id());
      });
    };
    const Number stack(module_, spv::BuiltIn::GlobalInvocationId);
    module_.branch(stack < stacks_->count, [&] {
      const Number top = stack + stack / length * length * (layout_.stack - 1);
      if (layout_.stack == 1) return run(top, 1);
      const Id is_cut = top.wide() + length.wide() * (layout_.stack - 1) >= parameters_.count();
      module_.branch(is_cut, [&] { run_singly(top); }, [&] { run(top, layout_.stack); }, true);
    });
  }

  void run_rounds() {
    const Number in_tile = place_in_workgroup() * layout_.lanes;
    const Number group(module_, spv::BuiltIn::WorkgroupId);
    if (layout_.most_rounds == 1) return run_round(group * layout_.tile() + in_tile);

    const Number share = parameters_.rounds() * layout_.tile();
    const Number start = group * share;
    const Number end = (start + share).only_if(start + share < parameters_.count(), parameters_.count());
    const Variable tile = module_.variable(Type::u32);
    module_.set(tile, start.id());
    module_.loop([&] {
      const Number first(module_, tile);
      run_round(first + in_tile);
      const Number next = first + layout_.tile();
      module_.exit_if(next >= end);
      module_.set(tile, next.id());
    });
  }

  void run_round(Number offset) {
    meter_.start_round();
    for (Reducer& reducer : reducers_) reducer.start_round();
    // The second pass has loads of its own to wait for, so the element's start together with them.
    const Id is_inside = offset < parameters_.count();
    if (pass_ == Pass::write) storage_.start_lanes(element_at(offset.only_if(is_inside)));
    for (Emitter& emitter : emitters_) emitter.start_round(offset);
    module_.branch(is_inside, [&] { run_lanes(offset); });
    for (Reducer& reducer : reducers_) reducer.end_round(offset);
    for (Emitter& emitter : emitters_) emitter.end_round(offset);
    meter_.end_round(offset);
  }

  Number element_at(Number offset) const { return parameters_.first().to(kernel_.cell_type()) + offset; }

  void run_lanes(Number offset) {
    const Number first = element_at(offset);
    if (pass_ == Pass::run) storage_.start_lanes(first);
    const auto run_all = [&] {
      for (std::uint32_t lane = 0; lane < layout_.lanes; ++lane) emit_body(invocation_, lane, first + lane);
    };
    const auto run_those_inside = [&] {
      fixed_work_ = emit_body(invocation_, 0, first);
      for (std::uint32_t lane = 1; lane < layout_.lanes; ++lane) {
        module_.branch(offset + lane < parameters_.count(),
                       [&] { emit_body(invocation_, lane, first + lane); });
      }
    };
    if (survey_.has_untested_copy) {
      module_.branch(offset + (layout_.lanes - 1) >= parameters_.count(), run_those_inside, run_all, true);
    } else {
      run_those_inside();
    }
    storage_.end_lanes(first);
  }

  const ir::Kernel& kernel_;
  const Options& options_;
  Pass pass_;
  Survey survey_;
  const Layout& layout_;
  Module module_;
  // The parameters are read in this order.
  Parameters parameters_;
  Meter meter_;
  std::optional<Stacks> stacks_;
  Storage storage_;
  std::vector<Reducer> reducers_;
  std::vector<Table> tables_;
  std::vector<Emitter> emitters_;
  Scope uniforms_;
  Invocation invocation_;
  std::uint64_t fixed_work_ = 0;
};

}  // namespace

Shader translate(const ir::Kernel& kernel, const ir::Function& native, const backend::Variant& variant,
                 const Options& options, Pass pass) {
  Shader shader = Translator(kernel, native, variant, options, pass).run();
  shader.live_values = passes::most_live_values(native) + ir::uniforms(native).size();
  // What the invocation's earlier elements added waits for the end of the round.
  for (const ir::Collector& reduction : kernel.reductions)
    shader.live_values += std::uint64_t{reduction.width} * (shader.layout.lanes - 1);
  return shader;
}

}  // namespace bridle::spirv
