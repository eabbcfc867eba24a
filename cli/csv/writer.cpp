#include "csv/writer.hpp"

#include <cstddef>
#include <cstdint>

#include "base/refuse.hpp"
#include "base/values.hpp"
#include "csv/rows.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t buffered_bytes = std::size_t{1} << 18;

bool is_single(const ShapedField& each) { return each.shape.size() == each.field.shape.size(); }
std::int64_t rows_of(const ShapedField& each) { return is_single(each) ? 1 : each.shape[0]; }

/// `pos.x` for a part of a short vector, and otherwise indices, as in `o.2.0`.
std::string heading_of(const ShapedField& each, std::int64_t part) {
  const Shape shape = row_shape(each);
  const Shape& item = each.field.shape;
  const bool has_letters = item.size() == 1 && item[0] >= 2 && item[0] <= std::ssize(part_letters);
  std::string indices;
  for (std::size_t axis = shape.size(); axis-- > 0; part /= shape[axis]) {
    const auto index = static_cast<std::size_t>(part % shape[axis]);
    const bool is_letter = has_letters && axis + 1 == shape.size();
    indices.insert(0, is_letter ? fmt::format(".{}", part_letters[index]) : fmt::format(".{}", index));
  }
  return each.field.name + indices;
}

}  // namespace

Shape row_shape(const ShapedField& each) {
  return {each.shape.begin() + (is_single(each) ? 0 : 1), each.shape.end()};
}

void require_table(const std::vector<ShapedField>& fields, std::string_view path) {
  std::size_t room = Rows::max_cells;
  for (const ShapedField& each : fields) {
    if (rows_of(each) != rows_of(fields[0])) {
      refuse("`{}` cannot hold both `{}` and `{}`, since their lengths are {} and {}", path,
             fields[0].field.name, each.field.name, rows_of(fields[0]), rows_of(each));
    }
    const auto columns = static_cast<std::size_t>(value_count(row_shape(each)).value_or(0));
    if (columns == 0 || columns > room) {
      refuse("`{}` cannot hold `{}` of the shape {}: a table has 1 to {} columns", path, each.field.name,
             shape_text(each.shape), Rows::max_cells);
    }
    room -= columns;
  }
}

void write_table(const std::vector<Column>& columns, char separator, OutputFile& file) {
  std::vector<ShapedField> fields;
  fields.reserve(columns.size());
  for (const Column& column : columns) fields.push_back({column.field, column.array.shape()});
  require_table(fields, file.path());

  std::string text;
  std::vector<std::size_t> widths;
  for (const ShapedField& each : fields) {
    const std::int64_t parts = *value_count(row_shape(each));
    for (std::int64_t part = 0; part < parts; ++part) text += heading_of(each, part) + separator;
    widths.push_back(static_cast<std::size_t>(parts));
  }
  text.back() = '\n';
  const auto rows = static_cast<std::size_t>(rows_of(fields[0]));
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < columns.size(); ++k) {
      for (std::size_t index = row * widths[k]; index < (row + 1) * widths[k]; ++index) {
        append_value(text, columns[k].array, index);
        text += separator;
      }
    }
    text.back() = '\n';
    if (text.size() < buffered_bytes) continue;
    file.write(text);
    text.clear();
  }
  file.write(text);
}

}  // namespace bridle::cli
