#include "runtime/binding.hpp"

#include "analysis/worst_case.hpp"
#include "base/failure.hpp"
#include "ir/arithmetic.hpp"
#include "lang/suggest.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <cstring>

namespace bridle::runtime {
namespace {

using lang::quoted;

// Indices and sizes are i32.
constexpr std::int64_t longest = INT32_MAX;

std::uint64_t indexable_count(const Shape& shape, std::string_view label) {
  const std::uint64_t count = count_of(shape, label);
  if (count > longest || std::ranges::any_of(shape, [](std::int64_t length) { return length > longest; })) {
    fail(Status::bad_input, "{} has the shape {}, and an i32 index reaches only {} values", label,
         shape_text(shape), longest);
  }
  return count;
}

// The caller's entry for each declaration, or null.
template <class Declared, class Given>
std::vector<const Given*> match(const std::vector<Declared>& declared,
                                const std::map<std::string, Given, std::less<>>& given,
                                std::string_view kind) {
  std::vector<const Given*> matched;
  std::vector<std::string_view> names;
  for (const Declared& each : declared) {
    const auto found = given.find(each.name);
    matched.push_back(found == given.end() ? nullptr : &found->second);
    names.push_back(each.name);
  }
  std::ranges::sort(names);
  for (const auto& [name, value] : given) {
    if (std::ranges::binary_search(names, name)) continue;
    const std::string fix = lang::nearest_name_fix(name, names);
    throw Error(Status::bad_input, fmt::format("the kernel has no {} named {}", kind, quoted(name)),
                fix.starts_with("did") ? Error::Facts{{"fix", fix}} : Error::Facts{});
  }
  return matched;
}

ir::Bits param_bits(const ir::Param& param, const ParamValue& value) {
  const Array converted = std::visit(
      [&]<class T>(const T& given) {
        return Array::converted({&given, data_type_of<T>()}, data_type(param.type),
                                "the param " + quoted(param.name));
      },
      value);
  ir::Bits bits = 0;
  std::memcpy(&bits, converted.data(), size_of(converted.type()));
  return is_float(param.type) ? ir::compute(ir::Op::from_bits, unsigned_like(param.type), param.type, bits)
                              : bits;
}

class Binder {
 public:
  Binder(const ir::Kernel& kernel, const Source& source, const Arguments& given)
      : kernel_(kernel), source_(source), given_(given) {}

  Binding run() {
    bind_inputs();
    bind_params();
    bind_outputs();
    find_domain();
    for (const ir::Argument& argument : kernel_.arguments) binding_.arguments.push_back(value_of(argument));
    bound_work();
    for (std::size_t k = 0; k < kernel_.inputs.size(); ++k) {
      binding_.variant.covered.push_back(kernel_.inputs[k].read_at_own && covers_domain(binding_.inputs[k]));
    }
    return std::move(binding_);
  }

 private:
  void bind_inputs() {
    binding_.inputs = match(kernel_.inputs, given_.inputs, "input");
    for (std::size_t k = 0; k < kernel_.inputs.size(); ++k) {
      const ir::Buffer& input = kernel_.inputs[k];
      const ArrayView* view = binding_.inputs[k];
      if (view == nullptr) {
        binding_.missing.push_back(input.name);
        continue;
      }
      const std::string label = "the input " + quoted(input.name);
      validate(*view, label);
      indexable_count(view->shape, label);
      if (input.rank != 0 && view->shape.size() != input.rank) {
        fail(Status::bad_input, "{} has the shape {}, but the kernel gives it {} indices", label,
             shape_text(view->shape), input.rank);
      }
    }
  }

  void bind_params() {
    const std::vector<const ParamValue*> values = match(kernel_.params, given_.params, "param");
    for (std::size_t k = 0; k < values.size(); ++k) {
      const ir::Param& param = kernel_.params[k];
      params_.push_back(values[k] != nullptr ? param_bits(param, *values[k]) : param.default_value);
      if (!params_.back()) binding_.missing.push_back(param.name);
    }
  }

  void bind_outputs() {
    binding_.outputs = match(kernel_.outputs, given_.outputs, "output");
    for (std::size_t k = 0; k < kernel_.outputs.size(); ++k) {
      if (binding_.outputs[k] == nullptr) continue;
      const ArrayView view = read_only(*binding_.outputs[k]);
      const std::string label = "the output " + quoted(kernel_.outputs[k].name);
      validate(view, label);
      indexable_count(view.shape, label);
      if (view.type != data_type(kernel_.outputs[k].type)) {
        fail(Status::bad_input, "{} is {}, but is given an array of {}", label, name(kernel_.outputs[k].type),
             name(view.type));
      }
      if (overlaps_itself(view)) fail(Status::bad_input, "{} is given an array that overlaps itself", label);
      for (std::size_t other = 0; other < k; ++other) {
        if (binding_.outputs[other] != nullptr && overlaps(view, read_only(*binding_.outputs[other]))) {
          fail(Status::bad_input, "{} overlaps the output {}", label, quoted(kernel_.outputs[other].name));
        }
      }
    }
  }

  void find_domain() {
    const auto output =
        std::ranges::find_if(binding_.outputs, [](const MutableView* view) { return view != nullptr; });
    std::string origin = "the domain";
    if (given_.shape) {
      binding_.domain = given_.shape;
    } else if (output != binding_.outputs.end()) {
      binding_.domain = (*output)->shape;
      origin += ", which is that of " + quoted(kernel_.outputs[output - binding_.outputs.begin()].name) + ",";
    } else if (!binding_.inputs.empty() && binding_.inputs[0] != nullptr) {
      binding_.domain = binding_.inputs[0]->shape;
      const bool all_axes = kernel_.axes == 1 && kernel_.inputs[0].rank == 0;
      if (!all_axes) binding_.domain->resize(std::min<std::size_t>(kernel_.axes, binding_.domain->size()));
      origin += ", which comes from " + quoted(kernel_.inputs[0].name) + ",";
    } else {
      return;
    }
    const Shape& domain = *binding_.domain;
    binding_.elements = indexable_count(domain, origin);
    if (kernel_.axes > 1 && domain.size() != kernel_.axes) {
      fail(Status::bad_input, "{} has the shape {}, but the entry has {} indices", origin, shape_text(domain),
           kernel_.axes);
    }

    const auto require_match = [&](const ir::Buffer& buffer, const auto* view) {
      if (view == nullptr || view->shape == domain) return;
      fail(Status::bad_input, "{} has the shape {}, but {} is {}", quoted(buffer.name),
           shape_text(view->shape), origin, shape_text(domain));
    };
    for (std::size_t k = 0; k < kernel_.outputs.size(); ++k)
      require_match(kernel_.outputs[k], binding_.outputs[k]);
    for (std::size_t k = 0; k < kernel_.inputs.size() && !given_.shape; ++k) {
      const ir::Buffer& input = kernel_.inputs[k];
      if (input.read_at_own && !input.read_elsewhere) require_match(input, binding_.inputs[k]);
    }
  }

  // What is not known yet is taken to be as it usually is.
  bool covers_domain(const ArrayView* input) const {
    if (input == nullptr || !binding_.domain) return true;
    return count_of(input->shape, {}) >= *binding_.elements &&
           (kernel_.axes == 1 ||
            std::equal(input->shape.begin() + 1, input->shape.end(), binding_.domain->begin() + 1));
  }

  std::optional<ir::Bits> value_of(const ir::Argument& argument) const {
    using enum ir::Argument::Kind;
    if (argument.kind == param) return params_[argument.index];
    const bool of_input = argument.kind == length || argument.kind == dim;
    if (of_input ? binding_.inputs[argument.index] == nullptr : !binding_.domain) return std::nullopt;
    const Shape& shape = of_input ? binding_.inputs[argument.index]->shape : *binding_.domain;
    if (argument.kind == length || argument.kind == elements) return count_of(shape, {});
    if (argument.axis < shape.size()) return shape[argument.axis];
    const std::string owner = of_input ? quoted(kernel_.inputs[argument.index].name) : "the domain";
    throw source_.error(Status::bad_input,
                        {argument.span, fmt::format("{} has the shape {}, and so no axis {}", owner,
                                                    shape_text(shape), argument.axis)});
  }

  void bound_work() {
    const analysis::WorstCase worst = analysis::element_worst_case(kernel_, binding_.arguments);
    if (worst.negative_limit) {
      throw source_.error(Status::bad_input,
                          {kernel_.sites[worst.negative_limit->site].span,
                           fmt::format("this loop's limit is negative, {}", worst.negative_limit->limit)});
    }
    binding_.element_worst_case = worst.ops;
    if (worst.ops && binding_.elements) binding_.worst_case = saturating_mul(*worst.ops, *binding_.elements);
    binding_.variant.long_elements = worst.ops.value_or(0) > backend::Variant::short_element_ops;
  }

  const ir::Kernel& kernel_;
  const Source& source_;
  const Arguments& given_;
  std::vector<std::optional<ir::Bits>> params_;
  Binding binding_;
};

}  // namespace

Binding bind(const ir::Kernel& kernel, const Source& source, const Arguments& arguments) {
  return Binder(kernel, source, arguments).run();
}

void require_complete(const Binding& binding) {
  std::string names;
  for (const std::string& name : binding.missing) names += (names.empty() ? "" : ", ") + quoted(name);
  if (!names.empty()) fail(Status::bad_input, "the kernel needs {}, and none was given", names);
  if (!binding.domain)
    fail(Status::bad_input, "the kernel has no input to take its domain from, so it needs a shape");
}

DataType data_type(ir::Type type) {
  switch (type) {
    case ir::Type::boolean: return DataType::boolean;
    case ir::Type::i32: return DataType::i32;
    case ir::Type::u32: return DataType::u32;
    case ir::Type::i64: return DataType::i64;
    case ir::Type::u64: return DataType::u64;
    case ir::Type::f32: return DataType::f32;
    case ir::Type::f64: return DataType::f64;
  }
  broken("an IR type of no kind");
}

}  // namespace bridle::runtime
