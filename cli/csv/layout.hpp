// Finding a table's separator and header from its first rows.
#pragma once

#include <cstddef>
#include <cstdint>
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

/// Another way in which the file could be meant.
enum class Doubt : std::uint8_t {
  none,
  decimal_commas,   ///< Its two columns could be one.
  spaces,           ///< Its one column could be several.
  numbered_header,  ///< Its first values could be the headings `0,1`.
  indexed_header,   ///< Or `,0,1`.
  values_above,     ///< What is above its header could be more than a title.
};

struct Layout {
  Rows body;                          ///< Just before the first row of values.
  std::vector<std::string> headings;  ///< Clean; none if there is no header.
  std::size_t width = 0;              ///< The columns, up to the last that has a heading.
  bool has_title = false;             ///< Without a header: there is text above the values.
  Doubt doubt = Doubt::none;
  bool is_damaged = false;  ///< Then `body` stands on the damaged row, and nothing else is known.
};

/// The header is the row that has most of the wanted headings, or else the row of words above the first
/// values. A row among a table's values is not one.
Layout find_layout(std::string_view text, const LayoutHints& hints);

}  // namespace bridle::cli
