#include "outputs.hpp"

#include <algorithm>
#include <utility>

#include "base/refuse.hpp"
#include "csv/writer.hpp"
#include "files/npy.hpp"
#include "files/png_writer.hpp"

namespace bridle::cli {
namespace {

using Kind = Declaration::Kind;

bool has_domain_shape(Kind kind) { return kind == Kind::output || kind == Kind::inout || kind == Kind::scan; }

/// Each value of a row or a table costs an op. Such a run is `over_budget` whether or not they would fit.
bool sizes_pass_budget(const std::vector<Declaration>& declarations, const Estimate& estimate) {
  if (!estimate.work_limit) return false;
  std::uint64_t left = *estimate.work_limit;
  for (const Declaration& declared : declarations) {
    if (declared.kind != Kind::output && declared.kind != Kind::scatter) continue;
    for (const Field& field : declared.fields) {
      const Shape& shape = estimate.results.at(field.name);
      if (declared.kind == Kind::output && shape.size() == estimate.shape->size() + field.shape.size())
        continue;
      const std::optional<std::int64_t> values = value_count(shape);
      if (!values || std::cmp_greater(*values, left)) return true;
      left -= static_cast<std::uint64_t>(*values);
    }
  }
  return false;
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

std::optional<std::filesystem::path> Outputs::folder() const {
  if (destinations_.empty()) return std::nullopt;
  return resolve_destination(destinations_[0].path).parent_path();
}

std::optional<StoredArray> Outputs::map_destination(const Field& field, const Shape& shape,
                                                    OutputFiles& files) {
  const auto own = std::ranges::find_if(destinations_, [&](const Destination& destination) {
    return destination.format == Format::npy && destination.selections[0].name == field.name;
  });
  const std::optional<std::size_t> bytes = bytes_if_large(field.type, shape);
  if (own == destinations_.end() || !bytes) return std::nullopt;
  own->file = &files.create(own->path);
  std::optional<StoredArray> values = map_npy(field.type, shape, *bytes, *own->file);
  own->is_mapped = values.has_value();
  return values;
}

void Outputs::place(const std::vector<Declaration>& declarations, const Estimate& estimate,
                    const Scratch& scratch, OutputFiles& files) {
  if (sizes_pass_budget(declarations, estimate)) return;
  const auto is_large = [&](const Field& field) {
    return bytes_if_large(field.type, estimate.results.at(field.name)).has_value();
  };
  // The files come first, since scratch can do without their disk.
  std::vector<Field> unplaced;
  for (const Declaration& declared : declarations) {
    // The library takes arrays for all of a record's fields, or for none.
    if (!has_domain_shape(declared.kind) || std::ranges::none_of(declared.fields, is_large)) continue;
    for (const Field& field : declared.fields) {
      if (std::optional<StoredArray> mapped =
              map_destination(field, estimate.results.at(field.name), files)) {
        places_.emplace(field.name, std::move(*mapped));
      } else {
        unplaced.push_back(field);
      }
    }
  }
  for (const Field& field : unplaced)
    places_.emplace(field.name, scratch.make(field.type, estimate.results.at(field.name)));
}

Result Outputs::result_of(const Report& report, const std::string& name,
                          const std::vector<Field>& fields) const {
  Result result{name};
  for (const Field& field : fields) {
    const auto place = places_.find(field.name);
    result.columns.push_back(
        {field, place == places_.end() ? StoredArray(report[field.name]) : place->second});
  }
  return result;
}

void Outputs::write_file(const Destination& destination, OutputFile& file, Ran& ran) const {
  const Result result = result_of(ran.report, destination.selections[0].name, destination.fields());
  switch (destination.format) {
    case Format::npy: return write_npy(result, file);
    case Format::csv: return write_table(result.columns, ',', file);
    case Format::tsv: return write_table(result.columns, '\t', file);
    case Format::png:
      const StoredArray& array = result.columns[0].array;
      if (const std::uint64_t clipped = write_png(array, file)) {
        ran.warnings.push_back(fmt::format("{} of the {} samples in `{}` were clipped to 0..255", clipped,
                                           array.size(), file.path()));
      }
      return;
  }
}

void Outputs::write(const std::vector<Declaration>& declarations, OutputFiles& files, Ran& ran) const {
  for (const Destination& destination : destinations_) {
    if (destination.is_mapped) continue;
    write_file(destination, destination.file ? *destination.file : files.create(destination.path), ran);
  }
  for (const Declaration& declared : declarations) {
    if (declared.kind == Kind::input || declared.kind == Kind::param) continue;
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
