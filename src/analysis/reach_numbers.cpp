#include "analysis/reach_numbers.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace bridle::analysis {
namespace {

Whole infinity_of(ir::Type type) { return type == ir::Type::f32 ? 0x7F800000 : 0x7FF0000000000000; }

void fill_narrowest_gaps(Pieces& pieces, std::size_t most) {
  // A gap goes by the piece after it.
  std::vector<std::size_t> gaps(pieces.size() - 1);
  std::iota(gaps.begin(), gaps.end(), 1);
  std::ranges::sort(gaps, std::greater(),
                    [&](std::size_t k) { return std::pair(pieces[k].low - pieces[k - 1].high, k); });
  gaps.resize(most - 1);
  gaps.push_back(pieces.size());
  std::ranges::sort(gaps);
  Pieces kept;
  std::size_t start = 0;
  for (const std::size_t end : gaps)
    kept.push_back({pieces[std::exchange(start, end)].low, pieces[end - 1].high});
  pieces = std::move(kept);
}

}  // namespace

Piece range_of(ir::Type type) {
  if (is_float(type)) return {-1 - infinity_of(type), infinity_of(type) + 1};
  const Whole least = is_signed(type) ? -Whole{sign_bit(type)} : 0;
  return {least, least + all_ones(type)};
}

Whole number_of(ir::Type type, ir::Bits bits) {
  if (!is_float(type)) return whole_of(type, bits);
  const bool is_negative = (bits & sign_bit(type)) != 0;
  const Whole size = bits & ~sign_bit(type);
  if (size > infinity_of(type)) return infinity_of(type) + 1;
  return is_negative ? -1 - size : size;
}

ir::Bits bits_of(ir::Type type, Whole number) {
  if (!is_float(type)) return static_cast<ir::Bits>(number) & all_ones(type);
  if (number > infinity_of(type)) return canonical_nan(type);
  return number < 0 ? static_cast<ir::Bits>(-1 - number) | sign_bit(type) : static_cast<ir::Bits>(number);
}

void tidy(Pieces& pieces) {
  std::erase_if(pieces, [](Piece piece) { return piece.is_empty(); });
  if (pieces.size() < 2) return;
  std::ranges::sort(pieces, {}, &Piece::low);
  std::size_t last = 0;
  for (const Piece piece : pieces) {
    if (piece.low > pieces[last].high + 1) pieces[++last] = piece;
    pieces[last].high = std::max(pieces[last].high, piece.high);
  }
  pieces.resize(last + 1);
}

void add_wrapped(Pieces& to, Piece piece, Piece range) {
  if (piece.is_empty()) return;
  if (piece.low >= range.low && piece.high <= range.high) return to.push_back(piece);
  if (piece.count() >= range.count()) return to.push_back(range);
  const Whole rest = (piece.low - range.low) % range.count();
  const Whole low = range.low + (rest < 0 ? rest + range.count() : rest);
  const Whole high = low + piece.count() - 1;
  to.push_back({low, std::min(high, range.high)});
  if (high > range.high) to.push_back({range.low, high - range.count()});
}

Numbers::Numbers(Pieces pieces) : pieces_(std::move(pieces)) {
  tidy(pieces_);
  if (pieces_.size() > most_pieces) fill_narrowest_gaps(pieces_, most_pieces);
}

bool Numbers::holds(Whole number) const {
  return std::ranges::any_of(pieces_,
                             [&](Piece piece) { return piece.low <= number && number <= piece.high; });
}

Numbers Numbers::operator|(const Numbers& other) const {
  Pieces both = pieces_;
  both.insert(both.end(), other.pieces_.begin(), other.pieces_.end());
  return Numbers(std::move(both));
}

Numbers Numbers::operator&(const Numbers& other) const {
  Pieces shared;
  for (const Piece mine : pieces_) {
    for (const Piece theirs : other.pieces_) shared.push_back(mine.within(theirs));
  }
  return Numbers(std::move(shared));
}

}  // namespace bridle::analysis
