// Going through a table's rows, and counting them.
#include <algorithm>
#include <utility>

#include "base/refuse.hpp"
#include "csv/table.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 19;

bool labels_totals(const Cell& cell) {
  constexpr std::string_view labels[] = {"total", "totals", "grand total", "sum", "average", "mean"};
  std::string word = lower_case(clean_text(cell.text));
  if (word.ends_with(':')) word.pop_back();
  return std::ranges::find(labels, word) != std::end(labels);
}

}  // namespace

inline void Table::release_pages(const Rows& row, std::size_t& released_at) const {
  if (released_at - row.bytes_left() <= max_resident_bytes) return;
  text_.file().release_pages();
  released_at = row.bytes_left();
}

void Table::for_each_row(const std::function<bool(const Rows&)>& visit) const {
  Rows row = layout_.body;
  for (std::size_t released_at = row.bytes_left(); row.next(); release_pages(row, released_at)) {
    if (holds_values(row) && !visit(row)) break;
  }
}

void Table::require_undamaged(const Rows& row) const {
  if (row.damage()) refuse_at(row.number(), row.cells().size() - 1, row.damage());
}

bool Table::holds_values(const Rows& row) const {
  require_undamaged(row);
  if (row.is_blank()) return false;
  if (row.cells().size() != layout_.width) require_width(row);
  return true;
}

void Table::require_width(const Rows& row) const {
  const std::vector<Cell>& cells = row.cells();
  const std::size_t width = std::max(layout_.width, layout_.headings.size());
  const std::string count =
      fmt::format("the row has {} cell{}, and {} has {}", cells.size(), cells.size() == 1 ? "" : "s",
                  layout_.headings.empty() ? "the first" : "the header", width);
  if (cells.size() < layout_.width) refuse_at(row.number(), cells.size(), count);
  for (std::size_t place = width; place < cells.size(); ++place) {
    if (cells[place].text.empty()) continue;
    refuse_at(row.number(), place, count + "; a cell that holds the separator needs quotes");
  }
}

void Table::count_rows() {
  Rows row = layout_.body;
  // In one column a blank line is all there is to a null, so it may be one at either end too.
  const bool is_single = layout_.width == 1;
  // The first blank row that may have been meant as nulls.
  std::int64_t gap = is_single && layout_.headings.empty() ? row.number() : 0;
  bool gap_is_inside = false;
  std::size_t last_row_bytes = 0;
  for (std::size_t released_at = row.bytes_left(); row.bytes_left() > 0; release_pages(row, released_at)) {
    const std::size_t bytes = row.bytes_left();
    if (pieces_.empty() || pieces_.back().start.bytes_left() - bytes > piece_bytes)
      pieces_.push_back({row.rest(), rows_});
    if (!row.skip_plain()) {
      row.next();
      require_undamaged(row);
      if (row.is_blank()) {
        if (gap == 0 && (rows_ > 0 || is_single) && row.cells().size() >= layout_.width) gap = row.number();
        continue;
      }
    }
    ++rows_;
    gap_is_inside = gap != 0;
    last_row_bytes = bytes;
  }
  if (gap_is_inside || (is_single && gap != 0)) {
    warnings_.push_back(
        fmt::format("the blank rows of `{}` were skipped, from row {} on; write NA for a null", path(), gap));
  }
  look_for_totals({text_.text().substr(text_.text().size() - last_row_bytes), row.separator()});
}

void Table::look_for_totals(Rows row) {
  if (!row.next()) return;
  const auto label = std::ranges::find_if(row.cells(), [](const Cell& cell) { return !cell.text.empty(); });
  if (label == row.cells().end() || !labels_totals(*label)) return;
  warnings_.push_back(
      fmt::format("the last row of `{}` starts with {}, and was read as values like the others", path(),
                  cited(clean_text(label->text))));
}

std::string Table::place_text(std::int64_t row, std::size_t column) const {
  const bool is_headed = column < layout_.headings.size() && !layout_.headings[column].empty();
  return fmt::format("`{}`, row {}, column {}{}", path(), row, column + 1,
                     is_headed ? " (" + cited(layout_.headings[column]) + ")" : "");
}

void Table::refuse_at(std::int64_t row, std::size_t column, const std::string& cause) const {
  throw Error(Status::bad_input, fmt::format("{}: {}", place_text(row, column), cause),
              {{"file", path()}, {"row", row}, {"column", static_cast<std::int64_t>(column + 1)}});
}

}  // namespace bridle::cli
