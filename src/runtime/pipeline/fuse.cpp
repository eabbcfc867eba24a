#include "runtime/pipeline/fuse.hpp"

#include "cache/key.hpp"
#include "ir/formula.hpp"
#include "ir/verify.hpp"
#include "passes/rewrite.hpp"
#include "runtime/compiled_kernel.hpp"

#include <algorithm>
#include <functional>

namespace bridle::runtime {
namespace {

using ir::Op;
using Kind = Declaration::Kind;

template <class T>
std::uint32_t append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
  return static_cast<std::uint32_t>(all.size() - more.size());
}

void shift(ir::Region& region, Op op, std::uint64_t by) {
  for (ir::Instruction& instruction : region.code) {
    if (instruction.op == op) instruction.immediate += by;
    for (ir::Region& inner : instruction.regions) shift(inner, op, by);
  }
}

void shift(ir::Function& function, Op op, std::uint64_t by) {
  shift(function.prologue, op, by);
  shift(function.body, op, by);
}

class Fuser {
 public:
  Fuser(const Pipeline& pipeline, std::size_t first, std::size_t end)
      : pipeline_(pipeline), first_(first), end_(end) {}

  ir::Kernel run() {
    for (std::size_t stage = first_; stage < end_; ++stage) add_stage(stage);
    for (auto& [output, bits] : stores_) builder_.effect(Op::store, std::move(bits), output);
    for (auto& [reduction, words] : leaves_) builder_.effect(Op::reduce, std::move(words), reduction);
    made_.entry = builder_.finish();
    ir::verify(made_.entry);
    made_.inlined_size = measure_inlined(made_, ir::weight);
    const cache::Digest digest = key_.digest();
    made_.fingerprint.assign(digest.begin(), digest.end());
    return std::move(made_);
  }

 private:
  using Numbers = std::vector<std::optional<std::uint32_t>>;

  // Where the present stage's things are in the fused kernel. A buffer that has no number is in `latest_`.
  struct Numbering {
    Numbers inputs;
    Numbers outputs;
    std::uint32_t reductions, tables, emitters, params, sites, declared;
  };

  void add_stage(std::size_t stage) {
    kernel_ = &pipeline_.stages[stage].kernel->checked;
    const ir::Kernel& kernel = *kernel_;
    made_.axes = kernel.axes;
    made_.index_type = kernel.index_type;
    made_.local_words = std::max(made_.local_words, kernel.local_words);
    key_.add(kernel.fingerprint);
    at_ = {Numbers(kernel.inputs.size(), 0),
           Numbers(kernel.outputs.size()),
           append(made_.reductions, kernel.reductions),
           append(made_.tables, kernel.tables),
           append(made_.emitters, kernel.emitters),
           append(made_.params, kernel.params),
           append(made_.sites, kernel.sites),
           append(made_.declared, kernel.declared)};
    add_inputs(stage);
    for (std::size_t k = 0; k < kernel.declared.size(); ++k) add_declared({stage, k});
    for (ir::Site& site : std::span(made_.sites).subspan(at_.sites)) {
      if (site.own_input) site.own_input = at_.inputs[*site.own_input];
    }
    add_code();
  }

  bool is_fed_inside(Pipeline::Place place) const {
    const auto& source = pipeline_.stages[place.stage].ports[place.declared].source;
    return source && source->stage >= first_;
  }

  void add_inputs(std::size_t stage) {
    for (std::size_t k = 0; k < kernel_->declared.size(); ++k) {
      const ir::Declared& declared = kernel_->declared[k];
      key_.add(is_fed_inside({stage, k}) ? 1 : 0).add(pipeline_.outlives({stage, k}, end_) ? 1 : 0);
      for (std::size_t field = 0; field < declared.fields.size() && is_fed_inside({stage, k}); ++field) {
        const std::size_t place = declared.first + field;
        at_.inputs[declared.kind == Kind::input ? place : *kernel_->outputs[place].twin].reset();
      }
    }
    for (std::size_t k = 0; k < kernel_->inputs.size(); ++k) {
      if (!at_.inputs[k]) continue;
      at_.inputs[k] = made_.inputs.size();
      ir::Buffer& input = made_.inputs.emplace_back(kernel_->inputs[k]);
      if (input.param) *input.param += at_.params;
    }
  }

  void add_declared(Pipeline::Place place) {
    ir::Declared& declared = made_.declared[at_.declared + place.declared];
    if (has_domain_shape(declared.kind)) return add_outputs(place, declared);
    if (declared.kind == Kind::input) {
      if (!at_.inputs[declared.first]) return declared.fields.clear();
      declared.first = *at_.inputs[declared.first];
      return;
    }
    declared.first += declared.kind == Kind::param     ? at_.params
                      : declared.kind == Kind::reduce  ? at_.reductions
                      : declared.kind == Kind::scatter ? at_.tables
                                                       : at_.emitters;
  }

  void add_outputs(Pipeline::Place place, ir::Declared& declared) {
    const auto buffers = std::span(kernel_->outputs).subspan(declared.first, declared.fields.size());
    const auto numbers = std::span(at_.outputs).subspan(declared.first, buffers.size());
    const bool starts_in_place = declared.kind == Kind::inout && !is_fed_inside(place);
    if (declared.kind == Kind::inout && !starts_in_place) declared.kind = Kind::output;
    if (const auto holder = in_place_.find(declared.name); holder != in_place_.end()) {
      for (std::size_t k = 0; k < numbers.size(); ++k) numbers[k] = holder->second + k;
      return declared.fields.clear();
    }
    if (!starts_in_place && !pipeline_.outlives(place, end_)) return declared.fields.clear();
    declared.first = made_.outputs.size();
    if (starts_in_place) in_place_[declared.name] = declared.first;
    for (std::size_t k = 0; k < buffers.size(); ++k) {
      numbers[k] = made_.outputs.size();
      ir::Buffer& output = made_.outputs.emplace_back(buffers[k]);
      if (output.twin) output.twin = at_.inputs[*output.twin];
    }
  }

  void add_code() {
    ir::Function entry = kernel_->entry;
    const std::uint32_t library = append(made_.library, kernel_->library);
    const std::uint32_t arguments = append(made_.arguments, kernel_->arguments);
    for (ir::LibraryFunction& each : std::span(made_.library).subspan(library))
      shift(each.function, Op::call, library);
    for (ir::Argument& argument : std::span(made_.arguments).subspan(arguments))
      argument.index += argument.kind == ir::Argument::Kind::param ? at_.params : at_.declared;
    // These two may be static, and so be out of a rule's sight.
    shift(entry, Op::call, library);
    shift(entry, Op::argument, arguments);
    passes::copy_into(builder_, entry, {},
                      [&](ir::Builder&, const ir::Instruction& instruction, const ir::Values& operands) {
                        return replace(instruction, operands);
                      });
  }

  std::optional<ir::Values> replace(const ir::Instruction& instruction, const ir::Values& operands) {
    const std::uint64_t k = instruction.immediate;
    const auto renumbered = [&](std::uint64_t immediate) {
      return passes::copy_effect(builder_, {instruction.op, {}, instruction.results, immediate}, operands);
    };
    switch (instruction.op) {
      case Op::load:
      case Op::load_own: return ir::Values{load(instruction, operands)};
      case Op::store:
        if (at_.outputs[k]) stores_[*at_.outputs[k]] = operands;
        latest_[kernel_->outputs[k].name] = operands;
        return ir::Values();
      case Op::reduce: leaves_[at_.reductions + k] = operands; return ir::Values();
      case Op::fetch:
      case Op::put: return renumbered(*at_.outputs[k]);
      case Op::scatter: return renumbered(at_.tables + k);
      case Op::emit: return renumbered(at_.emitters + k);
      case Op::locate:
        if (const auto own = kernel_->sites[k].own_input; own && !at_.inputs[*own])
          return ir::Values{builder_.constant(instruction.results[0].type, 0), builder_.boolean(true)};
        [[fallthrough]];
      case Op::fault:
      case Op::turn: return renumbered(at_.sites + k);
      case Op::to_bits: {
        const ir::Value bits = builder_.emit(Op::to_bits, instruction.result().type, operands);
        floats_[bits.id] = operands[0];
        return ir::Values{bits};
      }
      // Only the pattern of a NaN could change on the way, and no operation sees that.
      case Op::from_bits:
        return floats_.contains(operands[0].id) ? std::optional(ir::Values{floats_[operands[0].id]})
                                                : std::nullopt;
      default: return std::nullopt;
    }
  }

  ir::Value load(const ir::Instruction& instruction, const ir::Values& operands) {
    const std::uint64_t k = instruction.immediate;
    if (at_.inputs[k])
      return builder_.emit(instruction.op, instruction.result().type, operands, *at_.inputs[k]);
    const ir::Buffer& input = kernel_->inputs[k];
    const ir::Values& stored = latest_.at(input.name);
    const ir::Term component(builder_, operands.back());
    ir::Term bits(builder_, stored[0]);
    for (std::size_t each = 1; each < stored.size(); ++each)
      bits = component.equals(component.pattern(each)).pick({builder_, stored[each]}, bits);
    if (input.stride() < sizeof(std::uint32_t)) bits = bits & bits.pattern((1U << (8 * input.stride())) - 1);
    return instruction.op == Op::load ? builder_.select(operands[1], bits.value(), bits.pattern(0).value())
                                      : bits.value();
  }

  const Pipeline& pipeline_;
  const std::size_t first_;
  const std::size_t end_;
  ir::Kernel made_;
  ir::Builder builder_;
  cache::Key key_{"fused"};
  const ir::Kernel* kernel_ = nullptr;
  Numbering at_{};
  std::map<std::string, ir::Values> latest_;       // The bits of each Field that has been stored.
  std::map<std::string, std::uint32_t> in_place_;  // The first output of each such `inout`.
  std::map<std::uint32_t, ir::Value> floats_;      // By the ids of their bits.
  std::map<std::uint64_t, ir::Values> stores_;     // These two must come after every load.
  std::map<std::uint64_t, ir::Values> leaves_;
};

}  // namespace

ir::Kernel fuse(const Pipeline& pipeline, std::size_t first, std::size_t end) {
  return Fuser(pipeline, first, end).run();
}

Binding fuse_bindings(const ir::Kernel& fused, std::span<const Binding* const> stages) {
  Binding all{.domain = stages.back()->domain, .elements = stages.back()->elements};
  const auto counts = {&Binding::counted_worst_case, &Binding::element_worst_case, &Binding::fixed_work,
                       &Binding::worst_case};
  for (const auto count : counts) all.*count = 0;
  for (const Binding* stage : stages) {
    append(all.arrays, stage->arrays);
    append(all.params, stage->params);
    append(all.arguments, stage->arguments);
    for (const auto count : counts)
      all.*count = all.*count && stage->*count
                       ? std::optional(saturating_add(*(all.*count), *(stage->*count)))
                       : std::nullopt;
    all.element_emitted_bytes = saturating_add(all.element_emitted_bytes, stage->element_emitted_bytes);
  }
  for (std::size_t k = 0; k < all.arrays.size(); ++k)
    all.arrays[k].fields.resize(fused.declared[k].fields.size());
  all.variant = variant_of(fused, all);
  return all;
}

}  // namespace bridle::runtime
