#include "generator/generate.hpp"

#include "generator/data.hpp"
#include "generator/writer.hpp"

#include <algorithm>
#include <bit>

namespace bridle::test {
namespace {

std::vector<TypedForm> featured_forms(Random& random, std::uint64_t seed) {
  // A prime stride visits every form, and spreads the dear ones, which stand together.
  constexpr std::uint64_t stride = 7919;
  const std::vector<TypedForm>& all = typed_forms();
  std::vector<TypedForm> featured = {all[seed % all.size() * stride % all.size()]};
  if (random.percent(3)) featured.push_back(random.pick(all));
  return featured;
}

// Vectors, workgroups and the blocks of the sum tree all end at multiples of a power of two.
int random_length(Random& random, int least, int most) {
  const int length = random.between(least, most);
  if (random.percent(55)) return length;
  const int block = static_cast<int>(std::bit_floor(static_cast<unsigned>(length))) >> random.between(0, 1);
  return block == 0 ? length : std::max(length / block * block + random.between(-1, 1), 1);
}

Limit random_limit(Random& random, int percent) {
  if (!random.percent(percent)) return Limit::none;
  return random.pick(
      {Limit::exact, Limit::exact, Limit::exact, Limit::one_short, Limit::one_short, Limit::half});
}

}  // namespace

Sample generate(std::uint64_t seed) {
  Random random(seed);
  const Signature signature = random_signature(random, featured_forms(random, seed));
  Writer writer(random, signature);
  Sample sample{writer.kernel()};

  // The longest job is shared among threads and workgroups, yet takes the interpreter only a moment.
  const std::int64_t weight = writer.weight() + 8 * values_per_element(signature);
  const auto longest = static_cast<int>(std::clamp<std::int64_t>(16'000'000 / weight, 1'100, 140'000));
  const bool emits =
      std::ranges::count(signature.results, Declaration::Kind::emit, &Signature::Result::kind) > 0;
  const int lengths[] = {random.percent(3) ? 0 : random_length(random, 1, 67), random_length(random, 68, 600),
                         random.percent(15) ? random_length(random, longest / 2, longest)
                                            : random_length(random, 601, std::min(longest, 5'000))};
  for (const int elements : lengths) {
    sample.trials.push_back({random_job(random, signature, elements), random_limit(random, 20),
                             random_limit(random, emits ? 35 : 0)});
  }
  // Tens of thousands of batches would take minutes on a GPU that many workers share.
  const std::uint64_t memory_unit = std::uint64_t{1024} * (1 + lengths[2] / 5'000);
  if (random.percent(25)) sample.trials.back().job.device_memory = memory_unit * random.between(12, 200);
  if (random.percent(50)) sample.trials.front().job.force["dispatch"] = "persistent_runtime";
  give_random_width(random, sample.trials);
  return sample;
}

std::string generate_source(std::uint64_t seed) {
  Random random(seed);
  const Signature signature = random_signature(random, featured_forms(random, seed));
  return Writer(random, signature).kernel();
}

}  // namespace bridle::test
