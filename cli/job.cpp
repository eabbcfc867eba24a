#include "job.hpp"

#include <utility>

#include "convert.hpp"
#include "npy.hpp"
#include "numbers.hpp"
#include "output_files.hpp"
#include "picture.hpp"
#include "refuse.hpp"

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

}  // namespace

Job::Job(const Runtime& runtime, Kernel kernel, const Call& call) : kernel_(std::move(kernel)) {
  arguments_.shape = call.shape;
  for (const Binding& given : call.given) bind(given);
  for (const Binding& output : call.outputs) direct(output);
  estimate_ = runtime.check(kernel_, arguments_);
  for (const auto& [name, destination] : destinations_) {
    if (destination.format == Format::png && estimate_.shape)
      require_picture(*estimate_.shape, destination.path);
  }
}

const Declaration& Job::declaration(const std::string& name) const {
  std::string known;
  for (const Declaration& declared : kernel_.declarations()) {
    if (declared.name == name) return declared;
    known += (known.empty() ? "" : ", ") + declared.name;
  }
  refuse("the kernel has no `{}`; it declares {}", name, known.empty() ? "nothing" : known);
}

void Job::bind(const Binding& given) {
  const Declaration& declared = declaration(given.name);
  switch (declared.kind) {
    case Kind::input:
      arguments_.inputs[given.name] = view_npy(files_.try_emplace(given.name, given.text).first->second);
      return;
    case Kind::param: arguments_.params[given.name] = parse_param(declared, given.text); return;
    case Kind::output: refuse("`{0}` is an output; write it with -o {0}={1}", given.name, given.text);
  }
}

void Job::direct(const Binding& output) {
  if (declaration(output.name).kind != Kind::output)
    refuse("-o takes an output, and `{}` is not one", output.name);
  const Format format = format_of(output.text);
  const std::filesystem::path file = resolve_destination(output.text);
  for (const auto& [other, destination] : destinations_) {
    if (resolve_destination(destination.path) == file) {
      refuse("`{}` and `{}` would both be written to `{}`", other, output.name, output.text);
    }
  }
  destinations_[output.name] = {output.text, format};
}

void Job::convert_inputs() {
  for (auto& [name, view] : arguments_.inputs) {
    const DataType type = declaration(name).type;
    const bool aligned = reinterpret_cast<std::uintptr_t>(view.data) % size_of(type) == 0;
    if (view.type == type && view.strides.empty() && !view.byte_swapped && aligned) continue;
    const MappedFile& file = files_.at(name);
    copies_.push_back(
        convert_in_pieces(file, view, type, fmt::format("the input `{}` in `{}`", name, file.path())));
    view = copies_.back().view();
    files_.erase(name);
  }
}

}  // namespace bridle::cli
