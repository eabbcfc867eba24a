// What a job really takes, beside what the ledger says.
#include "jobs/helpers.hpp"

#include <malloc.h>

namespace bridle {
namespace {

TEST(EmitMemory, FollowsTheValuesHoweverManyPartsThereAre) {
  std::string fields, values;
  for (int k = 0; k < 20; ++k) {
    fields += "f" + std::to_string(k) + ": u8, ";
    values += "f" + std::to_string(k) + ": i % 251, ";
  }
  Turnstile turnstile;
  Runtime runtime(turnstile.options());
  // The loop's worst case makes every part narrow.
  const Kernel kernel = runtime.compile("struct Row { " + fields +
                                        "}\nlet e = emit(Row)\nfn element(i) {\n"
                                        "while i < 0 limit 1000000000 {}\nif i % 4 == 0 { e.add(Row { " +
                                        values + "}) } }");
  const std::size_t before = mallinfo2().uordblks;
  const JobHandle job =
      runtime.submit(kernel, {.shape = Shape{40'000}}, {.device = "interp", .budget = 100'000'000});
  turnstile.turn_until([&] { return job.progress().elements_done > 36'000; });
  EXPECT_FALSE(job.poll());
  // Less than 200 kB has been emitted, in 9,000 parts.
  EXPECT_LT(mallinfo2().uordblks, before + 2'000'000);

  const std::span last = job.wait()["e.f19"].values<std::uint8_t>();
  ASSERT_EQ(last.size(), 10'000);
  for (std::size_t k = 0; k < last.size(); ++k) ASSERT_EQ(last[k], 4 * k % 251) << k;
}

}  // namespace
}  // namespace bridle
