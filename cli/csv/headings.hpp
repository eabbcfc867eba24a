// Which columns a name stands for.
#pragma once

#include <bridle/bridle.hpp>

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::cli {

/// What two spellings of a heading share: `Trade Price` and `trade_price` have the same key.
std::string key_of(std::string_view heading);

/// Whether a heading is `stem` or one of its parts, such as `stem.x` or `stem.2.0`. Both are keys.
bool is_named(std::string_view heading, std::string_view stem);

/// The columns that hold one input.
struct Columns {
  Shape shape;                      ///< Of a row's values.
  std::vector<std::size_t> places;  ///< In C order, from 0.
};

class Headings {
 public:
  /// `wanted` are all the names that will be looked for. A column with just such a name is no other's.
  Headings(std::string path, std::vector<std::string> texts, std::set<std::string> wanted);

  const std::vector<std::string>& texts() const { return texts_; }

  /// The column of this name, or else those of its parts. An input `with_parts` also takes `pos_x`. Throws
  /// `bad_input` if the name fits two columns, or a part is missing.
  std::optional<Columns> find(const std::string& name, bool with_parts) const;

  /// For a message.
  std::string list() const;

 private:
  std::optional<Columns> find_parts(const std::string& name, char joint) const;
  [[noreturn]] void refuse_twins(const std::string& name, std::size_t first, std::size_t second) const;

  std::string path_;
  std::vector<std::string> texts_;
  std::vector<std::string> keys_;
  std::set<std::string> wanted_;
};

}  // namespace bridle::cli
