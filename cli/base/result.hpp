// What a run gives under one name: an array, or records held as an array for each field.
#pragma once

#include <bridle/bridle.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/values.hpp"

namespace bridle::cli {

struct Column {
  Field field;
  StoredArray array;

  /// Of the field in one record.
  std::size_t item_values() const { return static_cast<std::size_t>(*value_count(field.shape)); }
  std::size_t item_bytes() const { return item_values() * size_of(field.type); }
};

struct Result {
  std::string name;                 ///< A declaration's, or a part's such as `p.pos`.
  std::vector<Column> columns;      ///< At least one.
  std::optional<std::string> file;  ///< Without one, the values go into the reply.

  bool is_record() const { return columns[0].field.name != name; }

  /// Within the record; empty if this is none.
  std::string path_of(const Column& column) const {
    return is_record() ? column.field.name.substr(name.size() + 1) : "";
  }

  /// A record's fields keep their own axes to themselves.
  Shape shape() const {
    const Shape& whole = columns[0].array.shape();
    return {whole.begin(), whole.end() - (is_record() ? std::ssize(columns[0].field.shape) : 0)};
  }
};

}  // namespace bridle::cli
