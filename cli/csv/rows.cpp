#include "csv/rows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace bridle::cli {
namespace {

constexpr std::ptrdiff_t block_bytes = 32;

/// A bit for each byte of the block at `at` that is one of these letters.
template <class... Letters>
std::uint32_t matches(const char* at, Letters... letters) {
  std::uint32_t bits = 0;
#ifdef __SSE2__
  for (const int half : {0, 16}) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at + half));
    const __m128i equal = (_mm_cmpeq_epi8(bytes, _mm_set1_epi8(letters)) | ...);
    bits |= static_cast<std::uint32_t>(_mm_movemask_epi8(equal)) << half;
  }
#else
  for (int k = 0; k < block_bytes; ++k) bits |= std::uint32_t{((at[k] == letters) || ...)} << k;
#endif
  return bits;
}

template <class... Letters>
[[gnu::always_inline]] inline const char* find_any(const char* at, const char* end, Letters... letters) {
  for (; end - at >= block_bytes; at += block_bytes) {
    if (const std::uint32_t bits = matches(at, letters...)) return at + std::countr_zero(bits);
  }
  while (at < end && ((*at != letters) && ...)) ++at;
  return at;
}

}  // namespace

inline const char* Rows::find_end(const char* at, const char* end) const {
  return find_any(at, end, separator_, '\n', '\r');
}

inline std::string_view Rows::trimmed(const char* first, const char* last) const {
  while (first < last && is_space(*first)) ++first;
  while (first < last && is_space(last[-1])) --last;
  return {first, last};
}

const char* Rows::take_quoted(const char* opening, const char* end) {
  const char* closing = find_any(opening + 1, end, '"');
  while (end - closing >= 2 && closing[1] == '"') closing = find_any(closing + 2, end, '"');
  const std::string_view inside = trimmed(opening + 1, closing);
  const char* stop = closing == end ? end : find_end(closing + 1, end);
  if (closing < end && trimmed(closing + 1, stop).empty()) {
    cells_.push_back({inside, true});
    return stop;
  }
  // Text such as `"Nut" M4` is itself. But a stray quote must not swallow the rows up to the next one.
  cells_.push_back({trimmed(opening, stop)});
  if (closing < end && inside.find_first_of("\r\n") == std::string_view::npos) return stop;
  damage_ = "its quote is never closed";
  return end;
}

[[gnu::always_inline]] inline void Rows::add_cell(const char* first, const char* last) {
  // Few cells have a space, or anything below one, at either end.
  const bool is_tight = first < last && *first > ' ' && last[-1] > ' ';
  cells_.emplace_back().text = is_tight ? std::string_view(first, last) : trimmed(first, last);
}

inline bool Rows::take_plain_cells(const char*& at, const char* end) {
  for (const char* block = at; end - block >= block_bytes && cells_.size() + block_bytes < max_cells;
       block += block_bytes) {
    const std::uint32_t stops = matches(block, '\n', '\r', '"');
    const std::uint32_t before_stop = (stops - 1) & ~stops;
    for (std::uint32_t cuts = matches(block, separator_) & before_stop; cuts != 0; cuts &= cuts - 1) {
      const char* cut = block + std::countr_zero(cuts);
      add_cell(at, cut);
      at = cut + 1;
    }
    if (stops == 0) continue;
    const char* stop = block + std::countr_zero(stops);
    if (*stop == '"') break;
    add_cell(std::exchange(at, stop), stop);
    return true;
  }
  return false;
}

inline void Rows::end_row(const char* at, const char* end) {
  ++number_;
  rest_ = {at, end};
  // The longest is what a text stream on Windows makes of "\r\n".
  if (at < end)
    rest_.remove_prefix(*at == '\n'                   ? 1
                        : rest_.starts_with("\r\n")   ? 2
                        : rest_.starts_with("\r\r\n") ? 3
                                                      : 1);
}

bool Rows::next() {
  if (rest_.empty()) return false;
  cells_.clear();
  const char* at = rest_.data();
  const char* const end = at + rest_.size();
  for (;; ++at) {
    if (take_plain_cells(at, end)) break;
    while (at < end && is_space(*at)) ++at;
    if (at < end && *at == '"') {
      at = take_quoted(at, end);
    } else {
      const char* first = at;
      at = find_end(at, end);
      add_cell(first, at);
    }
    if (at == end || *at == '\n' || *at == '\r') break;
    if (cells_.size() == max_cells) {
      damage_ = "a table has at most 2^20 columns";
      at = end;
      break;
    }
  }
  end_row(at, end);
  return true;
}

bool Rows::skip_plain() {
  const char* at = rest_.data();
  const char* const end = at + rest_.size();
  while (at < end && *at == separator_ && separator_ != no_separator) ++at;
  if (at == end || *at <= ' ' || (*at == '"' && (end - at < 2 || at[1] <= '"'))) return false;
  for (at = find_any(at, end, '\n', '\r', '"'); at < end && *at == '"';) {
    // Quotes that pair up within the line, each pair from a cell's start, leave the row to end with the line.
    if (at != rest_.data() && at[-1] != separator_) return false;
    at = find_any(at + 1, end, '\n', '\r', '"');
    if (at == end || *at != '"') return false;
    at = find_any(at + 1, end, '\n', '\r', '"');
  }
  end_row(at, end);
  return true;
}

bool Rows::is_blank() const {
  if (!cells_[0].text.empty() || (cells_.size() == 1 && cells_[0].quoted)) return false;
  return !damage_ && std::ranges::all_of(cells_, [](const Cell& cell) { return cell.text.empty(); });
}

}  // namespace bridle::cli
