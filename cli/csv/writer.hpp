// Results as the headed columns of a CSV or TSV file.
#pragma once

#include <bridle/bridle.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "files/output_files.hpp"

namespace bridle::cli {

/// A field with its result's shape.
struct ShapedField {
  Field field;
  Shape shape;
};

/// Of the values in one row.
Shape row_shape(const ShapedField& each);

/// A row holds one index of the first axis, and a single value is one row. Throws `bad_input`, which names
/// `path`, unless each field has as many rows and a fit number of columns.
void require_table(const std::vector<ShapedField>& fields, std::string_view path);

void write_table(const std::vector<Column>& columns, char separator, OutputFile& file);

}  // namespace bridle::cli
