#include "csv/cells.hpp"

#include <fmt/core.h>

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

/// No shorter cell is an integer that an f64 would round.
constexpr std::size_t min_rounded_bytes = 16;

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

/// Digits with perhaps a minus and a decimal mark.
struct Decimal {
  bool is_valid = false;
  std::int64_t digits = 0;
  std::size_t decimals = 0;
  int sign = 1;
};

constexpr std::size_t max_short_bytes = std::numeric_limits<std::int64_t>::digits10;

/// Only those that the type holds exactly are used.
template <class T>
constexpr auto powers_of_ten = [] {
  std::array<T, max_short_bytes> powers{1};
  for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
  return powers;
}();

/// Inlined, so that the result stays in registers.
[[gnu::always_inline]] inline Decimal short_decimal(std::string_view cell, char mark,
                                                    std::size_t most_bytes) {
  if (cell.size() - 1 >= most_bytes) return {};
  const bool negative = cell[0] == '-';
  const char* at = cell.data() + negative;
  const char* const end = cell.data() + cell.size();
  Decimal number{.sign = 1 - 2 * negative};
  const auto add_digits = [&] {
    for (; at < end && is_digit(*at); ++at) number.digits = 10 * number.digits + (*at - '0');
  };
  add_digits();
  if (at == cell.data() + negative) return {};
  if (at < end && *at == mark && mark != unknown_mark) {
    number.decimals = static_cast<std::size_t>(end - ++at);
    add_digits();
  }
  number.is_valid = at == end;
  return number;
}

/// The usual spellings, quickly.
template <std::integral T>
bool read_plain(std::string_view cell, char mark, void* target) {
  Decimal number = short_decimal(cell, mark, max_short_bytes);
  if (number.decimals > 0) {
    if (number.digits % powers_of_ten<std::int64_t>[number.decimals] != 0) return false;
    number.digits /= powers_of_ten<std::int64_t>[number.decimals];
  }
  return number.is_valid && !__builtin_mul_overflow(number.digits, number.sign, static_cast<T*>(target));
}

/// With an exponent, or many digits.
template <std::floating_point T>
[[gnu::noinline]] bool read_long(std::string_view cell, char mark, T& value) {
  std::array<char, 40> pointed;
  if (mark != '.') {
    if (cell.size() > pointed.size() || cell.find('.') != std::string_view::npos) return false;
    std::ranges::replace_copy(cell, pointed.begin(), mark == ',' ? ',' : '.', '.');
    cell = {pointed.data(), cell.size()};
  }
  const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc() && stop == cell.data() + cell.size();
}

template <std::floating_point T>
bool read_plain(std::string_view cell, char mark, void* target) {
  using Limits = std::numeric_limits<T>;
  const Decimal number = short_decimal(cell, mark, Limits::digits10 + 1);
  if (!number.is_valid || number.digits >> Limits::digits != 0)
    return read_long(cell, mark, *static_cast<T*>(target));
  // Both sides are exact, so the division rounds once.
  *static_cast<T*>(target) =
      static_cast<T>(number.digits) / (static_cast<T>(number.sign) * powers_of_ten<T>[number.decimals]);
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

Spelling spelling_of(std::string_view cell, char mark) {
  std::string_view rest = cell;
  take_sign(rest);
  if (!take_digits(rest).empty()) {
    if (rest.empty()) return Spelling::integer;
    if (mark != unknown_mark && take(rest, {&mark, 1})) {
      if (take_digits(rest).find_first_not_of('0') != std::string_view::npos) return Spelling::other;
      if (rest.empty()) return Spelling::whole;
    }
  }
  const std::string word = lower_case(clean_text(cell));
  if (is_null(word)) return Spelling::null;
  if (word == "true" || word == "false") return Spelling::boolean;
  if (mark == unknown_mark && word.find_first_of(".,") != std::string::npos) return Spelling::needs_mark;
  const std::optional<std::string> plain = plain_number(word, mark);
  if (!plain || plain->find_first_not_of("-.0123456789") != std::string::npos) return Spelling::other;
  const std::size_t point = plain->find('.');
  if (point == std::string::npos) return Spelling::integer;
  return plain->find_first_not_of('0', point + 1) == std::string::npos ? Spelling::whole : Spelling::other;
}

bool is_rounded_integer(std::string_view cell, char mark) {
  if (cell.size() < min_rounded_bytes) return false;
  const Spelling spelling = spelling_of(cell, mark);
  if (spelling != Spelling::integer && spelling != Spelling::whole) return false;
  std::string digits = plain_number(lower_case(clean_text(cell)), mark).value_or("");
  digits.erase(std::min(digits.find('.'), digits.size()));
  digits.erase(0, digits.find_first_not_of("-0"));
  double value = 0;
  return store_number(digits, DataType::f64, &value) && fmt::format("{:.0f}", value) != digits;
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
