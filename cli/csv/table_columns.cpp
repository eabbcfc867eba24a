// Which of a table's columns each input takes.
#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "base/refuse.hpp"
#include "base/values.hpp"
#include "csv/table.hpp"

namespace bridle::cli {
namespace {

/// The headings to look for, with the items of a list as well.
std::set<std::string> names_in(const std::vector<TableInput>& inputs) {
  std::set<std::string> names;
  for (const TableInput& input : inputs) {
    names.insert(input.headings.begin(), input.headings.end());
    if (!input.is_chosen) continue;
    for (const std::string_view piece : split(input.headings[0], ',')) names.emplace(piece);
  }
  names.erase("");
  return names;
}

LayoutHints hints_for(const std::vector<TableInput>& inputs, const Dialect& dialect) {
  LayoutHints hints{dialect};
  for (const std::string& name : names_in(inputs)) hints.keys.insert(key_of(name));
  for (const TableInput& input : inputs) {
    for (const std::string& code : input.codes) hints.codes.insert(lower_case(code));
  }
  for (const std::string& code : hints.codes) hints.keys.erase(code);
  return hints;
}

/// Columns side by side, as one item of the input's type if there are just enough.
Columns side_by_side(std::vector<std::size_t> places, const Shape& item_shape) {
  const auto count = std::ssize(places);
  return {value_count(item_shape) == count ? item_shape : Shape{count}, std::move(places)};
}

}  // namespace

Table::Table(std::string path, std::vector<TableInput> inputs, const Dialect& dialect)
    : text_(std::move(path)),
      layout_(find_layout(text_.text(), hints_for(inputs, dialect))),
      mark_(dialect.mark.value_or(unknown_mark)) {
  if (layout_.is_damaged) require_undamaged(layout_.body);
  if (layout_.width == 0) refuse("`{}` is empty", this->path());
  report_doubts(inputs[0]);
  const Headings headings(this->path(), layout_.headings, names_in(inputs));
  for (const TableInput& input : inputs) {
    if (std::optional<Columns> columns = find_columns(input, headings)) {
      found_.push_back({input, std::move(*columns), !input.type});
    } else if (!input.may_be_absent) {
      refuse_absent(input, headings);
    }
  }
  if (found_.empty()) refuse_absent(inputs[0], headings);
  count_rows();
  find_types();
}

void Table::report_doubts(const TableInput& input) {
  const auto warn = [this](std::string_view doubt) {
    warnings_.push_back(fmt::format("`{}` {}", path(), doubt));
  };
  const std::int64_t above = layout_.body.number();
  const std::string pick = fmt::format("--column {}=0{}", input.name,
                                       layout_.width > 3   ? ",1,..."
                                       : layout_.width > 2 ? ",1"
                                                           : "");
  switch (layout_.doubt) {
    case Doubt::none: return;
    case Doubt::decimal_commas:
      if (layout_.has_title) {
        refuse(
            "`{}` could be two columns, or one with decimal commas; say which with --separator comma or "
            "--decimal comma",
            path());
      }
      return warn(
          "could be two columns, or one with decimal commas; it was read as two, and --decimal comma "
          "reads it as one");
    case Doubt::spaces:
      return warn(
          "could be columns with spaces between, and was read as one with spaces in its thousands; "
          "save columns with commas or tabs, or confirm it with --separator tab");
    case Doubt::numbered_header:
      return warn(
          fmt::format("was read as values from row {} on, which could be a header that numbers the "
                      "columns; if so, pick them with --column {}=0,1,...",
                      above + 1, input.name));
    case Doubt::indexed_header:
      refuse_at(above + 1, 0,
                fmt::format("the row could be a data frame's header, above its index; pick the "
                            "columns with {}, or write NA if this cell is a null",
                            pick));
    case Doubt::values_above:
      return warn(
          fmt::format("was read with row {} as its header, and the rows above it were skipped, though "
                      "they could be part of a table",
                      above));
  }
}

Shape Table::shape_of(const Found& found) const { return concatenated({rows_}, found.columns.shape); }

std::optional<Columns> Table::find_columns(const TableInput& input, const Headings& headings) const {
  for (const std::string& name : input.headings) {
    std::optional<Columns> columns = headings.find(name, !input.item_shape.empty());
    if (columns) return columns;
  }
  if (!input.is_chosen) return input.owns_file ? whole_file(input, headings) : std::nullopt;
  std::vector<std::size_t> places;
  for (const std::string_view piece : split(input.headings[0], ',')) {
    const std::optional<Columns> columns = headings.find(std::string(piece), false);
    if (!columns) return std::nullopt;
    places.insert(places.end(), columns->places.begin(), columns->places.end());
  }
  return side_by_side(std::move(places), input.item_shape);
}

std::optional<Columns> Table::whole_file(const TableInput& input, const Headings& headings) const {
  std::vector<std::size_t> places(layout_.width);
  std::iota(places.begin(), places.end(), 0);
  if (layout_.headings.empty()) return side_by_side(std::move(places), input.item_shape);
  // A first column with no heading is a data frame's index.
  if (places.size() > 1 && layout_.headings[0].empty()) places.erase(places.begin());
  const std::string& first = layout_.headings[places[0]];
  for (std::size_t dot = first.find('.', 1); dot != std::string::npos; dot = first.find('.', dot + 1)) {
    std::optional<Columns> parts = headings.find(first.substr(0, dot), false);
    if (parts && parts->places.size() == places.size()) return parts;
  }
  if (value_count(input.item_shape) != std::ssize(places)) return std::nullopt;
  return side_by_side(std::move(places), input.item_shape);
}

std::optional<std::string> Table::lost_under(const std::vector<WrittenField>& written) const {
  if (layout_.doubt == Doubt::values_above) return "the rows above its header";
  std::set<std::size_t> replaced;
  std::set<std::string> names;
  for (const Found& found : found_) {
    names.insert(found.input.name);
    if (found.input.owns_file) replaced.insert(found.columns.places.begin(), found.columns.places.end());
  }
  for (const WrittenField& field : written) names.insert(field.name);

  // A field replaces just the columns that it would be read from.
  const Headings headings(path(), layout_.headings, names);
  for (const auto& [name, count] : written) {
    std::optional<Columns> columns = headings.find(name, count > 1);
    if (const std::string own = name.substr(name.find('.') + 1); !columns && !names.contains(own))
      columns = headings.find(own, count > 1);
    if (columns && std::ssize(columns->places) <= count)
      replaced.insert(columns->places.begin(), columns->places.end());
  }

  std::vector<std::size_t> unheaded;
  for (std::size_t place = 0; place < layout_.headings.size(); ++place) {
    if (replaced.contains(place)) continue;
    if (!layout_.headings[place].empty()) return "its column " + cited(layout_.headings[place]);
    unheaded.push_back(place);
  }
  if (unheaded.empty()) return std::nullopt;
  std::optional<std::string> lost;
  for_each_row([&](const Rows& row) {
    const auto filled = std::ranges::find_if(unheaded, [&](std::size_t place) {
      return place < row.cells().size() && !row.cells()[place].text.empty();
    });
    if (filled != unheaded.end()) lost = fmt::format("its column {}, which has no heading", *filled + 1);
    return !lost;
  });
  return lost;
}

void Table::refuse_absent(const TableInput& input, const Headings& headings) const {
  const std::string wanted = cited(input.headings.back());
  const Error::Facts facts{{"file", path()}};
  if (layout_.headings.empty()) {
    throw Error(Status::bad_input, fmt::format("`{}` has no header with a column {}", path(), wanted), facts);
  }
  throw Error(Status::bad_input,
              fmt::format("`{}` has no column {}; pick one with --column {}=HEADING from {}", path(), wanted,
                          input.name, headings.list()),
              facts);
}

}  // namespace bridle::cli
