#include "runtime/pipeline/scope.hpp"

#include "runtime/compiled_kernel.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::runtime {

using Kind = Declaration::Kind;

std::shared_ptr<Value> value_of(Array array) {
  MutableView view{array.data(), array.type(), array.shape()};
  return std::make_shared<Value>(std::move(view), true, std::move(array));
}

// A stage that would take its domain from an earlier result does so whatever the caller's shape.
std::optional<Shape> Scope::shape_for(std::size_t stage) const {
  const auto& [kernel, ports, may_fail] = pipeline_->stages[stage];
  const std::vector<ir::Declared>& all = kernel->checked.declared;
  auto leading = std::ranges::find(all, Kind::inout, &Declaration::kind);
  if (leading == all.end()) leading = std::ranges::find(all, Kind::input, &Declaration::kind);
  if (leading != all.end()) return ports[leading - all.begin()].source ? std::nullopt : given_->shape;
  if (given_->shape) return given_->shape;
  for (const ir::Declared& declared : pipeline_->declared()) {
    const auto bound = given_->outputs.find(declared.fields[0].name);
    if (!has_domain_shape(declared.kind) || bound == given_->outputs.end()) continue;
    const Shape& shape = bound->second.shape;
    const std::size_t own_axes = declared.fields[0].shape.size() + declared.sizes.size();
    return Shape(shape.begin(), shape.end() - static_cast<std::ptrdiff_t>(std::min(own_axes, shape.size())));
  }
  return std::nullopt;
}

void Scope::add_param(const Field& field, bool is_wired, BoundStage& bound,
                      std::vector<std::string>& unknown) const {
  const Values& values = is_wired ? arrays : fed_params;
  const auto found = values.find(field.name);
  if (found != values.end() && found->second && found->second->array) {
    bound.arguments.params.emplace(field.name, *found->second->array);
  } else if (is_wired || found != values.end()) {
    unknown.push_back(field.name);
  } else if (const auto given = given_->params.find(field.name); given != given_->params.end()) {
    bound.arguments.params.insert(*given);
  }
}

std::unique_ptr<BoundStage> Scope::bind(std::size_t stage) const {
  const auto& [kernel, ports, may_fail] = pipeline_->stages[stage];
  auto bound = std::make_unique<BoundStage>();
  std::vector<std::string> unknown;
  for (std::size_t k = 0; k < ports.size(); ++k) {
    const ir::Declared& declared = kernel->checked.declared[k];
    if (!is_taken(declared.kind)) continue;
    for (const Field& field : declared.fields) {
      if (declared.kind == Kind::param) {
        add_param(field, ports[k].source.has_value(), *bound, unknown);
      } else if (const auto found = arrays.find(field.name); found != arrays.end()) {
        bound->arguments.inputs.emplace(field.name, read_only(found->second->view));
      }
    }
  }
  bound->arguments.shape = shape_for(stage);
  bound->binding = runtime::bind(kernel->checked, kernel->source, bound->arguments, unknown);
  return bound;
}

void Scope::expect(const Field& field, Shape shape) {
  // Binding wants an address, and reads nothing there.
  static std::uint64_t nowhere = 0;
  arrays[field.name] = std::make_shared<Value>(MutableView{&nowhere, field.type, std::move(shape)});
}

void Scope::expect(std::size_t stage, const Binding& binding) {
  for (std::size_t k = 0; k < binding.arrays.size(); ++k) {
    const ir::Declared& declared = pipeline_->declared_at({stage, k});
    if (!is_result(declared.kind)) continue;
    const std::optional<Shape>& shape = binding.arrays[k].shape;
    for (const Field& field : declared.fields) {
      arrays.erase(field.name);
      if (shape) expect(field, concatenated(*shape, field.shape));
    }
  }
}

}  // namespace bridle::runtime
