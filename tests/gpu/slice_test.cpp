// Launches with a device's capacity lowered, and slices from far into a job.
#include "backend/vulkan/gpu.hpp"
#include "gpu/helpers.hpp"

namespace bridle::test {
namespace {

constexpr std::int64_t row = 2;

class Slices : public testing::Test {
 protected:
  // Each length is that of the domain, and each size `size_`.
  void launch(const std::string& source, std::uint64_t elements) {
    kernel_ = checked(source);
    const backend::Variant variant{.covered = std::vector<bool>(kernel_.inputs.size(), true),
                                   .small_tables = std::vector<bool>(kernel_.tables.size(), size_ == row)};
    const spirv::Options options = vulkan::advertised_options(workshop_.device->adapter());
    program_.emplace(workshop_, kernel_, passes::prepare(kernel_, variant.covered, {}), variant, options);
    job_.elements = elements;
    job_.element_worst_case = 40;
    job_.room = &room_;
    for (const ir::Argument& argument : kernel_.arguments) {
      job_.arguments.push_back(argument.kind == ir::Argument::Kind::size ? size_ : elements);
    }
    launch_ = program_->launch(job_);
  }

  backend::Tally run_all() {
    backend::Tally total;
    const std::uint64_t part = launch_->pace().part;
    for (std::uint64_t first = 0; first < job_.elements; first += part) {
      total.merge(launch_->run({first, std::min(part, job_.elements - first)}, {}));
    }
    launch_->hand_in_tables(collect::in_turn);
    launch_->finish(collect::in_turn);
    return total;
  }

  vulkan::Workshop workshop_{open_device()};
  std::uint64_t size_ = row;
  ir::Kernel kernel_;
  std::optional<vulkan::Program> program_;
  collect::Room room_{saturated};
  backend::Job job_;
  std::unique_ptr<backend::Launch> launch_;
};

std::vector<int> emitted(const backend::Tally& tally, std::size_t emitter) {
  std::vector<int> values;
  for (const collect::Emitted& piece : tally.emitted) {
    const auto* first = static_cast<const int*>(piece.columns[0].data());
    if (piece.emitter == emitter) values.insert(values.end(), first, first + piece.count);
  }
  return values;
}

TEST_F(Slices, SmallWindowsSeeTheSameRowsEachTime) {
  constexpr int count = 3000;
  workshop_.capacity.scratch_bytes = 1;
  workshop_.capacity.window_bytes = 700;
  std::vector<int> rows(count * row);
  job_.outputs = {std::as_writable_bytes(std::span(rows))};
  launch(R"(let r = output(i32, 2); let e = emit(i32); let f = emit(i32)
            fn element(i) {
              for k in 0..i % 3 limit 2 { r[i, i % 2] += i; e.add(r[i, i % 2]) }
              if i % 100 == 0 { f.add(i) }
            })",
         count);
  EXPECT_LT(launch_->pace().part, count);

  std::vector<int> multiples;
  std::vector<int> hundreds;
  for (int i = 0; i < count; ++i) {
    for (int k = 1; k <= i % 3; ++k) multiples.push_back(k * i);
    if (i % 100 == 0) hundreds.push_back(i);
  }
  const backend::Tally tally = run_all();
  EXPECT_EQ(emitted(tally, 0), multiples);
  EXPECT_EQ(emitted(tally, 1), hundreds);
  EXPECT_EQ(rows[2999 * row + 1], 2 * 2999);
}

TEST_F(Slices, AFiltersWindowsMayEndInsideABundle) {
  constexpr int count = 5001;
  workshop_.capacity.window_bytes = 1004;
  launch("let e = emit(i32)\nfn element(i) { if i % 3 != 0 { e.add(i) } }", count);
  std::vector<int> expected;
  for (int i = 0; i < count; ++i) {
    if (i % 3 != 0) expected.push_back(i);
  }
  EXPECT_EQ(emitted(run_all(), 0), expected);
}

TEST_F(Slices, ManyRoundsInManySlicesMakeOneSum) {
  constexpr std::uint64_t count = 100'003;
  workshop_.capacity.busy_groups = 1;
  workshop_.capacity.most_groups = 1;
  std::vector<std::uint64_t> table(row);
  job_.tables = {std::as_writable_bytes(std::span(table))};
  launch(
      "let s = reduce(i32, sum); let h = scatter(i32, sum, 2)\nfn element(i) { s.add(i); h[i / "
      "100000].add(1) }",
      2 * count);
  EXPECT_LT(launch_->pace().part, count);
  const backend::Tally tally = run_all();
  EXPECT_EQ(tally.leaves.total(0, kernel_.reductions[0])[0], count * (2 * count - 1));
  EXPECT_THAT(table, testing::ElementsAre(100'000, 100'000));
  EXPECT_EQ(tally.fault->element, 200'000);
}

TEST_F(Slices, AScanAndTheZeroingOfATableSpanManySubmissions) {
  constexpr std::uint64_t count = 1'000'003;
  workshop_.capacity.sweep_bytes = 5000;
  size_ = count;
  std::vector<std::int64_t> running(count);
  std::vector<std::uint64_t> table(count);
  job_.outputs = {std::as_writable_bytes(std::span(running))};
  job_.tables = {std::as_writable_bytes(std::span(table))};
  // The second finds the memory that the first has left.
  for (int round = 0; round < 2; ++round) {
    launch_.reset();
    job_.arguments.clear();
    std::ranges::fill(table, 0);
    launch(
        "let s = scan(i64, sum); let h = scatter(i32, sum, 1000003)\n"
        "fn element(i) { s.add(i64(i)); h[i].add(1) }",
        count);
    run_all();
    EXPECT_EQ(std::ranges::count(table, 1), count);
    for (std::uint64_t i = 0; i < count; ++i) ASSERT_EQ(running[i], i * (i + 1) / 2);
  }
}

TEST_F(Slices, ElementsAndFaultsHave64Bits) {
  launch(
      "let e = emit(i32)\nfn element(i: i64) {\nlet t = [1, 2]\ne.add(int(i >> 30) + t[min(1099511627778 - "
      "i, 0) * i])\n}",
      std::uint64_t{1} << 50);
  constexpr std::uint64_t first = std::uint64_t{1} << 40;
  EXPECT_THAT(emitted(launch_->run({first, 3}, {}), 0), testing::ElementsAre(1025, 1025, 1025));
  const backend::Tally tally = launch_->run({first, 3000}, {});
  ASSERT_TRUE(tally.fault);
  EXPECT_EQ(tally.fault->element, first + 3);
  EXPECT_EQ(tally.fault->detail, -(first + 3));
}

TEST(Slicing, KeepsTheScratchOfAWideReductionWithinItsBound) {
  const ir::Kernel kernel{.reductions = {{.width = 500}}};
  const vulkan::Capacity capacity{
      .slice_ops = saturated, .scratch_bytes = 1 << 24, .busy_groups = 1, .most_groups = 1 << 30};
  const std::uint64_t elements = vulkan::largest_slice(capacity, kernel, {.bundle = 32},
                                                       {.elements = 10'000'000'000, .element_worst_case = 9});
  EXPECT_EQ(elements, 4096 * 32) << "4,096 totals of 4,000 bytes";
}

TEST(Slicing, KeepsLargeLocalsWithinTheJobsScratch) {
  const vulkan::Capacity capacity{
      .slice_ops = saturated, .local_bytes = 1 << 30, .busy_groups = 1, .most_groups = 1 << 30};
  spirv::Layout layout{.bundle = 32};
  layout.outside_local_bytes = 4000;
  const auto elements_with = [&](std::uint64_t scratch) {
    const backend::Job job{.elements = 1 << 30, .element_worst_case = 9, .scratch_bytes = scratch};
    return vulkan::largest_slice(capacity, {}, layout, job);
  };
  EXPECT_EQ(elements_with(saturated), 262'144);
  EXPECT_EQ(elements_with(10'000'000), 2048);
  EXPECT_EQ(elements_with(0), layout.tile());
}

TEST(Pacer, QueuesAboutTenMillisecondsOfWhatItHasMeasured) {
  const vulkan::Capacity capacity{.slice_ops = 1 << 30, .least_elements = 64};
  vulkan::Pacer pacer(capacity, {.element_worst_case = 1 << 10}, 1 << 24, 1, 0);
  EXPECT_EQ(pacer.elements(), 1 << 17) << "an eighth of a slice, until one has been timed";
  pacer.measured(1 << 17, 0.100);
  EXPECT_EQ(pacer.elements(), 1 << 13) << "6.25 ms, and twice that is too long";
  pacer.measured(1 << 13, 0.0001);
  EXPECT_EQ(pacer.elements(), 1 << 19);
  pacer.measured(10, 0.00005);
  EXPECT_EQ(pacer.elements(), 1 << 19) << "a job's short tail says nothing";
  pacer.measured(1 << 19, 1000);
  EXPECT_EQ(pacer.elements(), 64);
}

TEST(Pacer, SharesTheTimeAmongTheBatchesThatOverlap) {
  const vulkan::Capacity capacity{.slice_ops = 1 << 30, .least_elements = 64};
  vulkan::Pacer pacer(capacity, {.element_worst_case = 8}, 1 << 20, 16, 0);
  pacer.measured(1 << 20, 0.0024);
  EXPECT_EQ(pacer.elements(), 1 << 20);
  EXPECT_EQ(pacer.batches_at_once(), 4);
  pacer.measured(1 << 20, 0.016);
  EXPECT_EQ(pacer.elements(), 1 << 18);
  EXPECT_EQ(pacer.batches_at_once(), 2);
}

}  // namespace
}  // namespace bridle::test
