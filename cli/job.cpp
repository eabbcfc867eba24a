#include "job.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/numbers.hpp"
#include "base/refuse.hpp"
#include "base/values.hpp"
#include "files/convert.hpp"
#include "files/output_files.hpp"
#include "files/png_writer.hpp"

namespace bridle::cli {
namespace {

using Kind = Declaration::Kind;

Format format_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return Format::npy;
  if (extension == ".png") return Format::png;
  throw Error(extension == ".csv" || extension == ".tsv" ? Status::unsupported : Status::bad_input,
              fmt::format("cannot write `{}`: an output's file must end in .npy or .png", path));
}

template <class Named>
std::string names_of(const std::vector<Named>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Named& each : all) names.push_back(each.name);
  return all.empty() ? "nothing" : joined(names);
}

}  // namespace

bool is_within(const std::string& name, const std::string& whole) {
  return name.starts_with(whole) && (name.size() == whole.size() || name[whole.size()] == '.');
}

Job::Job(const Runtime& runtime, Kernel kernel, const Call& call) : kernel_(std::move(kernel)) {
  arguments_.shape = call.shape;
  // A field's own file comes before its record's.
  std::vector<Binding> given = call.given;
  std::ranges::stable_sort(given, std::greater(),
                           [](const Binding& each) { return std::ranges::count(each.name, '.'); });
  for (const Binding& each : given) bind(each);
  for (const Binding& output : call.outputs) direct(output);
  estimate_ = runtime.check(kernel_, arguments_);
  for (const Destination& destination : destinations_) {
    if (destination.format == Format::png) foresee_picture(runtime, destination);
  }
}

Selection Job::select(const std::string& name) const {
  for (const Declaration& declared : kernel_.declarations()) {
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
  refuse("the kernel has no `{}`; it declares {}", name, names_of(kernel_.declarations()));
}

void Job::bind(const Binding& given) {
  const Selection selection = select(given.name);
  if (selection.kind == Kind::input || selection.kind == Kind::inout) return bind_file(selection, given.text);
  if (selection.kind != Kind::param)
    refuse("`{0}` is a result; write it with -o {0}={1}", given.name, given.text);
  if (selection.is_record())
    refuse("the param `{}` is a record, whose fields are set one by one: {}", given.name,
           names_of(selection.fields));
  arguments_.param(given.name, parse_param(selection.fields[0], given.text));
}

void Job::bind_file(const Selection& selection, const std::string& path) {
  const auto file = std::make_shared<const NpyFile>(path);
  for (const Field& field : selection.fields) {
    if (arguments_.inputs.contains(field.name)) continue;
    const ArrayView& view = arguments_.inputs[field.name] = file->view(selection.name, field.name);
    if (selection.kind == Kind::inout && view.type != field.type) {
      refuse("the inout `{}` is {}, but `{}` gives it {}; only an input is converted", field.name,
             name(field.type), path, name(view.type));
    }
    inputs_[field.name] = {field.type, file, selection.name};
  }
}

void Job::direct(const Binding& output) {
  Selection selection = select(output.name);
  if (selection.kind == Kind::input || selection.kind == Kind::param)
    refuse("-o takes a result, and `{}` is {}", output.name,
           selection.kind == Kind::input ? "an input" : "a param");
  const Format format = format_of(output.text);
  if (format == Format::png && selection.is_record()) {
    refuse("`{}` cannot hold records; name one field of `{}`: {}", output.text, output.name,
           names_of(selection.fields));
  }
  const std::filesystem::path file = resolve_destination(output.text);
  for (const Destination& other : destinations_) {
    if (resolve_destination(other.path) == file) {
      refuse("`{}` and `{}` would both be written to `{}`", other.selection.name, output.name, output.text);
    }
  }
  refuse_to_lose_fields(selection, file);
  destinations_.push_back({std::move(selection), output.text, format});
}

/// Writing an inout back is meant to update its file, and the file would be left with only what is written.
void Job::refuse_to_lose_fields(const Selection& written, const std::filesystem::path& file) const {
  const NpyFile* checked = nullptr;
  for (const Field& field : written.fields) {
    const auto input = inputs_.find(field.name);
    if (input == inputs_.end() || input->second.file.get() == checked) continue;
    checked = input->second.file.get();
    const std::string& path = checked->mapping().path();
    std::error_code absent;
    if (!std::filesystem::equivalent(path, file, absent)) continue;
    if (const auto lost = checked->member_beside(input->second.bound_to, written.fields))
      refuse("writing `{}` over `{}` would lose its field `{}`; write to another file", written.name, path,
             *lost);
  }
}

/// Saves a run whose result is already known not to be a picture. The rest are checked as they are written.
void Job::foresee_picture(const Runtime& runtime, const Destination& destination) const {
  const Field& field = destination.selection.fields[0];
  const Kind kind = destination.selection.kind;
  if (kind == Kind::reduce) return require_picture(field.shape, destination.path);
  if (const auto given = arguments_.inputs.find(field.name); given != arguments_.inputs.end())
    return require_picture(given->second.shape, destination.path);
  if ((kind != Kind::output && kind != Kind::scan) || !estimate_.shape) return;

  const Shape shape = concatenated(*estimate_.shape, field.shape);
  if (is_picture(shape)) return;
  // That is the result's shape unless each element has a row, in which case `check` refuses it.
  std::byte never_read{};
  Arguments trial = arguments_;
  trial.outputs[field.name] = {&never_read, field.type, shape};
  try {
    if (runtime.check(kernel_, trial).shape != estimate_.shape) return;
  } catch (const Error&) {
    return;
  }
  require_picture(shape, destination.path);
}

void Job::convert_inputs() {
  for (auto& [name, view] : arguments_.inputs) {
    auto& [type, file, bound_to] = inputs_.at(name);
    const bool aligned = reinterpret_cast<std::uintptr_t>(view.data) % size_of(type) == 0;
    if (view.type == type && view.strides.empty() && !view.byte_swapped && aligned) continue;
    const MappedFile& mapping = file->mapping();
    copies_.push_back(
        convert_in_pieces(mapping, view, type, fmt::format("the input `{}` in `{}`", name, mapping.path())));
    view = copies_.back().view();
    file.reset();
  }
}

}  // namespace bridle::cli
