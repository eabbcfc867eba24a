// The value that a cell's text stands for.
#pragma once

#include <bridle/bridle.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::cli {

inline constexpr char unknown_mark = 0;

/// What a cell's spelling shows of the table's decimal mark. Either one may also group thousands, so `1.234`
/// and `1,234` show nothing.
struct MarkSeen {
  char mark;
  bool certain;
  bool operator==(const MarkSeen&) const = default;
};
std::optional<MarkSeen> mark_in(std::string_view cell);

/// Whether this reads as a number with that decimal mark.
bool is_number(std::string_view cell, char mark);

/// Whether this is meant as a value rather than a heading, even if it is mistyped.
bool looks_like_value(std::string_view cell);

/// How a cell is written. A column's type follows from the last of these that it has.
enum class Spelling : std::uint8_t {
  null,
  boolean,
  integer,  ///< Perhaps in thousands.
  whole,    ///< With only zeros for decimals.
  other,
  needs_mark,  ///< Which was not known.
};
Spelling spelling_of(std::string_view cell, char mark);

/// The commonest integer, quickly.
inline bool is_digits(std::string_view cell) {
  return !cell.empty() &&
         std::ranges::all_of(cell, [](char letter) { return letter >= '0' && letter <= '9'; });
}

/// Whether this is a whole number, written out, that an f64 would round.
bool is_rounded_integer(std::string_view cell, char mark);

/// Reads the cells of one input.
class CellReader {
 public:
  enum class Outcome : std::uint8_t { stored, null, needs_mark, unknown_word, not_a_number, does_not_fit };

  /// With `codes`, a cell is one of those words, and stands for its place among them.
  CellReader(DataType type, const std::vector<std::string>& codes);

  /// `target` holds the value if the outcome is `stored`.
  Outcome read(std::string_view cell, char mark, void* target) const {
    return read_plain_ && read_plain_(cell, mark, target) ? Outcome::stored : read_any(cell, mark, target);
  }

 private:
  /// Quicker than the alphabet's order.
  struct ShorterFirst {
    using is_transparent = void;
    bool operator()(std::string_view a, std::string_view b) const {
      return a.size() != b.size() ? a.size() < b.size() : std::ranges::lexicographical_compare(a, b);
    }
  };

  Outcome read_any(std::string_view cell, char mark, void* target) const;

  DataType type_;
  bool (*read_plain_)(std::string_view cell, char mark, void* target) = nullptr;
  /// As given, and in lower case where that is distinct. One that the type cannot hold has no value.
  std::map<std::string, std::optional<Array>, ShorterFirst> codes_;
};

}  // namespace bridle::cli
