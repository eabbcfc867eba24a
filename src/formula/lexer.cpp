#include "formula/lexer.hpp"

#include "base/text.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

namespace bridle::formula {
namespace {

// Longer ones first.
constexpr std::string_view symbols[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/",
                                        "%",  "&",  "|",  "^",  "~",  "<",  ">",  "(",  ")", ",", "=", "."};

// What other languages and word processors write.
constexpr std::pair<std::string_view, std::string_view> stray_symbols[] = {
    {"&&", "write `&`, with brackets round each comparison"},
    {"||", "write `|`, with brackets round each comparison"},
    {"!", "write `~`"},
    {"?", "write `where(condition, a, b)`"},
    {"[", "a formula works on whole arrays, and its brackets are round"},
    {"'", "a formula has no strings"},
    {"\"", "a formula has no strings"},
    {"\u2212", "write `-`"},
    {"\u2013", "write `-`"},
    {"\u00D7", "write `*`"},
    {"\u00B7", "write `*`"},
    {"\u00F7", "write `/`"},
    {"\u00B2", "write `**2`"},
    {"\u00B3", "write `**3`"},
    {"\u2264", "write `<=`"},
    {"\u2265", "write `>=`"},
    {"\u2260", "write `!=`"},
};

constexpr std::string_view spaces[] = {" ", "\t", "\n", "\f", "\\\n", "\u00A0", "\u2009", "\u202F", "\u3000"};

bool is_digit(char each) { return each >= '0' && each <= '9'; }

int digit_value(char each) {
  const int letter = each | 0x20;
  return is_digit(each) ? each - '0' : letter >= 'a' && letter <= 'z' ? letter - 'a' + 10 : 36;
}

// The bytes of the letter, digit or `_` that starts `text`, or 0. Past ASCII, all but the blocks of
// punctuation and symbols count as letters.
std::size_t letter_length(std::string_view text) {
  const std::size_t length = text.empty() ? 0 : utf8_length(text);
  if (length <= 1) return length == 1 && (text[0] == '_' || digit_value(text[0]) < 36) ? 1 : 0;
  char32_t code = static_cast<unsigned char>(text[0]) & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) code = code << 6 | (byte & 0x3F);
  const auto in = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool is_symbol = (in(0x80, 0xBF) && code != 0xB5) || code == 0xD7 || code == 0xF7 ||
                         in(0x2000, 0x20FF) || in(0x2190, 0x2BFF) || in(0x3000, 0x3004) ||
                         in(0x3008, 0x3020) || in(0xFE00, 0xFE6F) || in(0xFEFF, 0xFF65) ||
                         in(0xFFE0, 0xFFFF) || in(0x1F000, 0x1FFFF);
  return is_symbol ? 0 : length;
}

// Of a number that f64 cannot hold: whether it is huge rather than tiny.
bool is_huge(std::string_view digits) {
  const std::size_t mark = std::min(digits.find('e'), digits.size());
  const std::size_t point = std::min(digits.find('.'), mark);
  std::int64_t exponent = 0;
  for (const char each : digits.substr(mark)) {
    if (is_digit(each)) exponent = std::min<std::int64_t>(exponent * 10 + (each - '0'), 2 * most_bytes);
  }
  const auto places = static_cast<std::int64_t>(point - digits.find_first_of("123456789"));
  return places + (digits.find('-') == std::string_view::npos ? exponent : -exponent) > 0;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  Token next() {
    skip_spaces();
    start_ = at_;
    if (at_ == text_.size()) return token(Token::Kind::end);
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (skip_letters()) {
      if (word() == "True" || word() == "False") return token(Token::Kind::constant, word() == "True");
      return token(Token::Kind::name);
    }
    if (!rest().starts_with("&&") && !rest().starts_with("||") && skip_any(symbols))
      return token(Token::Kind::symbol);
    refuse_stray();
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view rest() const { return text_.substr(at_); }
  std::string_view word() const { return text_.substr(start_, at_ - start_); }
  Span span() const { return {static_cast<std::uint32_t>(start_), static_cast<std::uint32_t>(at_)}; }
  Token token(Token::Kind kind, Constant value = {}) const { return {kind, span(), word(), value}; }

  bool skip_any(std::span<const std::string_view> words) {
    const auto found = std::ranges::find_if(words, [&](auto each) { return rest().starts_with(each); });
    if (found != words.end()) at_ += found->size();
    return found != words.end();
  }

  void skip_spaces() {
    do {
      if (peek() == '#') at_ = std::min(text_.find('\n', at_), text_.size());
    } while (skip_any(spaces));
  }

  bool skip_letters() {
    const std::size_t before = at_;
    while (const std::size_t length = letter_length(rest())) at_ += length;
    return at_ > before;
  }

  [[noreturn]] void refuse_stray() {
    for (const auto& [symbol, fix] : stray_symbols) {
      if (!rest().starts_with(symbol)) continue;
      at_ += symbol.size();
      throw Mistake{span(), fmt::format("{} has no meaning in a formula", lang::ticked(symbol)),
                    std::string(fix)};
    }
    const std::size_t length = utf8_length(rest());
    at_ += std::max<std::size_t>(length, 1);
    throw Mistake{span(), length == 0 ? "this is not UTF-8" : "this character has no meaning in a formula"};
  }

  // A `_` may stand between two of them.
  std::string take_digits(int base) {
    std::string digits;
    while (true) {
      if (peek() == '_' && (base != 10 || !digits.empty()) && digit_value(peek(1)) < base) ++at_;
      if (digit_value(peek()) >= base) return digits;
      digits += text_[at_++];
    }
  }

  Token number() {
    const int prefix = peek() == '0' ? peek(1) | 0x20 : 0;
    const int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
    if (base != 10) at_ += 2;
    std::string digits = take_digits(base);
    const std::size_t whole = digits.size();
    if (base == 10 && peek() == '.') {
      ++at_;
      digits += '.' + take_digits(10);
    }
    const bool has_sign = peek(1) == '+' || peek(1) == '-';
    if (base == 10 && (peek() | 0x20) == 'e' && is_digit(peek(has_sign ? 2 : 1))) {
      digits += peek(1) == '-' ? "e-" : "e";
      at_ += has_sign ? 2 : 1;
      digits += take_digits(10);
    }
    const std::size_t end = at_;
    if (skip_letters() || digits.empty()) {
      if (at_ == end + 1 && (text_[end] | 0x20) == 'j')
        throw Mistake{span(), "a formula has no complex numbers"};
      throw Mistake{span(), fmt::format("{} is not a number", lang::ticked(word())),
                    base == 10 ? "a product needs its `*`" : ""};
    }
    return token(Token::Kind::constant, digits.size() == whole ? integer(digits, base) : real(digits));
  }

  Constant integer(std::string_view digits, int base) const {
    Integer value = 0;
    for (const char digit : digits) {
      if (__builtin_mul_overflow(value, base, &value) ||
          __builtin_add_overflow(value, digit_value(digit), &value))
        throw Mistake{span(), "this integer is past 128 bits", "write it as a float"};
    }
    if (base == 10 && digits[0] == '0' && value != 0)
      throw Mistake{span(), "an integer cannot start with 0", "drop the zeros, or write `0o` for octal"};
    return value;
  }

  static Constant real(std::string_view digits) {
    double value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc{}) return value;
    return is_huge(digits) ? std::numeric_limits<double>::infinity() : 0.0;
  }

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  Lexer lexer(text);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != Token::Kind::end) tokens.push_back(lexer.next());
  return tokens;
}

}  // namespace bridle::formula
