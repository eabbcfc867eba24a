// Cutting text into rows and cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace bridle::cli {

/// The separator of a table that has one column.
inline constexpr char no_separator = '\n';

struct Cell {
  std::string_view text;  ///< Without its quotes, or the spaces around it.
  bool quoted = false;
};

/// Goes through the rows, whatever ends their lines. A copy goes on from the same place.
class Rows {
 public:
  static constexpr std::size_t max_cells = std::size_t{1} << 20;

  Rows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  /// Moves to the next row, unless the text has ended.
  bool next();

  /// Moves past the next row if it is quick to tell that it is neither blank nor damaged. Leaves `cells`
  /// alone.
  bool skip_plain();

  /// A reader of the rows after this one, which holds no cells yet.
  Rows rest() const {
    Rows rows(rest_, separator_);
    rows.number_ = number_;
    return rows;
  }

  /// From 1, as a spreadsheet counts: blank rows count, and a line break within quotes does not.
  std::int64_t number() const { return number_; }
  const std::vector<Cell>& cells() const { return cells_; }
  char separator() const { return separator_; }
  std::size_t bytes_left() const { return rest_.size(); }

  /// No cell holds anything. A lone `""` is how writers tell a null from a blank row.
  bool is_blank() const;

  /// What is wrong with the row's last cell, after which no row follows; or null.
  const char* damage() const { return damage_; }

 private:
  bool is_space(char letter) const { return letter == ' ' || (letter == '\t' && separator_ != '\t'); }
  const char* find_end(const char* at, const char* end) const;
  std::string_view trimmed(const char* first, const char* last) const;
  void add_cell(const char* first, const char* last);
  /// Takes the cells before any quote, moves `at` past them, and tells whether they end the row.
  bool take_plain_cells(const char*& at, const char* end);
  const char* take_quoted(const char* opening, const char* end);
  void end_row(const char* at, const char* end);

  std::string_view rest_;
  char separator_;
  std::int64_t number_ = 0;
  std::vector<Cell> cells_;
  const char* damage_ = nullptr;
};

}  // namespace bridle::cli
