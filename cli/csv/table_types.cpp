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

Spelling Table::spelling_in(std::string_view cell) {
  const Spelling spelling = spelling_of(cell, mark_);
  return spelling == Spelling::needs_mark ? spelling_of(cell, find_mark()) : spelling;
}

void Table::find_types() {
  struct Open {
    Found* found;
    Spelling null;
    Spelling widest = Spelling::null;
    std::size_t longest = 0;
  };
  std::vector<Open> open;
  for (Found& found : found_) {
    if (!found.is_inferred) continue;
    found.input.type = found.input.codes.empty() ? DataType::f64 : DataType::i64;
    if (found.input.codes.empty()) open.push_back({&found, spelling_of_null(found.input)});
  }
  if (open.empty()) return;
  for_each_row([&](const Rows& row) {
    for (auto& [found, null, widest, longest] : open) {
      for (const std::size_t place : found->columns.places) {
        const std::string_view cell = row.cells()[place].text;
        const Spelling spelling = spelling_in(cell);
        widest = std::max(widest, spelling == Spelling::null ? null : spelling);
        longest = std::max(longest, cell.size());
      }
    }
    std::erase_if(open, [](const Open& each) { return each.widest == Spelling::other; });
    return !open.empty();
  });
  for (const auto& [found, null, widest, longest] : open) {
    if (widest == Spelling::boolean) found->input.type = DataType::boolean;
    // `4.0` is a float, unless that would cost another cell its last digits.
    const bool needs_integers =
        widest == Spelling::whole && longest >= min_rounded_bytes && first_rounded_integer(*found);
    if (widest == Spelling::integer || needs_integers) found->input.type = DataType::i64;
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

void Table::warn_of_rounding(const Found& found, const Array& values) {
  if (!found.is_inferred || values.type() != DataType::f64) return;
  const std::span numbers(static_cast<const double*>(values.data()), values.size());
  const auto is_large = [](double number) {
    return std::abs(number) >= min_rounded_integer && std::isfinite(number);
  };
  if (std::ranges::none_of(numbers, is_large)) return;
  if (const std::optional<Place> place = first_rounded_integer(found)) {
    warnings_.push_back(fmt::format(
        "{}: {} was rounded, since a null or a float in the column makes `{}` an f64; --fill {}=0 makes a "
        "null an integer",
        place_text(place->row, place->column), cited(place->text), found.input.name, found.input.name));
  }
}

}  // namespace bridle::cli
