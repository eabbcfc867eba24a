// Finding a table's decimal mark.
#include <algorithm>
#include <utility>

#include "base/refuse.hpp"
#include "csv/table.hpp"

namespace bridle::cli {
namespace {

/// Of a column's cells that are not plain integers, these tell whether it is numeric, and which mark it has.
constexpr int max_surveyed_cells = 100;

/// What a column that is not read shows of the mark.
struct Survey {
  struct Sign {
    MarkSeen seen;
    std::int64_t row;
    std::string text;
  };

  std::size_t place;
  std::int64_t numbers = 0;
  int words = 0;
  int certain = 0;
  std::vector<Sign> signs;  ///< The first of each kind.

  bool is_numeric() const { return numbers >= words; }
  bool is_done() const { return words + certain >= max_surveyed_cells; }

  void add(const Rows& row) {
    const std::string_view cell = row.cells()[place].text;
    if (is_digits(cell)) {
      ++numbers;
      return;
    }
    const std::optional<MarkSeen> seen = mark_in(cell);
    if (!seen) {
      const Spelling spelling = spelling_of(cell, '.');
      if (spelling == Spelling::integer) ++numbers;
      if (spelling == Spelling::other && !is_number(cell, '.')) ++words;
      if (spelling == Spelling::boolean) ++words;
      return;
    }
    ++numbers;
    certain += seen->certain;
    if (std::ranges::find(signs, *seen, &Sign::seen) == signs.end())
      signs.push_back({*seen, row.number(), clean_text(cell)});
  }
};

std::vector<Survey> surveys_beside(const std::vector<Table::Found>& found, std::size_t width) {
  std::vector<bool> is_read(width);
  for (const Table::Found& each : found) {
    for (const std::size_t place : each.columns.places) is_read[place] = true;
  }
  std::vector<Survey> surveys;
  for (std::size_t place = 0; place < width; ++place) {
    if (!is_read[place]) surveys.push_back({place});
  }
  return surveys;
}

}  // namespace

char Table::find_mark() {
  const std::lock_guard lock(mark_mutex_);
  if (mark_ != unknown_mark) return mark_;
  // Semicolons are there to free the comma, so only the other mark leaves a doubt.
  const char separator = layout_.body.separator();
  const char usual = separator == ';' ? ',' : '.';
  char mark = usual;
  std::optional<Place> unclear;
  bool is_unusual = false;
  std::vector<Survey> others = surveys_beside(found_, layout_.width);
  bool has_witness = false;
  for_each_row([&](const Rows& row) {
    for (const Found& found : found_) {
      if (!found.input.codes.empty()) continue;
      for (const std::size_t place : found.columns.places) {
        const std::string_view cell = row.cells()[place].text;
        const std::optional<MarkSeen> seen = mark_in(cell);
        if (!seen) continue;
        if (seen->certain) {
          mark = seen->mark;
          mark_shown_by_ = {row.number(), place, clean_text(cell)};
          return false;
        }
        if (!unclear || (seen->mark != usual && !is_unusual))
          unclear = {row.number(), place, clean_text(cell)};
        is_unusual |= seen->mark != usual;
      }
    }
    if (has_witness) return true;
    for (Survey& other : others) {
      if (!other.is_done()) other.add(row);
      has_witness |= other.certain > max_surveyed_cells / 2;
    }
    return true;
  });
  if (mark_shown_by_ || !unclear) return mark_ = mark;

  std::optional<Place> point, comma;
  for (const Survey& other : others) {
    if (!other.is_numeric()) continue;
    for (const auto& [seen, row, text] : other.signs) {
      std::optional<Place>& shown = seen.mark == '.' ? point : comma;
      if (seen.certain && !shown) shown = {row, other.place, text};
      // Between commas, a quoted `1,200` is no reason to doubt `1.234`.
      is_unusual |= seen.mark != usual && separator != ',';
    }
  }
  if (point.has_value() != comma.has_value()) {
    mark_shown_by_ = point ? point : comma;
    return mark_ = point ? '.' : ',';
  }
  if (!point && !is_unusual) return mark_ = usual;
  const std::string clash = point && comma ? fmt::format(", and the table has both {} and {}",
                                                         cited(point->text), cited(comma->text))
                                           : "";
  refuse_at(
      unclear->row, unclear->column,
      fmt::format("{} could have decimals or thousands{}; say which with --decimal point or --decimal comma",
                  cited(unclear->text), clash));
}

}  // namespace bridle::cli
