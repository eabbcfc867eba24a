// A sum's words count the +infs, the -infs and the NaNs. Then come its digits, from the lowest, whose unit is
// the type's smallest subnormal. The last two take only carries.
#include "collect/exact_sum.hpp"

#include "collect/float_format.hpp"
#include "ir/formula.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace bridle::collect {
namespace {

using ir::Bits;
using ir::Op;
using ir::Term;
using ir::Type;

enum Word : std::uint8_t { infinities, negative_infinities, nans, first_digit };

constexpr unsigned digit_bits = 32;

// An f32's significand fits one word wherever it starts in a digit. An f64's needs two.
constexpr std::uint32_t digits_of(Type type) { return (type == Type::f32 ? 8 : 65) + 2; }

// The absolute value, with every carry made.
class Magnitude {
 public:
  explicit Magnitude(std::span<const std::uint64_t> words) {
    // Most sums use a few digits.
    while (!words.empty() && words.back() == 0) words = words.first(words.size() - 1);
    while (lowest_ < words.size() && words[lowest_] == 0) ++lowest_;
    negative_ = carry_through(words, 1);
    if (negative_) carry_through(words, -1);
    size_ = words.size() + spare;
    while (size_ > 0 && digits_[size_ - 1] == 0) --size_;
  }

  bool is_negative() const { return negative_; }
  std::size_t length() const {
    return size_ == 0 ? 0 : size_ * digit_bits - std::countl_zero(digits_[size_ - 1]);
  }

  // Divided by 2^shift, with ties to even. The quotient must be below 2^63.
  std::uint64_t rounded(std::size_t shift) const {
    if (shift == 0) return bits_from(0);
    const std::uint64_t doubled = bits_from(shift - 1);
    const bool up = (doubled & 1) != 0 && ((doubled & 2) != 0 || has_bits_below(shift - 1));
    return doubled / 2 + (up ? 1 : 0);
  }

 private:
  static constexpr std::size_t spare = 2;

  // Says whether the sum, times `sign`, is negative.
  bool carry_through(std::span<const std::uint64_t> words, int sign) {
    __int128_t carry = 0;
    for (std::size_t k = lowest_; k < words.size() + spare; ++k, carry >>= digit_bits) {
      if (k < words.size()) carry += __int128_t{static_cast<std::int64_t>(words[k])} * sign;
      digits_[k] = static_cast<std::uint32_t>(carry);
    }
    return carry < 0;
  }

  std::uint64_t bits_from(std::size_t bit) const {
    __uint128_t window = 0;
    for (std::size_t k = 3; k-- > 0;) window = window << digit_bits | digits_[bit / digit_bits + k];
    return static_cast<std::uint64_t>(window >> bit % digit_bits);
  }

  bool has_bits_below(std::size_t bit) const {
    const auto whole = std::span(digits_).first(bit / digit_bits);
    return digits_[whole.size()] % (std::uint64_t{1} << bit % digit_bits) != 0 ||
           std::ranges::any_of(whole, [](std::uint32_t digit) { return digit != 0; });
  }

  std::array<std::uint32_t, digits_of(Type::f64) + 2 * spare> digits_{};
  std::size_t lowest_ = 0;
  std::size_t size_;
  bool negative_;
};

}  // namespace

std::uint32_t exact_sum_words(Type type) { return first_digit + digits_of(type); }

Digits to_digits(ir::Builder& builder, ir::Value value) {
  const Type type = value.type;
  const Term bits = Term(builder, value).bits().to(type == Type::f32 ? Type::i32 : Type::i64);
  const Term size = bits & bits.pattern(sign_bit(type) - 1);
  const Term sign = bits >> bits.number(width(type) - 1);
  const Term fraction = bits.number(fraction_bits(type));

  // The value is significand * 2^place units.
  const Term place = (size >> fraction).apply(Op::max, bits.number(1)) - bits.number(1);
  const Term finite = size < bits.pattern(infinity(type));
  const Term significand =
      finite.pick(((size - (place << fraction)) ^ sign) - sign, bits.number(1)).to(Type::i64);
  const Term shift = finite.pick(place & bits.number(digit_bits - 1), bits.number(0)).to(Type::i64);

  const Term counter =
      size.equals(bits.pattern(infinity(type))).pick(bits.number(infinities) - sign, bits.number(nans));
  const Term digit = (place >> bits.number(std::countr_zero(digit_bits))) + bits.number(first_digit);
  const ir::Value first_word = finite.pick(digit, counter).to(Type::u32).value();

  const Term shifted = (significand << shift).to(Type::u64);
  if (type == Type::f32) return {first_word, {shifted.value()}};
  const Term high = (significand >> (shift.number(digit_bits) - shift)).to(Type::u64);
  return {first_word, {(shifted & shifted.pattern(all_ones(Type::u32))).value(), high.value()}};
}

Bits round_exact_sum(Type type, std::span<const std::uint64_t> words) {
  if (words[nans] != 0 || (words[infinities] != 0 && words[negative_infinities] != 0))
    return canonical_nan(type);
  if (words[infinities] != 0) return infinity(type);
  if (words[negative_infinities] != 0) return infinity(type) | sign_bit(type);

  const Magnitude sum(words.subspan(first_digit));
  const std::size_t precision = fraction_bits(type) + 1;
  if (sum.length() < (type == Type::f32 ? precision : 1)) return 0;
  // The significand's leading bit adds 1 to the exponent, and so does rounding up past its end.
  const std::size_t shift = std::max(sum.length(), precision) - precision;
  const Bits size = std::min((Bits{shift} << fraction_bits(type)) + sum.rounded(shift), infinity(type));
  return sum.is_negative() ? size | sign_bit(type) : size;
}

}  // namespace bridle::collect
