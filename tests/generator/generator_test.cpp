// What the random kernels cover, read from their sources, and whether their results are worth comparing.
#include "generator/forms.hpp"
#include "generator/generate.hpp"
#include "support/devices.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

namespace bridle::test {
namespace {

using testing::ContainsRegex;

constexpr std::uint64_t seeds_read = 1500;
constexpr std::uint64_t seeds_run = 200;

const std::vector<std::string> stored_types = {"bool", "i8",  "u8",  "i16", "u16", "i32",
                                               "u32",  "i64", "u64", "f16", "f32", "f64"};

const std::vector<std::string>& sources() {
  static const auto all = [] {
    std::vector<std::string> made;
    for (std::uint64_t seed = 1; seed <= seeds_read; ++seed) made.push_back(generate_source(seed));
    return made;
  }();
  return all;
}

/// Whether a source has `start` at the head of text that matches the POSIX regex `rest`.
bool written(const std::string& start, const std::string& rest = "") {
  const testing::Matcher<const std::string&> matcher = ContainsRegex("^" + rest);
  for (const std::string& source : sources()) {
    for (auto at = source.find(start); at != std::string::npos; at = source.find(start, at + 1)) {
      if (matcher.Matches(source.substr(at + start.size(), 600))) return true;
    }
  }
  return false;
}

TEST(Generator, ASeedFixesItsSample) {
  const Sample sample = generate(7);
  EXPECT_EQ(sample.source, generate_source(7));
  EXPECT_EQ(sample.trials[0].job.inputs, generate(7).trials[0].job.inputs);
  EXPECT_NE(sample.source, generate(8).source);
}

TEST(Generator, UsesEachFormWithEachOfItsTypes) {
  ASSERT_LE(typed_forms().size(), seeds_read);
  for (const auto& [form, type] : typed_forms()) {
    std::string regex;
    for (std::size_t at = 0; at < form->pattern.size(); ++at) {
      const char letter = form->pattern[at];
      const bool is_hole = letter == '$' || letter == '?' || letter == '#';
      regex += is_hole ? "[^\n]+" : letter == '^' ? "\\^" : concat({"[", {&letter, 1}, "]"});
      at += is_hole ? 1 : 0;
    }
    EXPECT_TRUE(written("let featured: " + type.name + " = ", regex)) << type.name << " " << form->pattern;
  }
}

TEST(Generator, UsesEveryBuiltIn) {
  std::istringstream names(
      "abs sign copysign min max clamp floor ceil trunc round fract mod sqrt cbrt hypot fma mix step "
      "smoothstep "
      "select is_nan is_finite sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 "
      "expm1 "
      "log log2 log10 log1p pow erf popcount leading_zeros trailing_zeros rotl rotr mul_hi dot cross length "
      "distance normalize transpose random random_bits random_normal to_bits from_bits int float len dim "
      "extent");
  for (std::string name; names >> name;) EXPECT_TRUE(written(" " + name + "(")) << name;
  for (const char* module : {"noise", "quat", "curve"}) EXPECT_TRUE(written("use std.", module)) << module;
}

TEST(Generator, DeclaresEveryTypeInEveryWay) {
  std::vector<std::string> types = stored_types;
  types.insert(types.end(), {"vec2", "vec3", "vec4", "mat3", "[", "R"});
  for (const char* kind : {"input(", "param(", "output(", "inout(", "emit("}) {
    for (const std::string& type : types) EXPECT_TRUE(written(kind + type)) << kind << type;
  }
  types.erase(types.end() - 3, types.end());
  types.emplace_back("[");
  for (const char* kind : {"reduce(", "scatter(", "scan("}) {
    for (const std::string& type : types) EXPECT_TRUE(written(kind + type)) << kind << type;
  }
}

TEST(Generator, CollectsWithEveryOperation) {
  const std::map<std::string, std::vector<std::string>> operations = {
      {"reduce(", {"sum", "prod", "min", "max", "argmin", "argmax"}},
      {"scatter(", {"sum", "min", "max"}},
      {"scan(", {"sum", "min", "max"}}};
  for (const auto& [kind, names] : operations) {
    for (const std::string& operation : names) {
      for (const char* type :
           {"[iu]32", "[iu]64", "f32", "f64", "([iu]8|[iu]16|f16)", "vec.", "\\[[^\n]*]"}) {
        EXPECT_TRUE(written(kind, concat({type, ", ", operation}))) << kind << type << " " << operation;
      }
    }
  }
}

TEST(Generator, UsesEveryConstruct) {
  const std::string index = "[^]\n]*[a-z][^\n]*";
  const std::vector<std::pair<std::string, std::string>> constructs = {
      {"element(i)", ""},
      {"element(y, x)", ""},
      {"element(z, y, x)", ""},
      {"element(i: i64)", ""},
      {"element(y: i64, x: i64)", ""},
      {"\ndomain(", ""},
      {"edge: clamp", ""},
      {"edge: wrap", ""},
      {"edge: zero", ""},
      {"min: 0, max: ", ""},
      {"[z, y, x, ", ""},
      {"output(", "[a-z0-9]+, [0-9]+ \\+ count"},
      {"inout(", "R., [0-9]"},
      {"scatter(", "[a-z0-9]+, [a-z]+, [0-9], [0-9]"},
      {"scatter(", "[a-z0-9]+, [a-z]+, 3000"},
      {"struct ", "[^\n]*: R"},
      {"struct ", "[^\n]*: \\[[a-z0-9]+; (17|18|20|32)]"},
      {"input([R", ""},
      {"input([[", ""},
      {"const TABLE", "[0-9]+: \\[[a-z0-9]+; 16]"},
      {"const TABLE", "[0-9]+: \\[[a-z0-9]+; 17]"},
      {"TABLE", "[0-9]+\\[" + index},
      {"  let v", "[0-9]+: \\[[a-z0-9]+; 16]"},
      {"  let v", "[0-9]+: \\[[a-z0-9]+; 17]"},
      {"  v", "[0-9]+\\[" + index + "] \\+= "},
      {"  v", "[0-9]+\\.m.\\.m. = "},
      {"  v", "[0-9]+\\.[xyzw]{2} = "},
      {"\nfn helper", "[^\n]*: R"},
      {"\nfn helper", "[^\n]*: \\["},
      {"-> R", ""},
      {"-> [", ""},
      {"-> vec", ""},
      {"\nfn helper", "[^\n]*\n(  [^\n]*\n)*  c[0-9][^\n]*\\.add"},
      {"  while ", "[^\n]*\n(    [^\n]*\n)*    c[0-9][^\n]*\\.add"},
      {"  if ", "[^\n]*\n +c[0-9][^\n]*\\.add"},
      {"  loop ", ""},
      {" limit count", ""},
      {"(match ", ""},
      {"  match ", ""},
      {"=> break", ""},
      {"=> continue", ""},
      {"=> return", ""},
      {"{ break } else", ""},
      {"else { continue })", ""},
      {"{ return }", ""},
      {" + SPARE]", ""}};
  for (const auto& [start, rest] : constructs) EXPECT_TRUE(written(start, rest)) << start << rest;
}

TEST(Generator, JobsHaveEverySizeAndLimit) {
  std::set<std::size_t> lengths;
  std::set<Limit> budgets;
  std::set<Limit> emit_limits;
  for (std::uint64_t seed = 1; seed <= seeds_run; ++seed) {
    for (const Trial& trial : generate(seed).trials) {
      if (trial.job.shape) lengths.insert(count_of(*trial.job.shape));
      budgets.insert(trial.budget);
      emit_limits.insert(trial.emit_limit);
    }
  }
  EXPECT_THAT(lengths, testing::IsSupersetOf({0, 1, 15, 16, 17, 255, 256, 257, 2047, 2048, 2049}));
  EXPECT_GT(*lengths.rbegin(), 40'000);
  EXPECT_EQ(budgets.size(), 4);
  EXPECT_EQ(emit_limits.size(), 4);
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
  if (type == DataType::f64) return std::isnormal(value_of<double>(bits));
  return type == DataType::f32 ? std::isnormal(value_of<float>(bits)) : bits != 0;
}

// Devices would agree on results that are all zero or NaN, or hidden by a fault, whatever they computed.
TEST(Generator, ResultsTellWhatWasComputed) {
  std::map<std::string, Share> shares;
  for (std::uint64_t seed = 1; seed <= seeds_run; ++seed) {
    const Sample sample = generate(seed);
    const Kernel kernel = shared_runtime().compile(sample.source);
    Job job = sample.trials[1].job;
    const Outcome outcome = run_job(kernel, job, "interp");
    shares["faulting"].add(outcome.status != Status::ok);
    if (outcome.status != Status::ok) continue;
    for (const auto& [result, values] : outcome.outputs) {
      const auto telling =
          std::ranges::count_if(values.bits, [&](Bits bits) { return is_telling(values.type, bits); });
      if (result.starts_with('c')) shares["telling_collectors"].add(telling > 0);
      if (result.starts_with('o')) shares["telling_outputs"].add(2 * telling > std::ssize(values.bits));
    }
    const std::vector<Bits>& trace = outcome.outputs.at("trace").bits;
    shares["distinct_traces"].add(2 * std::set(trace.begin(), trace.end()).size() > trace.size());

    for (auto& [input, values] : job.inputs) std::ranges::reverse(values.bits);
    shares["following_inputs"].add(run_job(kernel, job, "interp").outputs != outcome.outputs);

    // Every kernel has this variable.
    std::string changed = sample.source;
    const std::size_t line = changed.find("let featured: ");
    const bool is_bool = changed.compare(line, 18, "let featured: bool") == 0;
    changed.insert(changed.find('\n', line), is_bool ? "; featured = !featured" : "; featured += 1");
    const Outcome other = run_job(shared_runtime().compile(changed), sample.trials[1].job, "interp");
    shares["following_code"].add(other.outputs != outcome.outputs);
  }
  for (const auto& [name, share] : shares) RecordProperty(name, share.percent());
  EXPECT_THAT(shares["faulting"].percent(), testing::AllOf(testing::Ge(4), testing::Le(25)));
  EXPECT_GE(shares["telling_collectors"].percent(), 75);
  EXPECT_GE(shares["telling_outputs"].percent(), 60);
  EXPECT_GE(shares["distinct_traces"].percent(), 60);
  EXPECT_GE(shares["following_inputs"].percent(), 85);
  EXPECT_GE(shares["following_code"].percent(), 90);
}

}  // namespace
}  // namespace bridle::test
