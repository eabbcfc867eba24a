// The contract of backend::Launch on both CPU devices: pauses, narrow parts, cancels and scratch.
#include "generator/generate.hpp"
#include "native/harness.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <map>
#include <random>
#include <thread>

namespace bridle::test {
namespace {

using backend::Allowance;
using backend::Range;
using backend::Tally;

// Runs a whole job through a real launch. It may first change the job.
using Driver =
    std::function<Tally(const backend::Program&, backend::Job&, std::unique_ptr<backend::Launch>&)>;

class Driven final : public backend::Program {
 public:
  Driven(std::unique_ptr<backend::Program> real, Driver driver)
      : real_(std::move(real)), driver_(std::move(driver)) {}

  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override {
    return std::make_unique<Whole>(*this, job);
  }

 private:
  class Whole final : public backend::Launch {
   public:
    Whole(const Driven& program, backend::Job job) : program_(program), job_(std::move(job)) {}

    backend::Pace pace() const override {
      return {.granule = std::bit_ceil(job_.elements), .part = std::bit_ceil(job_.elements)};
    }
    Tally run(Range /*range*/, Allowance /*allowance*/) override {
      Tally tally = program_.driver_(*program_.real_, job_, launch_);
      tally.elements = job_.elements;
      return tally;
    }
    void hand_in_tables(const collect::Workers& workers) override { launch_->hand_in_tables(workers); }
    double finish(const collect::Workers& workers) override { return launch_->finish(workers); }

   private:
    const Driven& program_;
    backend::Job job_;
    std::unique_ptr<backend::Launch> launch_;
  };

  std::unique_ptr<backend::Program> real_;
  Driver driver_;
};

MakeProgram driven(const MakeProgram& make, const Driver& driver, bool slow_elements = false) {
  return [=](const ir::Kernel& kernel, backend::Variant variant) {
    variant.slow_elements |= slow_elements;
    return std::make_unique<Driven>(make(kernel, variant), driver);
  };
}

Tally run_checked(backend::Launch& launch, const backend::Job& job, Range range, std::uint64_t pause) {
  const std::uint64_t granule = launch.pace().granule;
  Tally tally = launch.run(range, {.pause = pause});
  EXPECT_GE(tally.elements, std::min(granule, range.count));
  EXPECT_LE(tally.work, saturating_add(pause - 1, std::min(granule, range.count) * job.element_worst_case));
  if (tally.elements != range.count) {
    EXPECT_EQ(tally.elements % granule, 0U);
    EXPECT_GE(tally.work, pause);
  }
  return tally;
}

// Takes what is left in any order. It halves a range, or runs it with a pause.
Driver at_random(std::uint64_t seed) {
  return [seed](const backend::Program& program, backend::Job& job,
                std::unique_ptr<backend::Launch>& launch) {
    std::mt19937_64 random(seed);
    if (seed % 2 == 0) job.scratch_bytes = 0;
    launch = program.launch(job);
    const backend::Pace pace = launch->pace();
    Tally total;
    for (std::vector<Range> left{{0, job.elements}}; !left.empty();) {
      std::swap(left[random() % left.size()], left.back());
      const Range range = left.back();
      left.pop_back();
      std::uint64_t taken = 0;
      if (range.count > pace.part || (range.count > 1 && random() % 3 == 0)) {
        taken = range.count > pace.granule
                    ? (1 + random() % ((range.count - 1) / pace.granule)) * pace.granule
                    : std::bit_floor(range.count - 1);
        left.push_back({range.first, taken});
      } else {
        const std::uint64_t pause = 1 + random() % (range.count * job.element_worst_case >> random() % 4 | 1);
        Tally tally = run_checked(*launch, job, range, pause);
        taken = tally.elements;
        total.merge(std::move(tally));
      }
      if (taken < range.count) left.push_back({range.first + taken, range.count - taken});
    }
    EXPECT_EQ(total.elements, job.elements);
    return total;
  };
}

class Parts : public testing::TestWithParam<bool> {
 protected:
  static MakeProgram device() { return GetParam() ? on_cpu({}) : MakeProgram(on_interpreter); }

  // For tests that look at the launch, and not at the results.
  static void inspect(const std::string& source, const Job& job,
                      const std::function<void(const backend::Program&, backend::Job&)>& look) {
    const auto driver = [&](const backend::Program& program, backend::Job& staged, auto& launch) {
      launch = program.launch(staged);
      backend::Job copy = staged;
      look(program, copy);
      return Tally{};
    };
    Subject(source).run(job, driven(device(), driver, true));
  }
};

INSTANTIATE_TEST_SUITE_P(, Parts, testing::Bool(),
                         [](const auto& info) { return info.param ? "cpu" : "interp"; });

TEST_P(Parts, GiveTheSameForEveryCollector) {
  const Subject subject(R"(
    let o = output(f32); let row = output(i32, 3); let s = scan(f32, sum); let few = emit(i32); let many = emit(vec2)
    let total = reduce(f32, sum); let product = reduce(f64, prod); let best = reduce(f32, argmax)
    let small = scatter(f32, sum, 7); let large = scatter(i32, max, 5000)
    fn element(i) {
      let x = random(1, i) - 0.3
      o[i] = x; row[i, i % 4] = i; s.add(x); total.add(x * 1e3); product.add(1.0 + f64(x) / 999.0); best.add(x)
      small[i % 7].add(x); large[i * 7 % 5000].add(i)
      if x > 0.2 { few.add(i) }
      for k in 0..i % 5 { many.add(vec2(x, float(k))) }
    })");
  const MakeProgram make = device();
  std::uint64_t seed = 0;
  for (const std::int64_t count : {1, 3, 64, 131, 1000, 9001}) {
    const Job job{.shape = Shape{count}};
    const Outcome uncut = subject.run(job, on_interpreter);
    for (int round = 0; round < 6; ++round)
      EXPECT_EQ(difference(uncut, subject.run(job, driven(make, at_random(++seed)), uncut)), std::nullopt)
          << seed;
  }
}

TEST_P(Parts, GiveTheSameForGeneratedKernels) {
  for (std::uint64_t seed = 600'000; seed < 600'000U + (GetParam() ? 10 : 60); ++seed) {
    const Sample sample = generate(seed);
    const Subject subject(sample.source);
    const Job& job = sample.trials[seed % sample.trials.size()].job;
    EXPECT_EQ(difference(subject.run(job, on_interpreter),
                         subject.run(job, driven(device(), at_random(seed), true))),
              std::nullopt)
        << "seed " << seed;
  }
}

TEST_P(Parts, PauseOnAGranuleWhereStoresAreStreamed) {
  constexpr std::int64_t count = 1 << 22;
  inspect("let o = output(i32)\nfn element(i) { o[i] = i + 1 }", {.shape = Shape{count}},
          [](const backend::Program& program, backend::Job& job) {
            for (const std::size_t shift : {0, 1, 5, 15}) {
              const Array memory(DataType::i32, {count + 16});
              const std::span<std::int32_t> o = memory.values<std::int32_t>().subspan(shift, count);
              job.outputs[0] = std::as_writable_bytes(o);
              const auto launch = program.launch(job);
              std::uint64_t next = 0;
              for (std::uint64_t pause = 1; pause < 5000; pause += 37) {
                const Tally tally = run_checked(*launch, job, {next, launch->pace().part}, pause);
                EXPECT_EQ(tally.work, tally.elements * job.element_worst_case);
                for (const std::uint64_t end = next + tally.elements; next < end; ++next)
                  ASSERT_EQ(o[next], next + 1);
                ASSERT_EQ(o[next], 0);
              }
            }
          });
}

TEST_P(Parts, KeepNoRoomForElementsThatDidNotRun) {
  constexpr std::int64_t count = 5'000'000;
  for (const char* adds : {"e.add(i)", "if i % 2 == 0 { e.add(i); e.add(i + 1) }"}) {
    inspect(std::string("let e = emit(i64)\nfn element(i) { ") + adds + " }", {.shape = Shape{count}},
            [&](const backend::Program& program, backend::Job& job) {
              const auto launch = program.launch(job);
              Tally total;
              while (total.elements < count) {
                const Range range{total.elements, std::min(launch->pace().part, count - total.elements)};
                total.merge(run_checked(*launch, job, range, total.emitted.size() % 3 == 0 ? 1000 : 200'000));
              }
              std::map<const void*, std::uint64_t> held;
              std::int64_t right = 0;
              for (const collect::Emitted& piece : total.emitted) {
                const Array& column = piece.columns[0];
                held[column.data()] = column.size() * size_of(column.type());
                for (const std::int64_t value :
                     std::span(static_cast<std::int64_t*>(column.data()) + piece.first_cell, piece.count))
                  right += value == right ? 1 : 0;
              }
              EXPECT_EQ(right, count);
              std::uint64_t bytes = 0;
              for (const auto& [start, size] : held) bytes += size;
              EXPECT_LE(bytes, 8 * count + (16 << 20));
            });
  }
}

const char* const endless = R"(
  let o = output(i64); let turns = param(i64, 1000000000000000)
  fn element(i) {
    let x = i64(1)
    if i >= 256 { for k in 0..turns { x = x * 3 ^ k } }
    o[i] = x | 1
  })";

void expect_first_written(const backend::Job& job, std::uint64_t count) {
  const auto* o = reinterpret_cast<const std::int64_t*>(job.outputs[0].data());
  for (std::uint64_t k = 0; k < job.elements; ++k) ASSERT_EQ(o[k], k < count ? 1 : 0) << k;
}

TEST_P(Parts, StartNoGroupOnceCancelled) {
  inspect(endless, {.shape = Shape{256}}, [](const backend::Program& program, backend::Job& job) {
    const std::atomic<bool> cancel = true;
    job.cancel = &cancel;
    const Tally tally = program.launch(job)->run({0, 256}, {});
    EXPECT_EQ(tally.work, 0U);
    EXPECT_EQ(tally.elements, 0U);
    expect_first_written(job, 0);
  });
}

TEST_P(Parts, AbandonASlowGroupThatIsCancelled) {
  inspect(endless, {.shape = Shape{1000}}, [](const backend::Program& program, backend::Job& job) {
    std::atomic<bool> cancel = false;
    job.cancel = &cancel;
    const auto launch = program.launch(job);
    EXPECT_EQ(launch->run({0, 256}, {}).elements, 256U);
    const std::jthread canceller([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      cancel = true;
    });
    EXPECT_EQ(launch->run({256, 744}, {}).elements, 0U);
    expect_first_written(job, 256);
  });
}

TEST_P(Parts, AbandonALongGroupThatIsPastTheBudget) {
  inspect(endless, {.shape = Shape{1000}}, [](const backend::Program& program, backend::Job& job) {
    const Tally tally = program.launch(job)->run({0, 1000}, {.budget = 100'000, .pause = 50'000});
    EXPECT_EQ(tally.elements, 256U);
    EXPECT_GT(tally.work, 100'000U);
    EXPECT_LT(tally.work, 102'000U);
    expect_first_written(job, 256);
  });
}

TEST_P(Parts, HaveNoMoreThreadsThanTheScratchHolds) {
  inspect("let o = output(i32)\nfn element(i) { let t = [0; 1000]; t[i % 1000] = i; o[i] = t[i % 7] }",
          {.shape = Shape{4096}}, [](const backend::Program& program, backend::Job& job) {
            const std::uint64_t locals = program.launch(job)->pace().granule * 4000;
            EXPECT_GE(program.launch(job)->pace().most_threads, 1024U);
            job.scratch_bytes = 3 * locals + locals / 2;
            EXPECT_EQ(program.launch(job)->pace().most_threads, 3U);
            job.scratch_bytes = 0;
            EXPECT_EQ(program.launch(job)->pace().most_threads, 1U);
          });
  // A table that has no room for copies is shared.
  inspect("let h = scatter(i32, sum, 4000)\nfn element(i) { h[i % 4000].add(1) }", {.shape = Shape{1 << 24}},
          [](const backend::Program& program, backend::Job& job) {
            job.scratch_bytes = 1000;
            EXPECT_GE(program.launch(job)->pace().most_threads, 1024U);
            job.scratch_bytes = 1024 * job.tables[0].size();
            EXPECT_EQ(program.launch(job)->pace().most_threads, 1024U);
          });
}

}  // namespace
}  // namespace bridle::test
