#include "lang/helpers.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace bridle::test {
namespace {

using testing::HasSubstr;

std::string verdict_with(const CompileOptions& options, const std::string& top,
                         const std::string& body = "") {
  return verdict(top + "\n" + kernel_with(body), {}, options);
}

TEST(Modules, GiveConstsStructsAndHelpers) {
  const CompileOptions options{
      {{"game.units",
        "const N = 3\nstruct U { hp: i32 }\nfn _half(x) { x / 2 }\nfn hit(u: U) { U { hp: _half(u.hp) } }"}}};
  EXPECT_EQ(verdict_with(options, "use game.units\nlet us = input([units.U; units.N])",
                         "o[i] = units.hit(us[i][0]).hp + units.hit(units.U { hp: 4 }).hp"),
            "accepted");
  EXPECT_THAT(verdict_with(options, "use game.units", "o[i] = units._half(4)"), HasSubstr("private"));
  EXPECT_THAT(verdict_with(options, "use game.units", "o[i] = N"), HasSubstr("`N` is not defined"));
  EXPECT_THAT(verdict_with(options, "", "o[i] = units.hit(1)"), HasSubstr("`units` is not defined"));
}

TEST(Modules, SeeNothingOfTheKernelAndDeclareNothing) {
  EXPECT_THAT(verdict_with({{{"m", "fn f(i) { a[i] }"}}}, "use m"), HasSubstr("`a` is not defined"));
  EXPECT_THAT(verdict_with({{{"m", "let b = input(f32)"}}}, "use m"),
              HasSubstr("cannot be declared in a module"));
  EXPECT_THAT(verdict_with({{{"m", "fn f() { raw_float(1) }"}}}, "use m"), HasSubstr("not defined"));
  EXPECT_THAT(verdict_with({{{"m", "fn f(x: f32) {}\nfn f(x: i32) {}"}}}, "use m"),
              HasSubstr("declared twice"));
}

TEST(Modules, MayBeSharedButNotCyclic) {
  EXPECT_EQ(verdict_with({{{"p", "use r"}, {"q", "use r"}, {"r", ""}}}, "use p\nuse q"), "accepted");
  EXPECT_THAT(verdict_with({{{"p", "use q"}, {"q", "use p"}}}, "use p"), HasSubstr("`p` uses itself"));
  EXPECT_THAT(verdict_with({{{"m", ""}}}, "use m\nconst m = 1"), HasSubstr("name of a module too"));
  EXPECT_THAT(verdict_with({{{"a.m", ""}, {"b.m", ""}}}, "use a.m\nuse b.m"), HasSubstr("two modules"));
}

TEST(Modules, OfStdCannotBeReplaced) {
  const CompileOptions options{{{"std.noise", "fn mine() { 1 }"}, {"std.other", ""}}};
  EXPECT_THAT(verdict_with(options, "use std.noise", "o[i] = noise.mine()"),
              HasSubstr("not defined in `noise`"));
  EXPECT_THAT(verdict_with(options, "use std.other"), HasSubstr("no module `std.other`"));
}

TEST(Modules, AreUnderTheKernelsLimits) {
  const std::string source = "use m\n" + kernel_with("");
  const CompileOptions spaces{{{"m", std::string(100, ' ')}}};
  EXPECT_EQ(verdict(source, {.source_bytes = source.size() + 100}, spaces), "accepted");
  EXPECT_THAT(verdict(source, {.source_bytes = source.size() + 99}, spaces), HasSubstr("with its modules"));

  CompileOptions chain{{{"m0", "fn f(x) { x + 1 }"}}};
  for (int k = 1; k <= 8000; ++k)
    chain.modules[fmt::format("m{}", k)] = fmt::format("use m{0}\nfn f(x) {{ m{0}.f(m{0}.f(x)) }}", k - 1);
  EXPECT_EQ(verdict_with(chain, "use m8000\nuse m3", "o[i] = m3.f(i)"), "accepted");
  EXPECT_THAT(verdict_with(chain, "use m8000", "o[i] = m8000.f(i)"), HasSubstr("1048576 operations"));
}

TEST(Modules, AMistakeIsShownInItsOwnText) {
  const Error error =
      *refusal_of("use m\n" + kernel_with("o[i] = m.f(i)"), {}, {{{"m", "\r\nfn f(x) { x + true }"}}});
  EXPECT_EQ(text_fact(error, "source"), "m");
  EXPECT_EQ(std::get<std::int64_t>(error.facts().at("line")), 2);
  EXPECT_EQ(text_fact(error, "excerpt"), "fn f(x) { x + true }\n          ^^^^^^^^");
}

}  // namespace
}  // namespace bridle::test
