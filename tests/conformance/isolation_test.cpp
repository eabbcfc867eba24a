// Memory is reused from job to job, and what was in it must never show.
#include "conformance/fixture.hpp"

namespace bridle::test {
namespace {

using Isolation = Conformance;
BRIDLE_ON_EACH_DEVICE(Isolation);

// With a `secret` of 0 it writes nothing, and takes the same memory as with any other.
constexpr const char* keeper = R"(
  let a = input(i32, edge: zero)
  let secret = param(i32)
  let o = output(i32)
  let row = output(i32, 5)
  let running = scan(i32, sum)
  let bins = scatter(i32, sum, 300)
  let total = reduce(i32, sum)
  let sent = emit(i32)

  fn element(i) {
    let local = [0; 40]
    if secret != 0 {
      for k in 0..40 { local[k] = secret }
      for k in 0..5 { row[i, k] = secret }
      o[i] = secret
      running.add(secret)
      bins[i % 300].add(secret)
      sent.add(secret)
    }
    total.add(local[i % 40] + o[i] + row[i, i % 5] + a[i + 7])
  })";

TEST_P(Isolation, AJobFindsNothingOfTheOneBefore) {
  const Kernel kernel = compile(keeper);
  for (const int count : {9, 1000, 70'000}) {
    const auto outcome_with = [&](int secret, int elements) {
      const Values a = tabulate(elements, [&](int /*index*/) { return secret; });
      return run(kernel, {.inputs = {{"a", a}},
                          .params = {{"secret", secret}},
                          .shape = Shape{elements},
                          .result_shapes = {{"row", {elements, 5}}}});
    };
    ASSERT_TRUE(succeeded(outcome_with(0x5EC2E7, count)));
    // A little shorter, so that the other job's values also lie just past its ends.
    const Outcome next = outcome_with(0, count - 3);
    ASSERT_TRUE(succeeded(next));
    ASSERT_EQ(next.outputs.size(), 6);
    EXPECT_TRUE(next.outputs.at("sent").bits.empty());
    for (const auto& [name, values] : next.outputs)
      EXPECT_EQ(values.bits, std::vector<Bits>(values.bits.size())) << name << " of " << count;
  }
}

// The earlier elements leave sevens where the later ones, whose loop ends at its limit, have their result.
TEST_P(Isolation, AnElementFindsNothingOfAnotherAfterAFault) {
  for (const std::string body :
       {"loop limit 1 { if i < 300 { return [7; 20] } }", "if i >= 300 { loop limit 1 { } } else { [7; 20] }",
        "match i / 300 { 0 => [7; 20], _ => loop limit 1 { } }"}) {
    const std::string source = "let sent = emit(i32)\nfn f(i) { " + body +
                               " }\nfn element(i) { if f(i)[i % 20] == 7 && i >= 300 { sent.add(i) } }";
    EXPECT_TRUE(failed_with(run(source, {.shape = Shape{1000}, .threads = 1, .emit_limit = 4}),
                            Status::loop_limit, {{"element", 300}}))
        << body;
  }
}

}  // namespace
}  // namespace bridle::test
