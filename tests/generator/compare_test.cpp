// The comparison, the reducer and the campaign, on devices that go wrong on purpose.
#include "generator/campaign.hpp"
#include "generator/reduce.hpp"
#include "generator/twins.hpp"
#include "support/devices.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

namespace bridle::test {
namespace {

using testing::HasSubstr;
using Spoil = std::function<void(Outcome&)>;

/// A device that is the interpreter, but for `spoil`.
Runner spoiled(const Spoil& spoil, const std::string& name = "spoiled") {
  return [=](const Kernel& kernel, const Job& job, const std::string& device) {
    Outcome outcome = run_job(kernel, job, "interp");
    if (device == name) spoil(outcome);
    return outcome;
  };
}

Sample first_sample_with(Status verdict) {
  for (std::uint64_t seed = 1; seed <= 1000; ++seed) {
    Sample sample = generate(seed);
    sample.trials = {sample.trials[1]};
    if (compare(sample, {}).verdicts[0] == verdict) return sample;
  }
  throw std::runtime_error("no sample has the verdict " + std::string(name(verdict)));
}

std::string finding_for(const Sample& sample, const Spoil& spoil) {
  const Comparison comparison = compare(sample, {"spoiled"}, spoiled(spoil));
  return comparison.findings.empty() ? "" : comparison.findings[0].text;
}

void flip_last_bit(Outcome& outcome) {
  if (outcome.outputs.contains("trace")) outcome.outputs.at("trace").bits.back() ^= 1;
}

TEST(Comparison, NoticesOneBitAndOneOp) {
  const Sample sample = first_sample_with(Status::ok);
  EXPECT_EQ(finding_for(sample, [](Outcome&) {}), "");
  EXPECT_THAT(finding_for(sample, flip_last_bit), HasSubstr("trace["));
  EXPECT_THAT(finding_for(sample, [](Outcome& outcome) { ++outcome.work; }), HasSubstr("the work is"));
}

TEST(Comparison, NoticesAMissedFailure) {
  for (const Status verdict :
       {Status::out_of_bounds, Status::loop_limit, Status::over_budget, Status::over_output}) {
    const Sample sample = first_sample_with(verdict);
    EXPECT_EQ(finding_for(sample, [](Outcome&) {}), "");
    EXPECT_THAT(finding_for(sample, [](Outcome& outcome) { outcome = {}; }),
                HasSubstr("the verdict is `ok`"));
  }
}

TEST(Comparison, NoticesEachFactOfAFault) {
  const Sample sample = first_sample_with(Status::out_of_bounds);
  for (const char* fact : {"element", "line", "column", "index"}) {
    const auto spoil = [&](Outcome& outcome) { outcome.facts.at(fact) = std::int64_t{-12345}; };
    EXPECT_THAT(finding_for(sample, spoil), HasSubstr("the verdict is `out_of_bounds")) << fact;
  }
}

TEST(Comparison, NoticesThatARewriteChangedAResult) {
  const std::string start = "const SPARE = 0\nlet trace = output(u32)\nfn element(i) {\n";
  const auto finding = [&](const std::string& body) {
    const Sample sample{start + body + "}\n", {{Job{.shape = Shape{3}}}}};
    return compare(sample, {}, spoiled(flip_last_bit, "interp")).findings.at(0).text;
  };
  EXPECT_THAT(finding(""), HasSubstr("when it is stretched, trace[2]"));
  EXPECT_THAT(finding("  let v1: u32 = 4\n  trace[i] = v1\n"), HasSubstr("when it is boxed, trace[2]"));
}

TEST(Twins, AreTheseRewrites) {
  EXPECT_EQ(stretched("const SPARE = 0\nconst N = 0\n"), "const SPARE = 16\nconst N = 0\n");
  EXPECT_EQ(boxed("  let v1: f32 = 2.0\n"
                  "  let v2: vec2 = vec2(v1)\n"
                  "  let v10 = v2.x\n"),
            "  let v1 = [Box0 { other: 7, value: 2.0 }; 17]\n"
            "  let v2 = Box1 { other: 7, value: vec2(v1[extent(0) & 15].value) }\n"
            "  let v10 = v2.value.x\n"
            "struct Box0 { other: u8, value: f32 }\n"
            "struct Box1 { other: u8, value: vec2 }\n");
  EXPECT_EQ(boxed("  let v1: f32 = 2.0\n  let v1 = 3\n"), std::nullopt);
}

TEST(Comparison, TellsDeclinesAndRefusalsFromDifferences) {
  const Runner declining = spoiled([](Outcome& outcome) { outcome = {Status::unsupported}; });
  EXPECT_EQ(compare(generate(1), {"spoiled"}, declining).findings.at(0).kind, Finding::Kind::decline);
  EXPECT_EQ(compare({"fn element("}, {}).findings.at(0).kind, Finding::Kind::refusal);
}

TEST(Reducing, KeepsTheFindingAndDropsTheRest) {
  const Runner runner = spoiled(flip_last_bit);
  const Sample sample = first_sample_with(Status::ok);
  const Sample small = reduced(sample, shows(compare(sample, {"spoiled"}, runner).findings.at(0), runner));
  EXPECT_THAT(small.source, testing::EndsWith(") {\n}\n"));
  EXPECT_THAT(compare(small, {"spoiled"}, runner).findings.at(0).text, HasSubstr("trace["));
}

TEST(Reducing, TakesATermOutOfItsBlocksAndBrackets) {
  const std::string start = "let o = output(f32)\nfn element(i) {\n";
  const Sample small = reduced(
      {start + "  if i > 2 {\n  o[i] = max(2.0, (erf((f32(i) * 3.0)) + 1.0))\n  }\n}\n"},
      [](const Sample& sample) {
        return sample.source.find("erf(") != std::string::npos && compare(sample, {}).findings.empty();
      });
  EXPECT_EQ(small.source, start + "  o[i] = erf(1)\n}\n");
}

/// Seed n's kernel writes n, and the device `odd` goes wrong in its own way on each of seeds 2 to 5.
[[noreturn]] void exit_after_campaign() {
  const auto sample_of = [](std::uint64_t seed) {
    return Sample{"let trace = output(u32)\nfn element(i) { trace[i] = " + std::to_string(seed) + " }\n",
                  {{Job{.shape = Shape{1}}}}};
  };
  const auto spoil = [](Outcome& outcome) {
    const Bits seed = outcome.outputs.at("trace").bits[0];
    if (seed == 2) std::raise(SIGKILL);
    if (seed == 3) pause();
    if (seed == 4) flip_last_bit(outcome);
    if (seed == 5) outcome = {Status::unsupported};
  };
  const bool passed = run_campaign({.count = 7,
                                    .jobs = 2,
                                    .devices = {"good", "odd"},
                                    .patience = std::chrono::seconds(2),
                                    .allow_declines = true,
                                    .sample_of = sample_of,
                                    .runner = spoiled(spoil, "odd")},
                                   stderr);
  std::_Exit(passed ? 0 : 1);
}

TEST(CampaignDeathTest, NamesEachFailingSeedAndGoesOn) {
  // A fresh process, which has no threads.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after_campaign(), testing::ExitedWithCode(1),
              testing::AllOf(HasSubstr("seed 2 on odd: it crashed"), HasSubstr("seed 3 on odd: it hung"),
                             HasSubstr("seed 4 on odd: trace[0] is 5"), HasSubstr("failing seeds: 2 3 4\n"),
                             testing::ContainsRegex("\ngood +2 +5 +0 +0 +0 +0 +0 "),
                             testing::ContainsRegex("\nodd +0 +3 +1 +0 +1 +1 +1 ")));
}

}  // namespace
}  // namespace bridle::test
