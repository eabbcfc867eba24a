#include "job.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/numbers.hpp"
#include "base/refuse.hpp"
#include "base/values.hpp"

namespace bridle::cli {
namespace {

using Kind = Declaration::Kind;

bool is_read(Kind kind) { return kind == Kind::input || kind == Kind::inout; }
Input input_of(const Field& field, Kind kind) {
  return {field.name, field.type, field.shape, kind == Kind::inout};
}

Selection select(const Kernel& kernel, const std::string& name) {
  for (const Declaration& declared : kernel.declarations()) {
    if (!is_within(name, declared.name)) continue;
    Selection selection{name, declared.kind};
    for (const Field& field : declared.fields) {
      if (is_within(field.name, name)) selection.fields.push_back(field);
    }
    if (!selection.fields.empty()) return selection;
    if (declared.fields.empty() || declared.fields[0].name == declared.name)
      refuse("the kernel has no `{}`, since `{}` has no fields", name, declared.name);
    refuse("the kernel has no `{}`; the fields of `{}` are {}", name, declared.name,
           names_of(declared.fields));
  }
  refuse("the kernel has no `{}`; it declares {}", name, names_of(kernel.declarations()));
}

void bind_name(Job& job, const Binding& given) {
  const Selection selection = select(job.kernel, given.name);
  if (is_read(selection.kind)) {
    for (const Field& field : selection.fields) {
      if (!job.inputs.has(field.name))
        job.inputs.add(input_of(field, selection.kind), given.name, given.text);
    }
    return;
  }
  if (selection.kind != Kind::param)
    refuse("`{0}` is a result; write it with -o {0}={1}", given.name, given.text);
  if (selection.is_record())
    refuse("the param `{}` is a record, whose fields are set one by one: {}", given.name,
           names_of(selection.fields));
  job.arguments.param(given.name, parse_param(selection.fields[0], given.text));
}

void direct(Job& job, const Binding& output) {
  Selection selection = select(job.kernel, output.name);
  if (selection.kind == Kind::input || selection.kind == Kind::param)
    refuse("-o takes a result, and `{}` is {}", output.name,
           selection.kind == Kind::input ? "an input" : "a param");
  job.outputs.add(std::move(selection), output.text);
}

/// A timeline never stands in for what the call reads or writes, so that could only be a slip.
void refuse_shared_timeline(const Call& call) {
  if (!call.timeline) return;
  const std::filesystem::path file = resolve_destination(*call.timeline);
  for (const Binding& output : call.outputs) {
    if (resolve_destination(output.text) == file)
      refuse("`{}` and the timeline would both be written to `{}`", output.name, *call.timeline);
  }
  std::vector<std::string> read{call.source, call.files.table.value_or("")};
  read.insert(read.end(), call.later_stages.begin(), call.later_stages.end());
  for (const auto* bindings : {&call.given, &call.modules}) {
    for (const Binding& binding : *bindings) read.push_back(binding.text);
  }
  for (const std::string& path : read) {
    if (is_same_file(path, file))
      refuse("the timeline would be written over `{}`, which the call reads", path);
  }
}

void foresee(const Runtime& runtime, Job& job, const Call& call) {
  refuse_shared_timeline(call);
  job.estimate = runtime.check(job.kernel, job.arguments, call.options);
  job.outputs.foresee(job.estimate, job.inputs);
}

}  // namespace

Job bind_job(const Runtime& runtime, const Kernel& kernel, const Call& call) {
  Job job{kernel, Inputs(call.files)};
  job.arguments.shape = call.shape;
  job.arguments.rows = call.rows;
  // A field's own file comes before its record's, and that before the table.
  std::vector<Binding> given = call.given;
  std::ranges::stable_sort(given, std::greater(),
                           [](const Binding& each) { return std::ranges::count(each.name, '.'); });
  for (const Binding& each : given) bind_name(job, each);
  for (const Declaration& declared : job.kernel.declarations()) {
    for (const Field& field : declared.fields) {
      if (is_read(declared.kind) && !job.inputs.has(field.name))
        job.inputs.add_from_table(input_of(field, declared.kind), call.command != Command::run);
    }
  }
  for (const Binding& output : call.outputs) direct(job, output);
  job.inputs.refuse_idle_table();
  job.inputs.refuse_idle_options();
  job.inputs.open(job.arguments);
  foresee(runtime, job, call);
  return job;
}

/// A caller may offer more names than a stranger's formula uses. The files of the others are not opened.
Job bind_job(const Runtime& runtime, const Formula& formula, const Call& call) {
  Inputs inputs(call.files);
  Arguments values{.shape = call.shape};
  for (const std::string& name : formula.names()) {
    const auto given = std::ranges::find(call.given, name, &Binding::name);
    if (given == call.given.end()) {
      inputs.add_from_table({name}, false);
    } else if (std::optional<ParamValue> number = parse_number(name, given->text)) {
      values.param(name, std::move(*number));
    } else {
      inputs.add({name}, name, given->text);
    }
  }
  // The library can then suggest one for a name that is mistyped.
  for (const Binding& given : call.given) {
    if (std::ranges::count(formula.names(), given.name) > 0) continue;
    values.param(given.name, false);
    inputs.pass_over(given.name);
  }
  inputs.refuse_idle_options();
  inputs.open(values);
  BoundFormula bound = formula.bind(runtime, values);
  Job job{bound.kernel, std::move(inputs), std::move(bound.arguments), {}, {}, formula, std::move(values)};
  for (const Binding& output : call.outputs) direct(job, output);
  foresee(runtime, job, call);
  return job;
}

void load_inputs(const Runtime& runtime, Job& job, const Scratch& scratch, const RunOptions& options) {
  job.inputs.load(job.formula ? job.formula_values : job.arguments, options.threads, scratch,
                  job.outputs.places());
  if (!job.formula) return;
  BoundFormula bound = job.formula->bind(runtime, job.formula_values);
  job.kernel = bound.kernel;
  job.arguments = std::move(bound.arguments);
  job.estimate = runtime.check(job.kernel, job.arguments, options);
}

void bind_places(Job& job) {
  for (const auto& [name, array] : job.outputs.places()) {
    job.arguments.inputs.erase(name);  // An inout's values are there already.
    job.arguments.outputs[name] = {array.data(), array.type(), array.shape()};
  }
}

}  // namespace bridle::cli
