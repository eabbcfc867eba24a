#include "generator/compare.hpp"
#include "generator/forms.hpp"
#include "support/devices.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace bridle::test {
namespace {

using testing::HasSubstr;

constexpr std::uint64_t seeds = 150;

TEST(Generator, ASeedFixesItsSample) {
  const Sample sample = generate(7);
  EXPECT_EQ(sample.source, generate(7).source);
  EXPECT_EQ(sample.trials[0].job.inputs, generate(7).trials[0].job.inputs);
  EXPECT_NE(sample.source, generate(8).source);
}

TEST(Generator, UsesEveryBuiltInAndConstruct) {
  std::string sources;
  for (std::uint64_t seed = 1; seed <= 3 * seeds; ++seed) sources += generate(seed).source;
  for (const Form& form : expression_forms()) {
    const std::string_view start = form.pattern.substr(0, form.pattern.find_first_of("$?"));
    EXPECT_NE(sources.find(start), std::string::npos) << form.pattern;
  }
  for (const char* construct :
       {"element(i)", "element(y, x)", "\nconst ", "\nfn helper", "  while ", "  loop ", " limit p0",
        "{ break } else", "else { continue })", "{ return }", "[y, x, "}) {
    EXPECT_NE(sources.find(construct), std::string::npos) << construct;
  }
}

/// How often something holds.
class Share {
 public:
  void add(bool holds) {
    held_ += holds ? 1 : 0;
    ++all_;
  }
  int percent() const { return static_cast<int>(100 * held_ / all_); }

 private:
  std::int64_t held_ = 0;
  std::int64_t all_ = 0;
};

bool is_telling(DataType type, Bits bits) {
  return type == DataType::f32 ? std::isnormal(value_of<float>(bits)) : bits != 0;
}

// Devices would agree on results that are all zero or NaN, or hidden by a fault, whatever they computed.
TEST(Generator, ResultsTellWhatWasComputed) {
  Share faulting;
  Share telling;
  Share distinct_traces;
  Share following_inputs;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const Sample sample = generate(seed);
    const Kernel kernel = shared_runtime().compile(sample.source);
    Job job = sample.trials[1].job;
    const Outcome outcome = run_job(kernel, job, "interp");
    faulting.add(outcome.status != Status::ok);
    if (outcome.status != Status::ok) continue;
    for (const auto& [output, values] : outcome.outputs) {
      if (output == "trace" || values.type == DataType::boolean) continue;
      for (const Bits bits : values.bits) telling.add(is_telling(values.type, bits));
    }
    std::set<Bits> seen;
    for (const Bits trace : outcome.outputs.at("trace").bits) distinct_traces.add(seen.insert(trace).second);
    for (auto& [input, values] : job.inputs) std::ranges::reverse(values.bits);
    following_inputs.add(run_job(kernel, job, "interp").outputs != outcome.outputs);
  }
  RecordProperty("faulting", faulting.percent());
  RecordProperty("telling", telling.percent());
  RecordProperty("distinct_traces", distinct_traces.percent());
  RecordProperty("following_inputs", following_inputs.percent());
  EXPECT_THAT(faulting.percent(), testing::AllOf(testing::Ge(4), testing::Le(25)));
  EXPECT_GE(telling.percent(), 60);
  EXPECT_GE(distinct_traces.percent(), 50);
  EXPECT_GE(following_inputs.percent(), 85);
}

/// A device that is the interpreter, but for `spoil`.
Runner spoiled(const std::function<void(Outcome&)>& spoil) {
  return [spoil](const Kernel& kernel, const Job& job, const std::string& /*device*/) {
    Outcome outcome = run_job(kernel, job, "interp");
    spoil(outcome);
    return outcome;
  };
}

Sample first_sample_with(Status verdict) {
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    Sample sample = generate(seed);
    sample.trials.resize(1);
    if (compare(sample, {}).verdicts[0] == verdict) return sample;
  }
  throw std::runtime_error("no sample has the verdict " + std::string(name(verdict)));
}

std::string finding_for(Status verdict, const std::function<void(Outcome&)>& spoil) {
  const Comparison comparison = compare(first_sample_with(verdict), {"spoiled"}, spoiled(spoil));
  return comparison.findings.empty() ? "" : comparison.findings[0].text;
}

void flip_last_bit(Outcome& outcome) { outcome.outputs.at("o0").bits.back() ^= 1; }

TEST(Comparison, FindsNothingInAFaithfulDevice) {
  for (const Status verdict : {Status::ok, Status::out_of_bounds, Status::loop_limit, Status::over_budget}) {
    EXPECT_EQ(finding_for(verdict, [](Outcome&) {}), "");
  }
}

TEST(Comparison, NoticesOneBit) { EXPECT_THAT(finding_for(Status::ok, flip_last_bit), HasSubstr("o0[")); }

TEST(Comparison, NoticesOneOp) {
  EXPECT_THAT(finding_for(Status::ok, [](Outcome& outcome) { ++outcome.work; }), HasSubstr("the work is"));
}

TEST(Comparison, NoticesAMissedFailure) {
  for (const Status verdict : {Status::out_of_bounds, Status::loop_limit, Status::over_budget}) {
    EXPECT_THAT(finding_for(verdict, [](Outcome& outcome) { outcome = {}; }),
                HasSubstr("the verdict is `ok`"));
  }
}

TEST(Comparison, NoticesEachFactOfAFault) {
  for (const char* fact : {"element", "line", "column", "index"}) {
    const auto spoil = [&](Outcome& outcome) { ++std::get<std::int64_t>(outcome.facts.at(fact)); };
    EXPECT_THAT(finding_for(Status::out_of_bounds, spoil), HasSubstr("the verdict is `out_of_bounds"))
        << fact;
  }
}

TEST(Comparison, TellsDeclinesAndRefusalsFromDifferences) {
  const Runner declining = spoiled([](Outcome& outcome) { outcome = {Status::unsupported}; });
  EXPECT_EQ(compare(generate(1), {"spoiled"}, declining).findings.at(0).kind, Finding::Kind::decline);
  EXPECT_EQ(compare({"fn element("}, {}).findings.at(0).kind, Finding::Kind::refusal);
}

TEST(Comparison, ReducingKeepsTheFindingAndDropsTheRest) {
  const Runner runner = spoiled([](Outcome& outcome) {
    if (outcome.outputs.contains("o0")) flip_last_bit(outcome);
  });
  const Sample sample = first_sample_with(Status::ok);
  const Sample small = reduced(sample, compare(sample, {"spoiled"}, runner).findings.at(0), runner);
  EXPECT_THAT(small.source, testing::EndsWith(") {\n}\n"));
  EXPECT_THAT(compare(small, {"spoiled"}, runner).findings.at(0).text, HasSubstr("o0["));
}

}  // namespace
}  // namespace bridle::test
