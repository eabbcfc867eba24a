// The C calls for arrays, arguments and formulas.
#include "boundary.hpp"
#include "handles.hpp"
#include "values.hpp"

#include <fmt/core.h>

using namespace bridle;
using namespace bridle::capi;

size_t bridle_type_size(bridle_type type) {
  return type >= BRIDLE_BOOL && type <= BRIDLE_F64 ? size_of(read_type(type)) : 0;
}

bridle_status bridle_convert(const bridle_view* view, bridle_type type, bridle_report** report) {
  return answer(
      report, [&] { return map({{"result", node_of(Array::converted(read_view(view), read_type(type)))}}); });
}

bridle_status bridle_arguments_new(bridle_arguments** arguments, bridle_report** error) {
  return create(arguments, "arguments", error, [] { return bridle_arguments(); });
}

bridle_status bridle_set_input(bridle_arguments* arguments, const char* name, const bridle_view* view,
                               bridle_report** error) {
  return attempt(error, [&] {
    required(arguments, "arguments")
        .arguments.inputs.insert_or_assign(std::string(required_text(name, "name")), read_view(view));
  });
}

bridle_status bridle_set_output(bridle_arguments* arguments, const char* name, const bridle_view* view,
                                bridle_report** error) {
  return attempt(error, [&] {
    ArrayView read = read_view(view);
    MutableView output{const_cast<void*>(read.data), read.type, std::move(read.shape),
                       std::move(read.strides), read.byte_swapped};
    required(arguments, "arguments")
        .arguments.outputs.insert_or_assign(std::string(required_text(name, "name")), std::move(output));
  });
}

bridle_status bridle_set_param(bridle_arguments* arguments, const char* name, const bridle_view* view,
                               bridle_report** error) {
  return attempt(error, [&] {
    const std::string key(required_text(name, "name"));
    const ArrayView read = read_view(view);
    required(arguments, "arguments")
        .arguments.param(key, Array::converted(read, read.type, fmt::format("the param `{}`", key)));
  });
}

bridle_status bridle_set_shape(bridle_arguments* arguments, uint32_t rank, const int64_t* shape,
                               bridle_report** error) {
  return attempt(error, [&] { required(arguments, "arguments").arguments.shape = read_shape(rank, shape); });
}

bridle_status bridle_set_rows(bridle_arguments* arguments, int64_t first, int64_t end,
                              bridle_report** error) {
  return attempt(error, [&] { required(arguments, "arguments").arguments.rows = {first, end}; });
}

void bridle_arguments_free(bridle_arguments* arguments) { delete arguments; }

bridle_status bridle_formula_new(const char* text, bridle_formula** formula, bridle_report** error) {
  return create(formula, "formula", error,
                [&] { return bridle_formula{Formula(required_text(text, "text"))}; });
}

bridle_status bridle_formula_describe(const bridle_formula* formula, bridle_report** report) {
  return answer(report,
                [&] { return map({{"names", list(required(formula, "formula").formula.names(), text)}}); });
}

bridle_status bridle_formula_bind(const bridle_formula* formula, const bridle_runtime* runtime,
                                  const bridle_arguments* values, bridle_kernel** kernel,
                                  bridle_arguments** arguments, bridle_report** report) {
  std::unique_ptr<bridle_kernel> new_kernel;
  std::unique_ptr<bridle_arguments> new_arguments;
  const bridle_status status = answer(report, [&] {
    required(kernel, "kernel");
    required(arguments, "arguments");
    BoundFormula bound =
        required(formula, "formula").formula.bind(runtime_of(runtime), read_arguments(values));
    new_kernel = std::make_unique<bridle_kernel>(bridle_kernel{std::move(bound.kernel)});
    new_arguments = std::make_unique<bridle_arguments>(bridle_arguments{std::move(bound.arguments)});
    return map({{"type", node_of(bound.type)}, {"shape", node_of(bound.shape)}});
  });
  if (kernel != nullptr) *kernel = status == BRIDLE_OK ? new_kernel.release() : nullptr;
  if (arguments != nullptr) *arguments = status == BRIDLE_OK ? new_arguments.release() : nullptr;
  return status;
}

void bridle_formula_free(bridle_formula* formula) { delete formula; }
