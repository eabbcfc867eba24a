#include "generator/palette.hpp"

#include <algorithm>

namespace bridle::test {

using enum DataType;

Palette::Palette(Random& random, std::string_view needed) {
  letters_ += needed;
  if (random.percent(25) || has("l") || has("q")) letters_ += "lq";
  if (random.percent(20)) letters_ += 'd';
  if (random.percent(3)) letters_ += random.pick({'m', 'm', 'M'});
  if (random.percent(8) || letters_.find_first_of("234mM") != std::string::npos) {
    letters_ += "234";
    aggregates_.push_back(among(random, "2334"));
    if (has("m") || has("M")) aggregates_.push_back(among(random, "mM"));
  }
  for (int left = random.pick({0, 0, 0, 1, 1, 2, 3}); left > 0; --left) {
    aggregates_.push_back(random.percent(50) ? array(random, false) : record(random));
  }
  declarable_ = aggregates_.size();
  if (!random.percent(15)) return;
  aggregates_.push_back(array(random, true));
  if (random.percent(35)) aggregates_.push_back(Type::record("Holder", {stored(random), aggregates_.back()}));
}

bool Palette::has(std::string_view letters) const {
  return letters.find_first_not_of(letters_) == std::string_view::npos;
}

Type Palette::among(Random& random, std::string_view letters) const {
  return type_of_letter(random.weighted(letters, [&](char letter) { return has({&letter, 1}) ? 1 : 0; }));
}

Type Palette::local(Random& random) const {
  return !aggregates_.empty() && random.percent(35) ? random.pick(aggregates_) : scalar(random);
}

Type Palette::declared(Random& random) const {
  if (declarable_ == 0 || random.percent(65)) return stored(random);
  return aggregates_[random.next() % declarable_];
}

Type Palette::collected(Random& random) const {
  if (has("2") && random.percent(35)) return among(random, "2223333444m");
  // Only floats show the order in which values were combined.
  if (random.percent(25)) return among(random, "fddd");
  if (random.percent(80)) return stored(random);
  const int length = random.percent(5) ? most_in_registers + 1 : random.between(1, 3);
  return Type::array(stored(random), length);
}

Type Palette::stored(Random& random) const {
  return random.percent(18) ? random.pick({u8, i8, u16, i16, f16, f16}) : scalar(random);
}

Type Palette::part(Random& random, int most_values) const {
  if (!aggregates_.empty() && random.percent(55)) {
    Type inner = random.pick(aggregates_);
    if (inner.values() <= most_values) return inner;
  }
  return random.percent(12) && most_values >= 3 ? Type::array(stored(random), random.between(2, 3))
                                                : stored(random);
}

Type Palette::array(Random& random, bool stretches) const {
  const Type item = part(random, 8);
  const int longest_small = most_in_registers / item.values();
  if (!stretches && random.percent(45)) {
    return Type::array(item, longest_small + random.pick({1, 1, 2, 4, longest_small}));
  }
  const int length = random.percent(15) ? longest_small : std::min(random.between(1, 6), longest_small);
  return Type::array(item, length, stretches);
}

Type Palette::record(Random& random) const {
  std::vector<Type> fields;
  for (int left = random.pick({1, 2, 2, 3}), room = 36; left > 0; --left) {
    fields.push_back(part(random, room));
    room -= fields.back().values();
  }
  return Type::record("R" + std::to_string(aggregates_.size()), fields);
}

}  // namespace bridle::test
