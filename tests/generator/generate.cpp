#include "generator/generate.hpp"

#include "generator/writer.hpp"

#include <algorithm>

namespace bridle::test {

Sample generate(std::uint64_t seed) {
  Random random(seed);
  const Signature signature = random_signature(random);
  Writer writer(random, signature);
  Sample sample{writer.kernel()};

  // The longest job is shared among threads and workgroups, yet takes the interpreter only a moment.
  const auto longest = static_cast<int>(std::clamp<std::int64_t>(8'000'000 / writer.weight(), 1'500, 40'000));
  for (const int elements : {random.between(1, 67), random.between(68, 600), random.between(601, longest)}) {
    Trial trial{random_job(random, signature, elements)};
    if (random.percent(20))
      trial.budget = random.pick({Budget::exact, Budget::exact, Budget::one_short, Budget::half});
    sample.trials.push_back(std::move(trial));
  }
  return sample;
}

}  // namespace bridle::test
