#include "csv/layout.hpp"

#include <algorithm>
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
    std::optional<Layout> named = by_names();
    return named ? std::move(*named) : by_form();
  }

 private:
  bool holds_values(const Rows& row) const {
    if (row.cells().size() == 1 && row.cells()[0].text.empty()) return true;
    return std::ranges::any_of(row.cells(), [this](const Cell& cell) {
      return looks_like_value(cell.text) || hints_.codes.contains(lower_case(clean_text(cell.text)));
    });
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

  std::optional<Layout> by_names() const {
    const Rows* header = nullptr;
    std::tuple<std::size_t, bool, std::size_t> best;
    for (const auto& [separator, sample] : samples_) {
      for (std::size_t k = 0; k < sample.size(); ++k) {
        const Rows& row = sample[k];
        const std::size_t names = names_in(row);
        if (names == 0 || row.damage() || (k + 1 < sample.size() && is_miscut(row, sample[k + 1]))) continue;
        // A title may be a wanted name too, but is narrower than the header.
        const std::tuple merit(names, !holds_values(row), width_of(row));
        if (merit > best) std::tie(best, header) = std::pair(merit, &row);
      }
    }
    return header ? std::optional(below(*header)) : std::nullopt;
  }

  Layout below(const Rows& header) const {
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
    if (header != first) return below(*header);
    std::size_t width = 0;
    for (auto row = first; row != sample.end(); ++row)
      width = std::max(width, std::min(width_of(*row), first->cells().size()));
    const bool is_unsure = separator == ',' && samples_.size() > 1 && !hints_.mark && has_one_number_a_line();
    return {after_row(first->number() - 1, separator), {}, width, first != sample.begin(), is_unsure};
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
