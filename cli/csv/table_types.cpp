// The types of the inputs that leave it to their values.
#include <algorithm>
#include <cmath>
#include <span>
#include <variant>

#include "base/numbers.hpp"
#include "base/refuse.hpp"
#include "csv/table.hpp"

namespace bridle::cli {
namespace {

/// An f64 holds every integer below this.
constexpr double min_rounded_integer = 0x1p53;

/// A null is its fill value, or else NaN.
Spelling spelling_of_null(const TableInput& input) {
  const std::optional<ParamValue> fill = input.fill ? parse_number(input.name, *input.fill) : std::nullopt;
  if (!fill) return Spelling::other;
  if (std::holds_alternative<bool>(*fill)) return Spelling::boolean;
  return std::holds_alternative<std::int64_t>(*fill) ? Spelling::integer : Spelling::other;
}

}  // namespace

std::vector<Spelling> Table::widest_spellings(const std::vector<Found*>& inputs, Spelling enough) {
  std::vector<Spelling> widest(inputs.size(), Spelling::null);
  std::vector<Spelling> nulls;
  nulls.reserve(inputs.size());
  for (const Found* found : inputs) nulls.push_back(spelling_of_null(found->input));
  for_each_row([&](const Rows& row) {
    bool is_open = false;
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (widest[k] >= enough) continue;
      is_open = true;
      for (const std::size_t place : inputs[k]->columns.places) {
        const std::string_view cell = row.cells()[place].text;
        Spelling spelling = is_digits(cell) ? Spelling::integer : spelling_of(cell, mark_);
        if (spelling == Spelling::needs_mark) spelling = spelling_of(cell, find_mark());
        widest[k] = std::max(widest[k], spelling == Spelling::null ? nulls[k] : spelling);
      }
    }
    return is_open;
  });
  return widest;
}

void Table::find_types() {
  std::vector<Found*> open;
  for (Found& found : found_) {
    if (!found.is_inferred) continue;
    found.input.type = found.input.codes.empty() ? DataType::f64 : DataType::i64;
    if (found.input.codes.empty()) open.push_back(&found);
  }
  if (open.empty()) return;
  const std::vector<Spelling> widest = widest_spellings(open, Spelling::whole);
  for (std::size_t k = 0; k < open.size(); ++k) {
    if (widest[k] == Spelling::boolean) open[k]->input.type = DataType::boolean;
    if (widest[k] == Spelling::integer) open[k]->input.type = DataType::i64;
  }
}

std::optional<Table::Place> Table::first_rounded_integer(const Found& found) const {
  std::optional<Place> first;
  for_each_row([&](const Rows& row) {
    for (const std::size_t place : found.columns.places) {
      const std::string_view cell = row.cells()[place].text;
      if (!first && is_rounded_integer(cell, mark_)) first = {row.number(), place, clean_text(cell)};
    }
    return !first;
  });
  return first;
}

bool Table::retype_if_rounded(Found& found, const StoredArray& values) {
  if (!found.is_inferred || values.type() != DataType::f64) return false;
  const std::span numbers(static_cast<const double*>(values.data()), values.size());
  const auto is_large = [](double number) {
    return std::abs(number) >= min_rounded_integer && std::isfinite(number);
  };
  if (std::ranges::none_of(numbers, is_large)) return false;
  const std::optional<Place> place = first_rounded_integer(found);
  if (!place) return false;
  if (widest_spellings({&found}, Spelling::other)[0] == Spelling::whole) {
    found.input.type = DataType::i64;
    return true;
  }
  warnings_.push_back(
      fmt::format("{0}: {1} was rounded, since a null or a float in the column makes `{2}` an f64; --fill "
                  "{2}=0 makes a null an integer",
                  place_text(place->row, place->column), cited(place->text), found.input.name));
  return false;
}

}  // namespace bridle::cli
