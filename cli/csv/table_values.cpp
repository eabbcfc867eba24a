// Reading a table's cells into arrays.
#include <algorithm>
#include <cstring>
#include <thread>

#include "base/in_parallel.hpp"
#include "base/numbers.hpp"
#include "base/refuse.hpp"
#include "base/values.hpp"
#include "csv/table.hpp"

namespace bridle::cli {
namespace {

using Outcome = CellReader::Outcome;

/// Together they bound how much of the file is in memory at once.
constexpr unsigned max_threads = 16;
constexpr std::size_t max_resident_pieces = 32;

std::string_view mark_name(char mark) { return mark == '.' ? "point" : "comma"; }

}  // namespace

std::vector<StoredArray> Table::read(unsigned threads, const MakeArray& make) {
  std::vector<StoredArray> arrays = read_as_typed(threads, make);
  // Long integers among floats are rare, and looking for them first would cost every table a pass.
  bool is_retyped = false;
  for (std::size_t k = 0; k < arrays.size(); ++k) is_retyped |= retype_if_rounded(found_[k], arrays[k]);
  if (!is_retyped) return arrays;
  arrays.clear();
  return read_as_typed(threads, make);
}

std::vector<StoredArray> Table::read_as_typed(unsigned threads, const MakeArray& make) {
  std::vector<StoredArray> arrays;
  std::vector<Target> targets;
  for (const Found& found : found_) {
    const DataType type = *found.input.type;
    targets.push_back({&found,
                       {type, found.input.codes},
                       value_of_null(found.input),
                       arrays.emplace_back(make(found.input.name, type, shape_of(found)))});
  }
  threads = std::min(threads > 0 ? threads : std::thread::hardware_concurrency(), max_threads);
  in_parallel(pieces_.size(), threads, [&](std::size_t index) {
    read_piece(index, targets);
    if ((index + 1) % max_resident_pieces == 0) text_.file().release_pages();
  });
  return arrays;
}

void Table::read_piece(std::size_t index, const std::vector<Target>& targets) {
  struct Slot {
    std::size_t place;
    const Target* target;
    std::byte* next;
    std::size_t step;
  };
  std::vector<Slot> slots;
  for (const Target& target : targets) {
    const std::vector<std::size_t>& places = target.found->columns.places;
    const std::size_t bytes = size_of(target.array.type());
    auto* first = static_cast<std::byte*>(target.array.data()) +
                  static_cast<std::size_t>(pieces_[index].first) * places.size() * bytes;
    for (std::size_t k = 0; k < places.size(); ++k)
      slots.push_back({places[k], &target, first + k * bytes, places.size() * bytes});
  }

  Rows row = pieces_[index].start;
  char mark = mark_;
  const std::int64_t end = index + 1 < pieces_.size() ? pieces_[index + 1].first : rows_;
  for (std::int64_t left = end - pieces_[index].first; left > 0;) {
    if (!row.next()) throw Error(Status::io_error, fmt::format("`{}` changed while it was read", path()));
    if (!holds_values(row)) continue;
    for (auto& [place, target, next, step] : slots) {
      const std::string_view cell = row.cells()[place].text;
      Outcome outcome = target->reader.read(cell, mark, next);
      if (outcome == Outcome::needs_mark) {
        mark = find_mark();
        outcome = target->reader.read(cell, mark, next);
      }
      if (outcome != Outcome::stored) {
        if (outcome != Outcome::null || !target->null)
          refuse_cell(target->found->input, {row.number(), place, clean_text(cell)}, outcome);
        std::memcpy(next, target->null->data(), size_of(target->array.type()));
      }
      next += step;
    }
    --left;
  }
}

std::optional<Array> Table::value_of_null(const TableInput& input) const {
  const DataType type = *input.type;
  if (!input.fill && !is_float(type)) return std::nullopt;
  Array value(type, {});
  const std::string text = input.fill.value_or("nan");
  if (!input.codes.empty() && CellReader(type, input.codes).read(text, '.', value.data()) == Outcome::stored)
    return value;
  try {
    return parse_param({input.name, type}, text);
  } catch (const Error&) {
    if (text.find(',') != std::string::npos) {
      refuse(
          "--fill {} takes a number with no comma, not `{}`; its decimal mark is a point, whatever the "
          "table's",
          input.name, text);
    }
    refuse("--fill {} takes {}, not `{}`", input.name, range_text(type), text);
  }
}

void Table::refuse_cell(const TableInput& input, const Place& place, Outcome outcome) const {
  const std::string text = cited(place.text);
  const std::string takes =
      fmt::format("the {} input `{}` takes {}", name(*input.type), input.name, range_text(*input.type));
  const auto cause = [&]() -> std::string {
    if (outcome == Outcome::null) {
      return fmt::format("the cell is {}, and {}; give nulls a value with --fill {}=VALUE",
                         place.text.empty() ? "empty" : text, takes, input.name);
    }
    if (outcome == Outcome::unknown_word)
      return fmt::format("{} is none of the codes of `{}`, which are {}", text, input.name,
                         joined(input.codes));
    if (outcome == Outcome::does_not_fit) return fmt::format("{} does not fit, since {}", text, takes);
    const char mark = mark_;
    const char other = mark == '.' ? ',' : '.';
    if (mark != unknown_mark && is_number(place.text, other)) {
      return fmt::format(
          "{} has a decimal {}, but {} a decimal {}", text, mark_name(other),
          mark_shown_by_ ? fmt::format("{} in row {} has", cited(mark_shown_by_->text), mark_shown_by_->row)
                         : "the table is read with",
          mark_name(mark));
    }
    if (std::ranges::any_of(place.text, [](char letter) { return letter >= '0' && letter <= '9'; }))
      return fmt::format("{} is not a plain number", text);
    return fmt::format("{} is not a number; --codes {}=WORD,WORD reads words as 0, 1 and so on", text,
                       input.name);
  };
  refuse_at(place.row, place.column, cause());
}

}  // namespace bridle::cli
