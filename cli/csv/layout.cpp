#include "csv/layout.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "csv/cells.hpp"
#include "csv/headings.hpp"
#include "csv/text.hpp"

namespace bridle::cli {
namespace {

/// The rarer within cells, the earlier.
constexpr std::string_view separators = "\t;,|";

constexpr std::size_t max_sampled_rows = 100;
constexpr std::size_t max_sampled_bytes = std::size_t{1} << 18;

/// The first rows that are not blank, each as a reader that stands on it.
using Sample = std::vector<Rows>;

Sample sample_of(Rows rows) {
  Sample sample;
  std::size_t bytes = 0;
  while (sample.size() < max_sampled_rows && (bytes < max_sampled_bytes || sample.size() < 3)) {
    const std::size_t before = rows.bytes_left();
    if (!rows.next()) break;
    if (rows.is_blank()) continue;
    sample.push_back(rows);
    bytes += before - rows.bytes_left();
  }
  return sample;
}

/// The cells up to the last that holds something.
std::size_t width_of(const Rows& row) {
  std::size_t width = row.cells().size();
  while (width > 1 && row.cells()[width - 1].text.empty()) --width;
  return width;
}

bool has_inside(const Rows& row, char separator) {
  return std::ranges::any_of(row.cells(), [separator](const Cell& cell) {
    return !cell.quoted && cell.text.find(separator) != std::string_view::npos;
  });
}

/// Whether the cells from `first` on are 0, 1 and so on, as a data frame heads columns that have no names.
bool counts_from(const Rows& row, std::size_t first) {
  for (std::size_t place = first; place < row.cells().size(); ++place) {
    if (row.cells()[place].text != std::to_string(place - first)) return false;
  }
  return row.cells().size() > first;
}

bool is_any_number(const Cell& cell) { return is_number(cell.text, '.') || is_number(cell.text, ','); }

/// Of rows that have no header.
Doubt doubt_of_first(std::span<const Rows> rows) {
  if (rows.size() < 2 || rows[0].cells().size() < 2) return Doubt::none;
  if (rows[0].cells()[0].text.empty() && counts_from(rows[0], 1)) return Doubt::indexed_header;
  const auto has_decimals = [](const Cell& cell) { return mark_in(cell.text).has_value(); };
  return counts_from(rows[0], 0) && std::ranges::all_of(rows[1].cells(), has_decimals)
             ? Doubt::numbered_header
             : Doubt::none;
}

/// Whether spaces would cut each of these lines into as many columns.
bool is_evenly_spaced(std::span<const Rows> lines) {
  const auto spaces = [](const Rows& line) { return std::ranges::count(line.cells()[0].text, ' '); };
  return spaces(lines[0]) > 0 &&
         std::ranges::all_of(lines, [&](const Rows& line) { return spaces(line) == spaces(lines[0]); });
}

class LayoutFinder {
 public:
  LayoutFinder(std::string_view text, const LayoutHints& hints) : text_(text), hints_(hints) {
    std::optional<char> known = hints.separator;
    // Excel's own hint is a first line such as `sep=;`.
    if (!known && text.size() > 4 && text.starts_with("sep=")) known = text[4];
    for (const char separator : known ? std::string_view(&*known, 1) : separators)
      samples_.emplace_back(separator, sample_of({text, separator}));
  }

  Layout run() const {
    for (const auto& [separator, sample] : samples_) {
      if (!sample.empty() && sample.back().damage() && sample.back().cells().size() == Rows::max_cells)
        return {.body = sample.back(), .is_damaged = true};
    }
    std::optional<Layout> named = by_names();
    return named ? std::move(*named) : by_form();
  }

 private:
  /// A row that has wanted headings.
  struct Candidate {
    std::span<const Rows> above;
    const Rows* row;
    std::span<const Rows> below;
    std::size_t names;
  };

  bool is_code(const Cell& cell) const { return hints_.codes.contains(lower_case(clean_text(cell.text))); }

  bool holds_values(const Rows& row) const {
    if (row.cells().size() == 1 && row.cells()[0].text.empty()) return true;
    return std::ranges::any_of(
        row.cells(), [this](const Cell& cell) { return looks_like_value(cell.text) || is_code(cell); });
  }

  std::size_t names_in(const Rows& row) const {
    std::set<std::string_view> found;
    for (const Cell& cell : row.cells()) {
      const std::string heading = key_of(clean_text(cell.text));
      for (const std::string& key : hints_.keys) {
        if (is_named(heading, key)) found.insert(key);
      }
    }
    return found.size();
  }

  /// Commas cut `price, EUR;qty` and `1,5;3` neatly, and wrongly.
  bool is_miscut(const Rows& header, const Rows& next) const {
    if (samples_.size() == 1) return false;
    return std::ranges::any_of(separators.substr(0, separators.find(header.separator())), [&](char rarer) {
      return has_inside(header, rarer) && has_inside(next, rarer);
    });
  }

  /// A cell among a table's values may be a wanted name by chance.
  bool continues_values(const Rows& above, const Rows& row) const {
    if (above.number() + 1 != row.number() || !holds_values(row)) return false;
    return holds_values(above) ? width_of(above) >= width_of(row) : heads_value(above, row);
  }

  /// In the order of the file.
  std::vector<Candidate> candidates() const {
    std::vector<Candidate> all;
    for (const auto& [separator, sample] : samples_) {
      const std::span rows(sample);
      for (std::size_t k = 0; k < rows.size(); ++k) {
        const Rows& row = rows[k];
        const std::size_t names = names_in(row);
        if (names == 0 || row.damage() || (k + 1 < rows.size() && is_miscut(row, rows[k + 1]))) continue;
        if (k == 0 || !continues_values(rows[k - 1], row))
          all.push_back({rows.first(k), &row, rows.subspan(k + 1), names});
      }
    }
    std::ranges::stable_sort(all, {}, [](const Candidate& each) { return each.row->number(); });
    return all;
  }

  /// A title may be a wanted name too, but is narrower than the table.
  std::tuple<std::size_t, bool, bool, std::size_t> merit_of(const Candidate& each) const {
    const std::size_t width = width_of(*each.row);
    const bool spans =
        width > 1 && std::ranges::none_of(each.below, [&](const Rows& row) { return width_of(row) > width; });
    return {each.names, spans, !holds_values(*each.row), width};
  }

  /// Whether `row` has a value under one of several headings that is wanted.
  bool heads_value(const Rows& header, const Rows& row) const {
    if (width_of(header) == 1) return false;
    for (std::size_t place = 0; place < std::min(header.cells().size(), row.cells().size()); ++place) {
      const Cell& cell = row.cells()[place];
      if (hints_.keys.contains(key_of(clean_text(header.cells()[place].text))) &&
          (is_any_number(cell) || is_code(cell)))
        return true;
    }
    return false;
  }

  /// The rows of values that `earlier` would head, and that are above `later`.
  std::ptrdiff_t values_between(const Candidate& earlier, const Candidate& later) const {
    const std::size_t width = width_of(*earlier.row);
    return std::ranges::count_if(earlier.below, [&](const Rows& row) {
      if (row.number() >= later.row->number()) return false;
      if (width_of(row) > width) return heads_value(*earlier.row, row);
      return width > 1 ? holds_values(row) : is_any_number(row.cells()[0]) || is_code(row.cells()[0]);
    });
  }

  /// A title may have numbers too, as in `Year,2024`, but is narrower than the header or set apart from it.
  bool has_table_above(const Candidate& header) const {
    const bool has_values = holds_values(*header.row);
    std::size_t numbers = 0;
    return std::ranges::any_of(header.above, [&](const Rows& row) {
      const auto cells = std::span(row.cells()).first(width_of(row));
      if (std::ranges::all_of(cells, is_any_number)) numbers += cells.size();
      if (numbers > 1) return true;
      if (cells.size() < std::max<std::size_t>(width_of(*header.row), 2)) return false;
      return has_values || (row.number() + 1 == header.row->number() && holds_values(row));
    });
  }

  std::optional<Layout> by_names() const {
    const std::vector<Candidate> all = candidates();
    if (all.empty()) return std::nullopt;
    const Candidate& best =
        *std::ranges::max_element(all, {}, [this](const Candidate& each) { return merit_of(each); });
    // The first table that has the names is the one that is read. One word above one number may be a title.
    const auto first = std::ranges::find_if(all, [&](const Candidate& each) {
      return each.names == best.names && !holds_values(*each.row) &&
             values_between(each, best) > (width_of(*each.row) == 1 ? 1 : 0);
    });
    const Candidate& header = first == all.end() ? best : *first;
    Layout layout = below(*header.row);
    const auto shows_skipping = [&](const Candidate& each) {
      return each.row->number() == header.row->number() && width_of(*each.row) == layout.width
                 ? has_table_above(each)
                 : values_between(each, header) > 0;
    };
    if (std::ranges::any_of(all, shows_skipping)) layout.doubt = Doubt::values_above;
    return layout;
  }

  Layout below(const Rows& header) const {
    if (header.damage()) return {.body = header, .is_damaged = true};
    const bool is_single = header.cells().size() == 1 && samples_.size() > 1;
    Layout layout{is_single ? after_row(header.number(), no_separator) : header, {}, width_of(header)};
    for (const Cell& cell : header.cells()) layout.headings.push_back(clean_text(cell.text));
    return layout;
  }

  Rows after_row(std::int64_t number, char separator) const {
    Rows rows(text_, separator);
    while (rows.number() < number && rows.next()) {
    }
    return rows;
  }

  /// Whether the lines from the first value on would each do as one number with a decimal comma.
  bool has_one_number_a_line() const {
    const Sample lines = sample_of({text_, no_separator});
    const auto first = std::ranges::find_if(lines, [this](const Rows& line) { return holds_values(line); });
    return first != lines.end() && std::all_of(first, lines.end(), [](const Rows& line) {
             return is_number(line.cells()[0].text, ',');
           });
  }

  char likeliest_separator() const {
    if (samples_.size() == 1) return samples_[0].first;
    if (hints_.mark == ',' && has_one_number_a_line()) return no_separator;
    for (const auto& [separator, sample] : samples_) {
      const auto cut = std::ranges::count_if(sample, [](const Rows& row) { return row.cells().size() > 1; });
      if (cut > 0 && 2 * cut >= std::ssize(sample)) return separator;
    }
    return no_separator;
  }

  Layout by_form() const {
    const char separator = likeliest_separator();
    const Sample sample = sample_of({text_, separator});
    if (sample.empty()) return {{text_, separator}};
    const auto first = std::ranges::find_if(sample, [this](const Rows& row) { return holds_values(row); });
    if (first == sample.end()) return below(sample[0]);
    // Rows of words below a header are its values, however wrong. Only a blank row sets one column's title
    // apart.
    const auto header = std::find_if(sample.begin(), first, [&](const Rows& row) {
      if (width_of(row) > 1) return width_of(row) >= width_of(*first);
      return width_of(*first) == 1 && first->number() - row.number() == &*first - &row;
    });
    const bool is_spaced = separator == no_separator && is_evenly_spaced({header, sample.end()});
    if (header != first) {
      Layout layout = below(*header);
      if (is_spaced) layout.doubt = Doubt::spaces;
      return layout;
    }
    std::size_t width = 0;
    for (auto row = first; row != sample.end(); ++row)
      width = std::max(width, std::min(width_of(*row), first->cells().size()));
    Doubt doubt = is_spaced ? Doubt::spaces : doubt_of_first({first, sample.end()});
    if (doubt == Doubt::none && separator == ',' && samples_.size() > 1 && !hints_.mark &&
        has_one_number_a_line())
      doubt = Doubt::decimal_commas;
    return {after_row(first->number() - 1, separator), {}, width, first != sample.begin(), doubt};
  }

  std::string_view text_;
  const LayoutHints& hints_;
  std::vector<std::pair<char, Sample>> samples_;
};

}  // namespace

Layout find_layout(std::string_view text, const LayoutHints& hints) {
  return LayoutFinder(text, hints).run();
}

}  // namespace bridle::cli
