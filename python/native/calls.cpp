#include "calls.hpp"

#include "arrays.hpp"

#include <nanobind/stl/string.h>

#include <utility>

namespace bridle::python {
namespace {

using Kind = Declaration::Kind;

Arguments arguments_of(const Values& values, Context& context) {
  Arguments arguments{.shape = values.shape, .rows = values.rows};
  for (const auto [name, value] : values.params)
    arguments.param(nb::cast<std::string>(name), param_of(value).value());
  for (const auto [name, value] : values.inputs) {
    arguments.inputs[nb::cast<std::string>(name)] = view_of(value).value();
    context.held.push_back(nb::borrow(value));
  }
  for (const auto [name, value] : values.outputs) {
    arguments.outputs[nb::cast<std::string>(name)] = writable_view_of(value).value();
    context.held.push_back(nb::borrow(value));
  }
  return arguments;
}

// `auto` never compiles for a small job.
bool may_wait_for_device(const RunOptions& options) {
  return options.device != "auto" && options.device != "interp";
}

template <class Map, class Value>
bool insert(Map& map, const std::string& name, std::optional<Value> value) {
  if (value) map.emplace(name, std::move(*value));
  return value.has_value();
}

}  // namespace

Report Call::run() const {
  std::optional<Ticket> ticket = try_admit(*context.runtime, *kernel, arguments, options);
  return ticket ? python::run(context, std::move(*ticket)) : finish(*submit());
}

std::shared_ptr<Job> Call::submit() const {
  return adopt(context, context.runtime->submit(*kernel, arguments, options));
}

CompiledKernel::CompiledKernel(Local<Runtime> runtime, Kernel kernel, bool calls_host)
    : runtime_(std::move(runtime)), kernel_(std::move(kernel)), calls_host_(calls_host) {
  std::size_t place = 0;
  for (const Declaration& declared : kernel_->declarations()) {
    const nb::str name = nb::steal<nb::str>(PyUnicode_InternFromString(declared.name.c_str()));
    if (!name) throw nb::python_error();
    places_[name] = place++;
    has_records_ = has_records_ || declared.fields.size() != 1 || declared.fields[0].name != declared.name;
    if (declared.kind != Kind::input && declared.kind != Kind::param)
      results_.emplace_back(name, declared.name);
  }
}

Call CompiledKernel::bind(const Values& values, const RunOptions& options, nb::object hosts) const {
  Context context{runtime_, {std::move(hosts)}, calls_host_, may_wait_for_device(options)};
  Arguments arguments = arguments_of(values, context);
  return {std::move(context), kernel_, std::move(arguments), options};
}

bool CompiledKernel::try_bind(const nb::dict& values, Arguments& arguments, Context& context) const {
  context.held.reserve(values.size());
  for (const auto [name, value] : values) {
    const nb::handle place = PyDict_GetItem(places_.ptr(), name.ptr());
    if (!place) return false;
    const Declaration& declared = kernel_->declarations()[PyLong_AsSize_t(place.ptr())];
    const bool is_taken =
        declared.kind == Kind::input   ? insert(arguments.inputs, declared.name, view_of(value))
        : declared.kind == Kind::param ? insert(arguments.params, declared.name, param_of(value))
                                       : insert(arguments.outputs, declared.name, writable_view_of(value));
    if (!is_taken) return false;
    context.held.push_back(nb::borrow(value));
  }
  return true;
}

nb::object CompiledKernel::try_call(const nb::dict& values) const {
  Arguments arguments;
  Context context{runtime_};
  if (has_records_ || calls_host_ || kernel_.is_inherited() || !try_bind(values, arguments, context))
    return nb::not_implemented();
  std::optional<Ticket> ticket = try_admit(*runtime_, *kernel_, std::move(arguments), {});
  if (!ticket) return nb::not_implemented();

  Report report = run(std::move(context), std::move(*ticket));
  const auto result = [&](const auto& names) -> nb::object {
    const auto made = report.results.find(names.second);
    if (made == report.results.end()) return values[names.first];
    return to_numpy_or_scalar(std::move(made->second));
  };
  if (results_.size() == 1) return result(results_[0]);
  nb::list results;
  for (const auto& names : results_) results.append(result(names));
  return results;
}

Call bind(const Local<Runtime>& runtime, const Formula& formula, const Values& values,
          const RunOptions& options) {
  Context context{.runtime = runtime, .may_wait_for_device = may_wait_for_device(options)};
  const Arguments given = arguments_of(values, context);
  BoundFormula bound = briefly_without_gil([&] { return formula.bind(*runtime, given); });
  return {std::move(context), Local(std::move(bound.kernel)), std::move(bound.arguments), options};
}

}  // namespace bridle::python
