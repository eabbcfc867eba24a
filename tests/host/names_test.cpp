// Defining host functions, naming them in a kernel, and who may call them where.
#include "host/fixture.hpp"

namespace bridle {
namespace {

using testing::HasSubstr;

class Names : public testing::Test {
 protected:
  Names() {
    runtime.define(host_function("world.height", [](float x, float z) { return x + z; },
                                 {.worst_cost = 9, .open_to = {Origin::ai, Origin::livecode}}));
    runtime.define(host_function("world.count", [] { return 3; }, {.worst_cost = 9}));
    runtime.define(host_function("world.add", [](int) {}, {.worst_cost = 9}));
    runtime.define(host_function("stats.mean", [](std::span<const float>) { return 0.0F; },
                                 {.worst_cost = 9, .longest = {4}}));
  }

  std::string mistake_in(const std::string& source) {
    const Error error = failure_of([&] { runtime.compile(source); });
    EXPECT_EQ(error.status(), Status::compile_error) << source;
    return describe(error);
  }

  std::string mistake_in_entry(const std::string& body) {
    return mistake_in("let a = input(i32); let o = output(f32)\nfn element(i) { " + body + " }");
  }

  float result_of(const Kernel& kernel) { return runtime.run(kernel, one)["o"].values<float>()[0]; }

  Runtime runtime;
  const Arguments one{.shape = Shape{1}};
};

TEST_F(Names, MustBeWellFormedToBeDefined) {
  const auto refusal = [&](const HostFunction& function) {
    const Error error = failure_of([&] { runtime.define(function); });
    EXPECT_EQ(error.status(), Status::bad_input) << function.name;
    return std::string(error.what());
  };
  for (const char* name :
       {"", "height", "a.", ".a", "a..b", "a. b", "a.b ", "a.1", "a.if", "a.b()", "a.b//", "a.\xff"})
    EXPECT_THAT(refusal(host_function(name, [] {}, {.worst_cost = 1})), HasSubstr("is dotted"));
  EXPECT_THAT(refusal(host_function("a.b", [] {}, {})), HasSubstr("`worst_cost` is 0"));
  EXPECT_THAT(refusal(host_function("a.b", [] {}, {.worst_cost = 0x100000001})),
              HasSubstr("from 1 to 4294967296"));
  EXPECT_THAT(refusal(host_function("a.b", [](std::span<const int>) {}, {.worst_cost = 1})),
              HasSubstr("`longest`"));
  EXPECT_THAT(refusal(host_function("a.b", [](int, short) {}, {.worst_cost = 1})),
              HasSubstr("parameter 2 has a type that is only for storage"));
  EXPECT_THAT(refusal(host_function("a.b", [](std::span<const bool>) {}, {.worst_cost = 1, .longest = {1}})),
              HasSubstr("array of bool"));
  EXPECT_THAT(refusal(host_function("a.b", [] { return std::span<const int>(); }, {.worst_cost = 1})),
              HasSubstr("result is an array"));
  EXPECT_THAT(refusal({.name = "a.b", .options = {.worst_cost = 1}}), HasSubstr("nothing to call"));
}

TEST_F(Names, MayBeDefinedWithTypesAsData) {
  runtime.define({.name = "a.size",
                  .parameters = {{DataType::u16, HostType::Form::array}},
                  .result = HostType{DataType::f32},
                  .options = {.worst_cost = 1, .longest = {8}},
                  .call = [](HostFunction::Arguments arguments, void* result) {
                    *static_cast<float*>(result) = static_cast<float>(arguments[0].size);
                    return std::nullopt;
                  }});
  EXPECT_EQ(result_of(runtime.compile("let o = output(f32)\nfn element(i) { o[i] = a.size([1, 2, 3]) }")), 3);
}

TEST_F(Names, KeepWhatTheyMeantWhenTheKernelWasCompiled) {
  const char* source = "let o = output(f32)\nfn element(i) { o[i] = world.count() }";
  const Kernel before = runtime.compile(source);
  runtime.define(host_function("world.count", [] { return 4.5F; }, {.worst_cost = 1}));
  const Kernel after = runtime.compile(source);
  runtime = Runtime();
  EXPECT_EQ(result_of(before), 3);
  EXPECT_EQ(result_of(after), 4.5);
  EXPECT_THAT(mistake_in(source), HasSubstr("the host has no function of this name"));
}

TEST_F(Names, AreHiddenByCollectorsAndModulesButNotByVariables) {
  const std::string o = "let o = output(f32)\n";
  EXPECT_EQ(
      result_of(runtime.compile(
          o + "fn element(i) { let world = vec2(1, 2); world.add(1); o[i] = world.height(world.y, 5) }")),
      7);
  const Kernel collecting =
      runtime.compile("let world = reduce(i32, sum)\nfn element(i) { world.add(world.count()) }");
  EXPECT_EQ(runtime.run(collecting, one)["world"].values<std::int64_t>()[0], 3);
  const CompileOptions modules{{{"world", "fn count() { 8 }"}, {"hills", "fn at(x) { world.height(x, x) }"}}};
  EXPECT_EQ(
      result_of(runtime.compile(
          o + "use world; use hills\nfn element(i) { o[i] = world.count() + hills.at(1) }", "k", modules)),
      10);
}

TEST_F(Names, GetHelpWhenTheyAreMisused) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"o[i] = world.hieght(1, 2)", "did you mean `world.height`?"},
      {"o[i] = wrold.height(1, 2)", "did you mean `world.height`?"},
      {"o[i] = world.temperature()", "`world.temperature` is not one of the host's functions"},
      {"o[i] = sky.blue.shade()", "the host has no function of this name"},
      {"o[i] = world.height", "`world.height` is a host function"},
      {"o[i] = world.height(1)", "`world.height` takes 2 arguments, not 1"},
      {"o[i] = world.height(1, f64(2))", "an f32 is needed here, and this is an f64"},
      {"o[i] = world.height(a, 1)", "`a` is an array, not one value"},
      {"o[i] = world.add(1)", "this gives none"},
      {"world.count()", "computed and dropped"},
      {"world.count() = 1", "cannot be assigned"},
      {"o[i] = stats.mean([1.0; 5])", "`stats.mean` takes at most 4 values here, and this has 5"},
      {"o[i] = stats.mean(1.0)", "takes an array of f32 here, and this is an f32"},
      {"o[i] = stats.mean(a)", "this is an input of i32"},
      {"o[i] = stats.mean(o)", "`o` is an array, not one value"},
      {"loop limit world.count() { break }", "static"},
      {"let t = [0; world.count()]", "an array's length is a constant"},
  };
  for (const auto& [body, message] : mistakes) EXPECT_THAT(mistake_in_entry(body), HasSubstr(message));
}

TEST_F(Names, CannotStandWhereAValueIsNeededBeforeTheRun) {
  const std::string rest = "\nfn count() { world.count() }\nfn element(i) { }";
  EXPECT_THAT(mistake_in("const N = count()" + rest), HasSubstr("a constant cannot depend on this"));
  EXPECT_THAT(mistake_in("let p = param(i32, world.count())" + rest),
              HasSubstr("a constant cannot depend on this"));
  EXPECT_THAT(mistake_in("let o = output(i32, count())" + rest), HasSubstr("a size cannot depend on this"));
  EXPECT_THAT(mistake_in("domain(world.count())" + rest), HasSubstr("the domain cannot depend on this"));
}

TEST_F(Names, AreOpenOnlyToTheOriginsThatTheHostChose) {
  const Kernel open = runtime.compile("let o = output(f32)\nfn element(i) { o[i] = world.height(1, 2) }");
  const Kernel closed =
      runtime.compile("let o = output(f32)\nfn element(i) { o[i] = world.height(1,\n  world.count()) }");
  for (const Origin origin : {Origin::host, Origin::ai, Origin::store, Origin::lan, Origin::livecode}) {
    const bool is_chosen = origin != Origin::store && origin != Origin::lan;
    EXPECT_EQ(failure_of([&] { runtime.run(open, one, {.origin = origin}); }).status(),
              is_chosen ? Status::ok : Status::compile_error);
    EXPECT_EQ(failure_of([&] { runtime.check(closed, one, {.origin = origin}); }).status(),
              origin == Origin::host ? Status::ok : Status::compile_error);
  }
  const Error error = failure_of([&] { runtime.run(closed, one, {.origin = Origin::ai}); });
  EXPECT_STREQ(error.what(), "the host does not let a kernel from `ai` call `world.count`");
  EXPECT_EQ(number_in(error, "line"), 3);
  EXPECT_THAT(text_in(error, "excerpt"), HasSubstr("  ^^^^^^^^^^^"));
}

TEST_F(Names, AreWhyAGpuDeclines) {
  const Kernel kernel = runtime.compile("let o = output(f32)\nfn element(i) { o[i] = world.count() }");
  for (const Error& error : {failure_of([&] { runtime.run(kernel, one, {.device = "gpu"}); }),
                             failure_of([&] { runtime.emit(kernel, Listing::spirv); }), failure_of([&] {
                               runtime.emit(kernel, Listing::spirv, {}, {.device = "gpu"});
                             })}) {
    EXPECT_EQ(error.status(), Status::unsupported);
    EXPECT_THAT(error.what(), HasSubstr("it calls `world.count`"));
  }
  EXPECT_THAT(runtime.emit(kernel, Listing::ir), HasSubstr("host[world.count]"));
}

}  // namespace
}  // namespace bridle
