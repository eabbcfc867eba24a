#include "backend/spirv/shader.hpp"

#include "backend/spirv/body.hpp"
#include "base/failure.hpp"

#include <set>

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Type;

constexpr std::uint32_t workgroup_size = 256;

// Up to this size a kernel without loops waits for memory, which is fastest at 16 bytes an invocation.
constexpr std::size_t light_instructions = 400;

struct Survey {
  bool has_loops = false;
  std::uint64_t all_counts = 0;
  std::set<std::uint64_t> own_inputs;  ///< Those that hold every element's own value, and are read there.

  Survey(const ir::Function& native, const backend::Variant& variant) {
    ir::for_each_instruction(native.body, [&](const ir::Instruction& instruction) {
      has_loops |= instruction.op == ir::Op::loop;
      if (instruction.op == ir::Op::count) all_counts = saturating_add(all_counts, instruction.immediate);
      if (instruction.op == ir::Op::load_own && variant.covered[instruction.immediate]) {
        own_inputs.insert(instruction.immediate);
      }
    });
    ensure(all_counts < (1U << 30), "one pass through a kernel could overflow an invocation's counter");
  }
};

std::uint32_t choose_lanes(const ir::Function& native, const Survey& survey) {
  const bool is_light = !survey.has_loops && ir::weight(native.body) <= light_instructions &&
                        survey.all_counts * max_lanes <= backend::Variant::short_element_ops;
  return is_light ? max_lanes : 1;
}

class Translator {
 public:
  Translator(const ir::Kernel& kernel, const ir::Function& native, const backend::Variant& variant,
             const Options& options)
      : survey_(native, variant),
        lanes_(choose_lanes(native, survey_)),
        parameters_(module_),
        inputs_(read_arrays(kernel.inputs)),
        outputs_(read_arrays(kernel.outputs)),
        uniforms_(read_uniforms(native)),
        meter_(module_, parameters_, options, variant.long_elements, lanes_),
        invocation_{module_,
                    parameters_,
                    meter_,
                    native,
                    inputs_,
                    uniforms_,
                    variant.long_elements,
                    options.hide_conditions} {}

  Shader run() {
    const Id offset = module_.emit(OpIMul, Type::u32,
                                   {module_.built_in(spv::BuiltIn::GlobalInvocationId), module_.u32(lanes_)});
    const Id first = module_.emit(OpIAdd, Type::u32, {parameters_.first(), offset});
    module_.branch(exists(first), [&] { lanes_ == 1 ? run_one(first) : run_lanes(first); });
    meter_.report(first);
    return {.words = module_.finish(workgroup_size),
            .elements_per_group = workgroup_size * lanes_,
            .fixed_work = fixed_work_,
            .nesting = module_.nesting(),
            .uses_f64 = module_.has(spv::Capability::Float64)};
  }

 private:
  std::vector<Array> read_arrays(const std::vector<ir::Buffer>& buffers) {
    std::vector<Array> arrays;
    arrays.reserve(buffers.size());
    for (const ir::Buffer& buffer : buffers) {
      arrays.emplace_back(module_, parameters_.next(Type::u64), buffer.stride());
    }
    return arrays;
  }

  Words read_uniforms(const ir::Function& native) {
    Words ids(native.values.size());
    for (const ir::Value uniform : ir::uniforms(native)) ids[uniform.id] = parameters_.next(uniform.type);
    return ids;
  }

  Id exists(Id index) { return module_.emit(OpULessThan, Type::boolean, {index, parameters_.end()}); }

  Element make_element(std::uint32_t lane, Id index) {
    Element element{.lane = lane, .index = index};
    while (element.outputs.size() < outputs_.size()) element.outputs.push_back(module_.variable(Type::u32));
    return element;
  }

  void run_one(Id index) {
    const Element element = make_element(0, index);
    fixed_work_ = emit_body(invocation_, element);
    for (std::size_t k = 0; k < outputs_.size(); ++k)
      outputs_[k].store(index, module_.get(element.outputs[k]));
  }

  // Lanes past the last element run nothing, and load and store only the arrays' padding.
  void run_lanes(Id first) {
    std::vector<Element> elements;
    elements.reserve(lanes_);
    for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
      elements.push_back(make_element(lane, module_.emit(OpIAdd, Type::u32, {first, module_.u32(lane)})));
    }
    for (const std::uint64_t input : survey_.own_inputs) {
      const Words values = inputs_[input].load_lanes(first);
      for (Element& element : elements) element.loaded[input] = values[element.lane];
    }
    for (const Element& element : elements) {
      module_.branch(exists(element.index), [&] { fixed_work_ = emit_body(invocation_, element); });
    }
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      Words values;
      for (const Element& element : elements) values.push_back(module_.get(element.outputs[k]));
      outputs_[k].store_lanes(first, values);
    }
  }

  Survey survey_;
  std::uint32_t lanes_;
  Module module_;
  // The parameters are read in this order.
  Parameters parameters_;
  std::vector<Array> inputs_;
  std::vector<Array> outputs_;
  Words uniforms_;
  Meter meter_;
  Invocation invocation_;
  std::uint64_t fixed_work_ = 0;
};

}  // namespace

Shader translate(const ir::Kernel& kernel, const ir::Function& native, const backend::Variant& variant,
                 const Options& options) {
  return Translator(kernel, native, variant, options).run();
}

}  // namespace bridle::spirv
