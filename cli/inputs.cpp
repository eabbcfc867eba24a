#include "inputs.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "base/refuse.hpp"
#include "base/values.hpp"
#include "csv/writer.hpp"
#include "files/convert.hpp"
#include "files/png_reader.hpp"

namespace bridle::cli {
namespace {

/// Stands for an array that has yet to be made. Since it is not packed, admission counts that copy.
ArrayView placeholder(DataType type, const Shape& shape) {
  static constexpr std::uint64_t zero = 0;
  return {&zero, type, shape, Strides(shape.size())};
}

DataType type_for(const Input& input, DataType stored, const std::string& path) {
  if (input.is_inout && input.type != stored) {
    refuse("the inout `{}` is {}, but `{}` gives it {}; only an input is converted", input.name,
           name(*input.type), path, name(stored));
  }
  return input.type.value_or(stored);
}

std::vector<std::string> parse_codes(const std::string& name, const std::string& list) {
  std::vector<std::string> codes;
  for (const std::string_view piece : split(list, ',')) {
    std::string code = clean_text(piece);
    if (code.empty() || std::ranges::count(codes, code) > 0)
      refuse("--codes {} takes different words with commas between, not `{}`", name, list);
    codes.push_back(std::move(code));
  }
  return codes;
}

std::vector<WrittenField> as_written(const std::vector<Field>& fields, const Estimate& estimate) {
  std::vector<WrittenField> written;
  for (const Field& field : fields) {
    const auto known = estimate.results.find(field.name);
    const Shape row = known == estimate.results.end() ? field.shape : row_shape({field, known->second});
    written.push_back({field.name, value_count(row).value_or(0)});
  }
  return written;
}

}  // namespace

void Inputs::add(const Input& input, const std::string& bound_to, const std::string& path) {
  names_.insert(input.name);
  const std::string extension = extension_of(path);
  if (extension == ".png") return add_png(input, bound_to, path);
  if (extension != ".csv" && extension != ".tsv") return add_npy(input, bound_to, path);
  add_to_table(input, bound_to, path).owns_file = bound_to == input.name;
}

void Inputs::add_from_table(const Input& input, bool may_be_absent) {
  if (!options_.table) return;
  TableInput& wanted = add_to_table(input, input.name.substr(0, input.name.find('.')), *options_.table);
  wanted.may_be_absent = may_be_absent && !wanted.is_chosen;
}

void Inputs::add_npy(const Input& input, const std::string& bound_to, const std::string& path) {
  if (!last_npy_ || last_npy_->mapping().path() != path) last_npy_ = std::make_shared<const NpyFile>(path);
  const ArrayView& view = views_[input.name] = last_npy_->view(bound_to, input.name);
  npy_[input.name] = {type_for(input, view.type, path), last_npy_, bound_to};
}

void Inputs::add_png(const Input& input, const std::string& bound_to, const std::string& path) {
  if (bound_to != input.name)
    refuse("`{}` takes records; a picture goes to one field, as in {}={}", bound_to, input.name, path);
  auto file = std::make_unique<const MappedFile>(path);
  const PngHeader header = read_png_header(*file, options_.pixel_limit);
  const DataType type = type_for(input, header.type, path);
  views_[input.name] = placeholder(type, header.shape);
  png_[input.name] = {type, std::move(file)};
}

TableInput& Inputs::add_to_table(const Input& input, const std::string& bound_to, const std::string& path) {
  // A record's field also goes by its name within the record.
  std::vector<std::string> names{input.name};
  if (bound_to != input.name) names.push_back(input.name.substr(bound_to.size() + 1));
  TableInput wanted{input.name, input.type, input.item_shape, names};
  if (const std::string* heading = option_for(options_.columns, names)) {
    wanted.headings = {clean_text(*heading)};
    wanted.is_chosen = true;
  }
  if (const std::string* list = option_for(options_.codes, names))
    wanted.codes = parse_codes(input.name, *list);
  if (const std::string* fill = option_for(options_.fills, names)) wanted.fill = *fill;
  return wanted_[path].emplace_back(std::move(wanted));
}

const std::string* Inputs::option_for(const std::vector<Binding>& bindings,
                                      const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto found = std::ranges::find(bindings, name, &Binding::name);
    if (found == bindings.end()) continue;
    used_.insert(&*found);
    return &found->text;
  }
  return nullptr;
}

void Inputs::refuse_unused(std::string_view option, const std::vector<Binding>& bindings) const {
  for (const Binding& binding : bindings) {
    if (!used_.contains(&binding))
      refuse("{} names `{}`, which is no input that a table gives", option, binding.name);
  }
}

void Inputs::pass_over(const std::string& name) {
  for (const auto* bindings : {&options_.columns, &options_.codes, &options_.fills})
    option_for(*bindings, {name});
}

void Inputs::refuse_idle_table() const {
  if (options_.table && !wanted_.contains(*options_.table))
    refuse("no input is left to take from --table `{}`", *options_.table);
}

void Inputs::refuse_idle_options() const {
  refuse_unused("--column", options_.columns);
  refuse_unused("--codes", options_.codes);
  refuse_unused("--fill", options_.fills);
}

void Inputs::open(Arguments& arguments) {
  last_npy_.reset();
  for (auto& [path, wanted] : wanted_) {
    const Table& table = tables_.emplace_back(path, std::move(wanted), options_.dialect);
    for (const Table::Found& found : table.found())
      views_[found.input.name] = placeholder(*found.input.type, table.shape_of(found));
  }
  arguments.inputs.insert(views_.begin(), views_.end());
}

void Inputs::load(Arguments& arguments, unsigned threads, const Scratch& scratch, const Places& places) {
  const MakeArray make = [&](const std::string& name, DataType type, const Shape& shape) {
    return places.contains(name) ? places.at(name) : scratch.make(type, shape);
  };
  const auto keep = [&](const std::string& name, StoredArray array) {
    arguments.inputs[name] = copies_.emplace_back(std::move(array)).view();
  };
  for (auto& [name, source] : npy_) {
    const ArrayView& view = views_.at(name);
    const bool aligned = reinterpret_cast<std::uintptr_t>(view.data) % size_of(source.type) == 0;
    const bool is_plain = view.type == source.type && view.strides.empty() && !view.byte_swapped && aligned;
    if (is_plain && !places.contains(name)) continue;
    const MappedFile& file = source.file->mapping();
    keep(name, make(name, source.type, view.shape));
    convert_in_pieces(file, view, copies_.back(), fmt::format("the input `{}` in `{}`", name, file.path()));
    source.file.reset();
  }
  for (auto& [name, source] : png_)
    keep(name, read_png(*std::exchange(source.file, nullptr), source.type, name, make));
  for (; !tables_.empty(); tables_.pop_front()) {
    std::vector<StoredArray> arrays = tables_.front().read(threads, make);
    for (std::size_t k = 0; k < arrays.size(); ++k)
      keep(tables_.front().found()[k].input.name, std::move(arrays[k]));
    std::ranges::copy(tables_.front().warnings(), std::back_inserter(warnings_));
  }
}

void Inputs::require_whole() const {
  for (const auto& [name, source] : npy_) {
    if (source.file) source.file->mapping().require_whole();
  }
}

/// Writing to a file of inputs is meant to update it, and the file would be left with only what is written.
void Inputs::refuse_to_lose(const std::string& name, const std::vector<Field>& fields,
                            const Estimate& estimate, const std::filesystem::path& file) const {
  const NpyFile* checked = nullptr;
  for (const Field& field : fields) {
    const auto input = npy_.find(field.name);
    if (input == npy_.end() || input->second.file.get() == checked) continue;
    checked = input->second.file.get();
    const std::string& path = checked->mapping().path();
    if (!is_same_file(path, file)) continue;
    if (const auto lost = checked->member_beside(input->second.bound_to, fields))
      refuse("writing `{}` over `{}` would lose its field `{}`; write to another file", name, path, *lost);
  }
  for (const Table& table : tables_) {
    if (!is_same_file(table.path(), file)) continue;
    if (const std::optional<std::string> lost = table.lost_under(as_written(fields, estimate)))
      refuse("writing `{}` over `{}` would lose {}; write to another file", name, table.path(), *lost);
  }
}

std::vector<std::string> Inputs::warnings() const {
  std::vector<std::string> all = warnings_;
  for (const Table& table : tables_) all.insert(all.end(), table.warnings().begin(), table.warnings().end());
  return all;
}

}  // namespace bridle::cli
