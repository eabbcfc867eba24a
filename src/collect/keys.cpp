// A value's *rank* is an unsigned number that rises with it. Its key is its distance from the empty result's
// rank. The canonical NaN ranks above +inf, so for a `min` its distance wraps round to the largest.
#include "collect/keys.hpp"

#include "collect/float_format.hpp"
#include "ir/formula.hpp"

namespace bridle::collect {
namespace {

using ir::Bits;
using ir::Type;

bool seeks_least(ir::Fold fold) { return fold == ir::Fold::min || fold == ir::Fold::argmin; }

Bits empty_rank(ir::Fold fold, Type type) {
  if (!is_float(type)) return seeks_least(fold) ? all_ones(type) : 0;
  const Bits highest = infinity(type) | sign_bit(type);
  return seeks_least(fold) ? highest : highest ^ all_ones(type);
}

template <class Word>
class Decoder {
 public:
  Decoder(ir::Fold fold, Type type)
      : empty_(empty_rank(fold, type)),
        negate_(seeks_least(fold) ? ~Word{0} : 0),
        flip_high_(is_float(type) || is_signed(type) ? sign_bit(type) : 0),
        flip_low_(is_float(type) ? ~Word{0} : flip_high_) {}

  Word operator()(Word key) const {
    const Word rank = empty_ + ((key ^ negate_) - negate_);
    return rank ^ (rank >> (8 * sizeof(Word) - 1) != 0 ? flip_high_ : flip_low_);
  }

 private:
  Word empty_;
  Word negate_;
  Word flip_high_;  // For the upper half of the ranks.
  Word flip_low_;
};

template <class Word>
void decode_all(Decoder<Word> decode, std::span<std::byte> keys) {
  for (Word& word : std::span(reinterpret_cast<Word*>(keys.data()), keys.size() / sizeof(Word)))
    word = decode(word);
}

}  // namespace

ir::Value to_key(ir::Builder& builder, ir::Fold fold, ir::Value value) {
  const Type type = value.type;
  const Type word = width(type) == 64 ? Type::u64 : Type::u32;
  ir::Term rank(builder,
                is_float(type) ? builder.emit(ir::Op::to_bits, word, {value}) : builder.convert(word, value));
  if (is_float(type)) {
    const ir::Term as_signed = rank.to(word == Type::u64 ? Type::i64 : Type::i32);
    rank = rank ^ ((as_signed >> as_signed.number(width(type) - 1)).to(word) | rank.pattern(sign_bit(type)));
  } else if (is_signed(type)) {
    rank = rank ^ rank.pattern(sign_bit(type));
  }
  const ir::Term empty = rank.pattern(empty_rank(fold, type));
  return (seeks_least(fold) ? empty - rank : rank - empty).value();
}

Bits from_key(ir::Fold fold, Type type, Bits key) {
  return width(type) == 64 ? Decoder<std::uint64_t>(fold, type)(key)
                           : Decoder<std::uint32_t>(fold, type)(key);
}

void from_keys(ir::Fold fold, Type type, std::span<std::byte> keys) {
  if (width(type) == 64) return decode_all(Decoder<std::uint64_t>(fold, type), keys);
  decode_all(Decoder<std::uint32_t>(fold, type), keys);
}

}  // namespace bridle::collect
