// A CSV or TSV file as the values of inputs.
#pragma once

#include <bridle/bridle.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/stored_array.hpp"
#include "csv/cells.hpp"
#include "csv/headings.hpp"
#include "csv/layout.hpp"
#include "csv/text.hpp"

namespace bridle::cli {

/// One input that a table is to give.
struct TableInput {
  std::string name;
  std::optional<DataType> type;       ///< Without one, the values decide.
  Shape item_shape;                   ///< Of its type.
  std::vector<std::string> headings;  ///< To look for, the best first.
  bool is_chosen = false;             ///< Its one heading is the caller's, and may be a list.
  bool owns_file = false;             ///< The file was given for it alone, so any one heading will do.
  bool may_be_absent = false;
  std::vector<std::string> codes;
  std::optional<std::string> fill;
};

/// A result that is to be written as columns.
struct WrittenField {
  std::string name;
  std::int64_t columns;
};

/// Failures are `bad_input`, with the facts `file`, `row` and `column` where they apply.
class Table {
 public:
  struct Found {
    TableInput input;  ///< With its type.
    Columns columns;
    bool is_inferred = false;  ///< The values decided its type.
  };

  /// Finds the inputs' columns and counts the rows. Keeps no value.
  Table(std::string path, std::vector<TableInput> inputs, const Dialect& dialect);

  const std::string& path() const { return text_.file().path(); }
  const std::vector<Found>& found() const { return found_; }
  Shape shape_of(const Found& found) const;
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// An array for each that was found. With 0 threads it uses the cores that it may. An inferred f64 may turn
  /// out to be an i64.
  std::vector<StoredArray> read(unsigned threads, const MakeArray& make);

  /// What the file holds that these would not replace, if there is anything, for a message.
  std::optional<std::string> lost_under(const std::vector<WrittenField>& written) const;

 private:
  struct Place {
    std::int64_t row;
    std::size_t column;  ///< From 0.
    std::string text;
  };

  /// The rows that one thread reads at a time.
  struct Piece {
    Rows start;
    std::int64_t first;  ///< Among the rows of values.
  };

  /// Where one input's cells go.
  struct Target {
    const Found* found;
    CellReader reader;
    std::optional<Array> null;
    StoredArray array;
  };

  std::optional<Columns> find_columns(const TableInput& input, const Headings& headings) const;
  std::optional<Columns> whole_file(const TableInput& input, const Headings& headings) const;
  [[noreturn]] void refuse_absent(const TableInput& input, const Headings& headings) const;
  void report_doubts(const TableInput& input);

  /// For as long as `visit` returns true.
  void for_each_row(const std::function<bool(const Rows&)>& visit) const;
  void release_pages(const Rows& row, std::size_t& released_at) const;
  bool holds_values(const Rows& row) const;
  void require_undamaged(const Rows& row) const;
  void require_width(const Rows& row) const;
  void count_rows();
  void look_for_totals(Rows row);

  char find_mark();

  void find_types();
  /// Of each input's cells. It stops looking at an input that has reached `enough`.
  std::vector<Spelling> widest_spellings(const std::vector<Found*>& inputs, Spelling enough);
  std::optional<Place> first_rounded_integer(const Found& found) const;
  /// An inferred f64 that rounded an integer becomes an i64 if it can, and otherwise gets a warning.
  bool retype_if_rounded(Found& found, const StoredArray& values);

  std::vector<StoredArray> read_as_typed(unsigned threads, const MakeArray& make);
  void read_piece(std::size_t index, const std::vector<Target>& targets);
  std::optional<Array> value_of_null(const TableInput& input) const;
  [[noreturn]] void refuse_cell(const TableInput& input, const Place& place,
                                CellReader::Outcome outcome) const;
  std::string place_text(std::int64_t row, std::size_t column) const;
  [[noreturn]] void refuse_at(std::int64_t row, std::size_t column, const std::string& cause) const;

  TableText text_;
  Layout layout_;
  std::vector<Found> found_;
  std::int64_t rows_ = 0;
  std::vector<Piece> pieces_;
  std::mutex mark_mutex_;
  std::atomic<char> mark_;  ///< Found when the first cell needs it.
  std::optional<Place> mark_shown_by_;
  std::vector<std::string> warnings_;
};

}  // namespace bridle::cli
