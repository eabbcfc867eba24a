// Finding a table's separator and header from its first rows.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "csv/rows.hpp"

namespace bridle::cli {

/// What the caller says of the tables, so that it need not be found out.
struct Dialect {
  std::optional<char> separator;
  std::optional<char> mark;
};

struct LayoutHints : Dialect {
  std::set<std::string> keys;   ///< Of the headings that are looked for.
  std::set<std::string> codes;  ///< Words that are values, in lower case.
};

struct Layout {
  Rows body;                          ///< Just before the first row of values.
  std::vector<std::string> headings;  ///< Clean; none if there is no header.
  std::size_t width = 0;              ///< The columns, up to the last that has a heading.
  bool has_title = false;             ///< Without a header: there is text above the values.
  bool may_be_one_column = false;     ///< Its commas could as well be decimal commas.
};

/// The header is the row that has most of the wanted headings, or else the row of words above the first
/// values.
Layout find_layout(std::string_view text, const LayoutHints& hints);

}  // namespace bridle::cli
