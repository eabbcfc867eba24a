#include "outputs.hpp"

#include <utility>

#include "base/refuse.hpp"
#include "csv/writer.hpp"
#include "files/npy.hpp"
#include "files/png_writer.hpp"

namespace bridle::cli {
namespace {

Result result_of(const Report& report, const std::string& name, const std::vector<Field>& fields) {
  Result result{name};
  for (const Field& field : fields) result.columns.push_back({field, report[field.name]});
  return result;
}

}  // namespace

bool is_within(const std::string& name, const std::string& whole) {
  return name.starts_with(whole) && (name.size() == whole.size() || name[whole.size()] == '.');
}

std::vector<Field> Outputs::Destination::fields() const {
  std::vector<Field> all;
  for (const Selection& selection : selections)
    all.insert(all.end(), selection.fields.begin(), selection.fields.end());
  return all;
}

Outputs::Format Outputs::format_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return Format::npy;
  if (extension == ".png") return Format::png;
  if (extension == ".csv") return Format::csv;
  if (extension == ".tsv") return Format::tsv;
  refuse("cannot write `{}`: an output's file must end in .npy, .csv, .tsv or .png", path);
}

void Outputs::add(Selection selection, const std::string& path) {
  const Format format = format_of(path);
  if (format == Format::png && selection.is_record())
    refuse("`{}` cannot hold records; name one field of `{}`: {}", path, selection.name,
           names_of(selection.fields));
  const std::filesystem::path file = resolve_destination(path);
  for (Destination& other : destinations_) {
    if (resolve_destination(other.path) != file) continue;
    for (const Selection& earlier : other.selections) {
      if (other.is_table() && other.format == format && !is_within(earlier.name, selection.name) &&
          !is_within(selection.name, earlier.name)) {
        continue;
      }
      refuse("`{}` and `{}` would both be written to `{}`", earlier.name, selection.name, path);
    }
    return other.selections.push_back(std::move(selection));
  }
  destinations_.push_back({path, format, {std::move(selection)}});
}

void Outputs::foresee(const Estimate& estimate, const Inputs& inputs) const {
  for (const Destination& destination : destinations_) {
    const std::vector<Field> fields = destination.fields();
    inputs.refuse_to_lose(destination.selections[0].name, fields, estimate,
                          resolve_destination(destination.path));
    std::vector<ShapedField> known;
    for (const Field& field : fields) {
      if (const auto found = estimate.results.find(field.name); found != estimate.results.end())
        known.push_back({field, found->second});
    }
    if (destination.is_table()) require_table(known, destination.path);
    if (destination.format == Format::png && !known.empty())
      require_picture(known[0].shape, destination.path);
  }
}

void Outputs::probe(OutputFiles& files) const {
  for (const Destination& destination : destinations_) files.probe(destination.path);
}

void Outputs::write_file(const Destination& destination, OutputFile& file, Ran& ran) {
  const Result result = result_of(ran.report, destination.selections[0].name, destination.fields());
  switch (destination.format) {
    case Format::npy: return write_npy(result, file);
    case Format::csv: return write_table(result.columns, ',', file);
    case Format::tsv: return write_table(result.columns, '\t', file);
    case Format::png:
      const Array& array = result.columns[0].array;
      if (const std::uint64_t clipped = write_png(array, file)) {
        ran.warnings.push_back(fmt::format("{} of the {} samples in `{}` were clipped to 0..255", clipped,
                                           array.size(), file.path()));
      }
      return;
  }
}

void Outputs::write(const std::vector<Declaration>& declarations, OutputFiles& files, Ran& ran) const {
  for (const Destination& destination : destinations_)
    write_file(destination, files.create(destination.path), ran);
  for (const Declaration& declared : declarations) {
    if (declared.kind == Declaration::Kind::input || declared.kind == Declaration::Kind::param) continue;
    std::vector<Field> unwritten = declared.fields;
    for (const Destination& destination : destinations_) {
      for (const Selection& selection : destination.selections) {
        if (!is_within(selection.name, declared.name)) continue;
        ran.results.emplace_back(result_of(ran.report, selection.name, selection.fields)).file =
            destination.path;
        std::erase_if(unwritten, [&](const Field& field) { return is_within(field.name, selection.name); });
      }
    }
    if (!unwritten.empty()) ran.results.push_back(result_of(ran.report, declared.name, unwritten));
  }
}

}  // namespace bridle::cli
