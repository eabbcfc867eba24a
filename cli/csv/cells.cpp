#include "csv/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/numbers.hpp"
#include "base/values.hpp"
#include "csv/text.hpp"

namespace bridle::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t group_digits = 3;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_null(std::string_view word) {
  constexpr std::array nulls = {""sv, "na"sv, "n/a"sv, "#n/a"sv, "<na>"sv, "null"sv, "none"sv, "\\n"sv};
  return std::ranges::find(nulls, word) != nulls.end();
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_sign(std::string_view& text) {
  return !take(text, "+") && (take(text, "-") || take(text, "\u2212")) ? "-" : "";
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool may_lead_groups(std::string_view digits) {
  return !digits.empty() && digits.size() <= group_digits && digits[0] != '0';
}

/// Lower-case clean text as C would write the number: with a point, and no groups.
std::optional<std::string> plain_number(std::string_view word, char mark) {
  std::string plain(take_sign(word));
  if (word == "inf" || word == "infinity" || word == "nan") return plain.append(word);
  const std::string_view leading = take_digits(word);
  plain += leading;
  for (const std::string_view gap : {mark == '.' ? ","sv : "."sv, " "sv, "'"sv, "\u2019"sv}) {
    if (!word.starts_with(gap) || !may_lead_groups(leading)) continue;
    while (take(word, gap)) {
      const std::string_view group = take_digits(word);
      if (group.size() != group_digits) return std::nullopt;
      plain += group;
    }
    break;
  }
  if (take(word, {&mark, 1})) plain.append(".").append(take_digits(word));
  if (std::ranges::none_of(plain, is_digit)) return std::nullopt;
  if (take(word, "e")) {
    plain.append("e").append(take_sign(word));
    if (word.empty()) return std::nullopt;
    plain += take_digits(word);
  }
  return word.empty() ? std::optional(plain) : std::nullopt;
}

/// Digits with perhaps a minus and a decimal mark, which stand for `digits` / 10^`decimals`.
struct Decimal {
  bool negative = false;
  std::uint64_t digits = 0;
  std::size_t decimals = 0;
};

constexpr std::size_t max_short_digits = 19;

inline std::optional<Decimal> short_decimal(std::string_view cell, char mark) {
  Decimal number{cell.starts_with('-')};
  const char* at = cell.data() + number.negative;
  const char* const end = cell.data() + cell.size();
  if (at == end || !is_digit(*at) || static_cast<std::size_t>(end - at) > max_short_digits)
    return std::nullopt;
  const auto add_digits = [&] {
    for (; at < end && is_digit(*at); ++at)
      number.digits = 10 * number.digits + static_cast<unsigned>(*at - '0');
  };
  add_digits();
  if (at < end && *at == mark && mark != unknown_mark) {
    number.decimals = static_cast<std::size_t>(end - ++at);
    add_digits();
  }
  return at == end ? std::optional(number) : std::nullopt;
}

constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, max_short_digits> powers{1};
  for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
  return powers;
}();

/// The usual spellings, quickly.
template <std::integral T>
bool read_plain(std::string_view cell, char mark, void* target) {
  std::optional<Decimal> number = short_decimal(cell, mark);
  if (!number) return false;
  if (number->decimals > 0) {
    if (number->digits % powers_of_ten[number->decimals] != 0) return false;
    number->digits /= powers_of_ten[number->decimals];
  }
  T value = 0;
  if (__builtin_mul_overflow(number->digits, number->negative ? -1 : 1, &value)) return false;
  *static_cast<T*>(target) = value;
  return true;
}

template <std::floating_point T>
bool read_plain(std::string_view cell, char mark, void* target) {
  // While both sides of the division are exact, it rounds once.
  constexpr std::size_t exact_digits = std::numeric_limits<T>::digits10 + 1;
  constexpr std::uint64_t exact_below = std::uint64_t{1} << std::numeric_limits<T>::digits;
  const std::optional<Decimal> number =
      cell.size() <= exact_digits + 2 ? short_decimal(cell, mark) : std::nullopt;
  if (number && number->digits < exact_below) {
    const T size = static_cast<T>(number->digits) / static_cast<T>(powers_of_ten[number->decimals]);
    *static_cast<T*>(target) = number->negative ? -size : size;
    return true;
  }
  std::array<char, 40> pointed;
  if (mark != '.') {
    if (cell.size() > pointed.size() || cell.find('.') != std::string_view::npos) return false;
    std::ranges::replace_copy(cell, pointed.begin(), mark == ',' ? ',' : '.', '.');
    cell = {pointed.data(), cell.size()};
  }
  T value = 0;
  const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || stop != cell.data() + cell.size()) return false;
  *static_cast<T*>(target) = value;
  return true;
}

}  // namespace

std::optional<MarkSeen> mark_in(std::string_view cell) {
  const auto is_mark = [](char letter) { return letter == '.' || letter == ','; };
  const auto last = std::find_if(cell.rbegin(), cell.rend(), is_mark);
  if (last == cell.rend()) return std::nullopt;
  std::string_view rest = cell;
  take_sign(rest);
  if (may_lead_groups(take_digits(rest)) && take(rest, {&*last, 1}) && rest.size() == group_digits &&
      std::ranges::all_of(rest, is_digit)) {
    return MarkSeen{*last, false};
  }
  const bool with_point = is_number(cell, '.');
  if (with_point == is_number(cell, ','))
    return with_point ? std::optional(MarkSeen{*last, false}) : std::nullopt;
  return MarkSeen{with_point ? '.' : ',', true};
}

bool is_number(std::string_view cell, char mark) {
  return plain_number(lower_case(clean_text(cell)), mark).has_value();
}

bool looks_like_value(std::string_view cell) {
  const std::string word = lower_case(clean_text(cell));
  if (word.empty()) return false;
  if (is_null(word) || word == "true" || word == "false" || plain_number(word, '.')) return true;
  std::string_view rest = word;
  take_sign(rest);
  const std::size_t first = rest.find_first_not_of(".,$(");
  return first != std::string_view::npos && is_digit(rest[first]);
}

DataType natural_type(std::string_view cell, bool is_coded, const std::optional<std::string>& fill) {
  if (is_coded) return DataType::i64;
  std::string_view rest = cell;
  take_sign(rest);
  if (!take_digits(rest).empty()) return rest.empty() ? DataType::i64 : DataType::f64;
  const std::string word = lower_case(clean_text(cell));
  if (fill && is_null(word)) return natural_type(*fill, false, std::nullopt);
  return word == "true" || word == "false" ? DataType::boolean : DataType::f64;
}

CellReader::CellReader(DataType type, const std::vector<std::string>& codes) : type_(type) {
  with_type(type, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (codes.empty()) read_plain_ = read_plain<T>;
    }
  });
  std::map<std::string, std::size_t> spellings;
  for (const std::string& code : codes) ++spellings[lower_case(code)];
  for (std::size_t place = 0; place < codes.size(); ++place) {
    std::optional<Array> value = Array(type, {});
    if (!store_number(std::to_string(place), type, value->data())) value.reset();
    codes_[codes[place]] = value;
    if (const std::string lower = lower_case(codes[place]); spellings[lower] == 1) codes_[lower] = value;
  }
}

CellReader::Outcome CellReader::read_any(std::string_view cell, char mark, void* target) const {
  const auto store = [&](std::string_view plain) {
    return store_number(plain, type_, target) ? Outcome::stored : Outcome::does_not_fit;
  };
  if (cell.empty()) return Outcome::null;
  if (!codes_.empty()) {
    auto code = codes_.find(cell);
    if (code == codes_.end()) code = codes_.find(clean_text(cell));
    if (code == codes_.end()) code = codes_.find(lower_case(clean_text(cell)));
    if (code != codes_.end()) {
      if (!code->second) return Outcome::does_not_fit;
      std::memcpy(target, code->second->data(), size_of(type_));
      return Outcome::stored;
    }
  }
  const std::string word = lower_case(clean_text(cell));
  if (is_null(word) || (word == "nan" && (!is_float(type_) || !codes_.empty()))) return Outcome::null;
  if (!codes_.empty()) return Outcome::unknown_word;
  if (word == "true" || word == "false") return store(word == "true" ? "1" : "0");
  if (mark == unknown_mark && word.find_first_of(".,") != std::string::npos) return Outcome::needs_mark;
  const std::optional<std::string> plain = plain_number(word, mark);
  return plain ? store(*plain) : Outcome::not_a_number;
}

}  // namespace bridle::cli
