#include "lang/helpers.hpp"

#include <gmock/gmock.h>

#include <vector>

namespace bridle::test {
namespace {

using testing::HasSubstr;

// A `@` in the source marks where the caret must start.
struct Case {
  std::string source;
  std::string message;
  std::string fix;
};

void expect_refused(const std::vector<Case>& cases, bool whole_source = false) {
  for (const Case& each : cases) {
    SCOPED_TRACE(each.source);
    std::string source = whole_source ? each.source : kernel_with(each.source);
    const std::size_t mark = source.find('@');
    source.erase(mark, 1);
    const std::string before = source.substr(0, mark);
    const std::optional<Error> error = refusal_of(source);
    if (!error) {
      ADD_FAILURE() << "it was accepted";
      continue;
    }
    EXPECT_EQ(error->status(), Status::compile_error);
    EXPECT_THAT(error->what(), HasSubstr(each.message));
    EXPECT_THAT(text_fact(*error, "fix"), HasSubstr(each.fix));
    EXPECT_EQ(std::get<std::int64_t>(error->facts().at("line")), std::ranges::count(before, '\n') + 1);
    EXPECT_EQ(std::get<std::int64_t>(error->facts().at("column")), mark - before.rfind('\n'));
  }
}

TEST(Mistakes, InTokens) {
  expect_refused({
      {"o[i] = 1 @/* never", "never ends", "*/"},
      {"o[i] = int(@1.)", "after its point", "0"},
      {"o[i] = int(@.5)", "before its point", "0"},
      {"o[i] = int(1.0@f)", "letters", "leave them out"},
      {"o[i] = 2 @** 3", "no `**`", "pow"},
      {"o[i] = true @? 1 : 2", "no `?`", "if c"},
      {"for k in 0@..=3 {}", "no `..=`", "hi + 1"},
      {"o[i] = 1 @\u2212 2", "U+2212", "ASCII"},
      {"// caf@\xE9\no[i] = 1", "not UTF-8", "UTF-8"},
      {"o[i] = @$", "`$`"},
  });
}

TEST(Mistakes, InSyntax) {
  expect_refused({
      {"if 0 < i @< 3 {}", "chained", "&&"},
      {"if i @= 3 {}", "expected `{`", "=="},
      {"if i > 0 @and i < 3 {}", "expected `{`", "&&"},
      {"let mut @x = 1", "expected `=`", "mut"},
      {"float @x = 1.0", "end of the statement", "let"},
      {"let x: @double = 1.0", "not a type", "f32"},
      {"let @loop = 1", "a name", "reserved"},
      {"o[i] = i\n@* 2", "a value", "end it with the operator"},
      {"o[i] = int(a[0]@[1])", "indexed once", "a[y, x]"},
      {"for k in range(3) @{}", "`..`", "0..n"},
      {"o[i] = (1 + 2\n@}", "expected `)`"},
  });
  expect_refused({{"fn element(i) @{\n let x = 1", "never closed", "}"},
                  {"let x = @5\nfn element(i) {}", "`input`", "const"},
                  {"rules @2\nfn element(i) {}", "rules 1"},
                  {"@", "no entry", "fn element(i)"},
                  {"fn @element() {}", "indices", "element(i)"}},
                 true);
}

TEST(Mistakes, InNames) {
  expect_refused({
      {"let total = 1\no[i] = @totla", "`totla` is not defined", "`total`"},
      {"o[i] = int(@sqr(2.0))", "not defined", "`sqrt`"},
      {"o[i] = int(@lerp(1.0, 2.0, 0.5))", "not defined", "mix"},
      {"o[i] = int(@raw_float(1))", "not defined"},
      {"@zzz = 1", "not defined", "let"},
      {"{ let inner = 1 }\no[i] = @inner", "not defined"},
      {"o[i] = @min(1)", "takes 2 arguments, not 1"},
      {"o[i] = int(@a)", "is an array", "index"},
      {"o[i] = @n[0]", "not an array"},
      {"o[i] = int(@a(i))", "not a function", "[...]"},
      {"@a[i] = 1.0", "read-only", "output"},
      {"@n = 1", "read-only", "let"},
      {"@i += 1", "read-only", "let"},
      {"for k in 0..9 { @k = 0 }", "loop variable", "let"},
      {"@break", "outside any loop"},
      {"while { if i > 0 { @return }\n true } {}", "condition"},
  });
  expect_refused({{"const A = 1\nconst @A = 2\nfn element(i) {}", "declared twice"},
                  {"fn f(x) { g(x) }\nfn g(x) { @f(x) }\nfn element(i) {}", "recursion", "loop"},
                  {"const A = B\nconst B = @A\nfn element(i) {}", "by means of itself"},
                  {"let p = param(i32)\nconst A = @p + 1\nfn element(i) {}", "constant cannot depend"}},
                 true);
}

TEST(Mistakes, InTypes) {
  expect_refused({
      {"o[i] = @a[i]", "an i32 is needed here, and this is an f32", "`i32(...)`"},
      {"if @i {}", "a bool is needed", "!= 0"},
      {"o[i] = int(@u[i] + i)", "do not convert", "u32(...)"},
      {"o[i] = int(a[@0.5])", "an index is an integer", "i32(...)"},
      {"o[i] = int(@a[i] ^ 2)", "takes integers", "pow"},
      {"o[i] = @true + true", "takes numbers"},
      {"let s = 0\n@s += a[i]", "holds an integer", "0.0"},
      {"o[i] = @2147483648", "does not fit in i32", "u32"},
      {"o[i] = int(u[i] + @-1)", "does not fit in u32"},
      {"o[i] = int(@1e39)", "does not fit in f32", "INF"},
      {"o[i] = int(a[i] * (@7 / 2))", "dropping the remainder", "7.0"},
      {"let half = @1 / 2\no[i] = int(a[i] * half)", "dropping the remainder", "1.0"},
      {"o[i] = @if i > 0 { return } else { return }", "gives none"},
      {"o[i] = if i > 0 { @1 }", "dropped", "else"},
      {"o[i] = dim(a, @i)", "axis is a constant"},
      {"return @1", "cannot return a value", "output"},
  });
  expect_refused(
      {{"fn @f(x: i32) -> i32 { if x > 0 { return 1 } }\nfn element(i) {}", "without giving its value"},
       {"fn unused(x: f32) -> i32 @{ x }\nfn element(i) {}", "an i32 is needed"}},
      true);
}

TEST(Mistakes, ThatWouldSilentlyChangeAResult) {
  expect_refused({
      {"o[i] = 1\n@- n", "dropped", "operator"},
      {"o[i] = { let d = i * i\n @- n * n }", "dropped", "operator"},
      {"o[i] = int(a[i] / (@1 << 31))", "wraps", "u32"},
      {"o[i] = int(a[i] / (@1 << 32))", "wraps", "float"},
      {"o[i] = int(a[i] * @clamp(7 / 2, 0, 10))", "wraps"},
      {"@o[i] == 1", "dropped", "`=`"},
      {"for k in 0..3 { @k + 1 }", "dropped"},
      {"o[@0] = 1", "own index"},
      {"o[i] = o[@i + 0]", "own index"},
      {"let j = i\nj = i\no[@j] = 1", "own index"},
      {"while true limit @i {}", "static", "params"},
      {"let m = 3\nm += 1\nloop limit @m {}", "static"},
      {"o[i] = int(a[0, 0] + @a[0, 0, 0])", "3 indices here, and 2 elsewhere"},
  });
  expect_refused({{"let o = output(i32)\nfn element(y, x) { o[@x, y] = 1 }", "own index", "in order"}}, true);
}

TEST(Mistakes, InHelpersAndConstants) {
  expect_refused(
      {
          {"fn f(x: i32) { return x * x\n (@x + 1) }\nfn element(i) {}", "dropped"},
          {"fn h(x, k) { @x ^ k }\nfn element(i) { let v = h(u32(i), 5) }",
           "when `h` is called with (u32, i32)"},
          {"let o = output(i32)\nfn f() { @for k in 0..2 { o[k] = 1 }\n 1 }\nconst X = f()\nfn element(i) {}",
           "constant cannot depend"},
          {"const X = { @loop limit -1 { break }\n 1 }\nfn element(i) {}", "passes its limit"},
          {"const T = [1, 2]\nconst X = { let k = 0\n k = 2\n @T[k] }\nfn element(i) {}",
           "outside its array"},
      },
      true);
}

TEST(Mistakes, InWideAndNarrowTypes) {
  expect_refused({
      {"let x = @i64(i) + a[i]", "f32 and i64 do not convert", "f32(...)"},
      {"let x = @u64(i) + i", "u64 and i32 do not convert", "u64(...)"},
      {"let s = 0.0\n@s += f64(i)", "holds an f32, and is given an f64", "`: f64`"},
      {"o[i] = @i64(i)", "an i32 is needed here, and this is an i64", "i32(...)"},
      {"let x = i64(i) + @9223372036854775808", "does not fit in i64", "u64"},
      {"let x = u64(@18446744073709551616)", "does not fit in u64", ".0"},
      {"let x = f64(@1e309)", "does not fit in f64"},
      {"let x: @u8 = 1", "only for storage", "i32"},
      {"let x = @u8(i)", "only for storage", "saturates"},
      {"let x = random(@0.5, i)", "is an integer"},
      {"let x = @random(1)", "takes 2 to 3 arguments"},
  });
}

TEST(Mistakes, InVectorsAndArrays) {
  expect_refused({
      {"let v = @vec3(1.0, 2.0)", "has 3 numbers, and is given 2"},
      {"let v = @vec3(1.0) + vec2(1.0)", "operands of one size"},
      {"let v = vec3(1.0).@w", "has no `w`", "`xyz`"},
      {"let v = vec3(1.0).@xg", "has no `xg`"},
      {"let v = vec3(1.0)\n@v.xx = vec2(0.0)", "lane twice"},
      {"let v = vec3(1.0)\nv = @1.0", "a vec3 is needed", "vec3(...)"},
      {"let v = @mat4(1.0) * vec3(1.0)", "of its size", "vec4(p, 1.0)"},
      {"let v = @vec2(1.0) < vec2(2.0)", "takes scalars", "v.x"},
      {"let v = @cross(vec2(1.0), vec2(2.0))", "two vec3s"},
      {"let v = @length([1.0, 2.0])", "takes a vector", "len(a)"},
      {"let t = @[1, 2] + [3, 4]", "numbers, vectors or matrices", "index"},
      {"let t = [@1, true]", "a bool is needed"},
      {"let t = @[]", "at least one"},
      {"let t = [0; @n]", "is a constant", "const"},
      {"let t = [0; @-1]", "at least 1"},
      {"let t = [[0; 2]; 2]\nlet x = t@[0, 1]", "one index", "t[j][k]"},
      {"let t: [i32; 3] = @[1, 2]", "[i32; 3] is needed"},
      {"let t = [1, 2]\nloop limit @t[n] {}", "static"},
  });
}

TEST(Mistakes, InRecordsAndMatches) {
  const std::string p = "struct P { pos: vec3, id: i32 }\n";
  expect_refused(
      {
          {p + kernel_with("let p = @P { id: 1 }"), "needs its field `pos`"},
          {p + kernel_with("let p = P { id: 1, @id: 2 }"), "given twice"},
          {p + kernel_with("let p = P { id: 1, @poz: vec3(0.0) }"), "no field `poz`", "`pos`"},
          {p + kernel_with("let p = @P(1)"), "is a type", "field: value"},
          {kernel_with("o[i] = i.@x"), "has no fields"},
          {"struct A { b: [B; 2] }\nstruct B { a: @A }\nfn element(i) {}", "by means of itself"},
          {"struct A { x: f32, @x: f32 }\nfn element(i) {}", "two fields"},
          {"struct @vec3 { x: f32 }\nfn element(i) {}", "built-in type"},
          {kernel_with("o[i] = @match i { 0 => 1 }"), "every case", "_ =>"},
          {kernel_with("o[i] = match i { @n => 1, _ => 2 }"), "is a constant", "`if`"},
          {kernel_with("o[i] = match i { 1 | @1 => 1, _ => 2 }"), "twice"},
          {kernel_with("o[i] = match i { _ => 2, @1 => 1 }"), "never be taken"},
          {kernel_with("o[i] = match @a[i] { _ => 2 }"), "is an integer"},
      },
      true);
}

TEST(Mistakes, InDeclarations) {
  const auto kernel = [](const std::string& top, const std::string& body = "") {
    return top + "\n" + kernel_with(body);
  };
  expect_refused(
      {
          {kernel("let r = reduce(f32@)"), "more arguments", "argmax"},
          {kernel("let s = scan(f32, @prod)"), "operation", "sum, min or max"},
          {kernel("let g = input(f32, edge: @mirror)"), "`clamp`, `wrap` or `zero`"},
          {kernel("let g = output(f32, @edge: wrap)"), "cannot be given", "output(T, n)"},
          {kernel("let p = param(f32, @3.0, max: 2.0)"), "outside its range"},
          {kernel("let @p = param(i32, min: 3, max: 2)"), "holds no value"},
          {kernel("struct P { x: f32 }\nlet r = reduce(@P, sum)"), "takes numbers", "emit"},
          {kernel("let r = reduce(f32, sum)", "let x = @r"), "cannot read", "r.add(v)"},
          {kernel("let h = scatter(i32, sum, 4)", "@h[i] += 1"), "cannot read or assign", "h[k].add(v)"},
          {kernel("let h = scatter(i32, sum, 4)", "@h.add(1)"), "one of its slots", "h[k].add(v)"},
          {kernel("let h = scatter(i32, sum, 4)", "@h[i, i].add(1)"), "one index"},
          {kernel("let e = emit(i32)", "o[i] = len(@e)"), "no shape"},
          {kernel("", "o.@add(1)"), "only for a collector", "+="},
          {kernel("let w = output(i32, 3)", "w[@i] = 1"), "place in its row"},
          {kernel("let w = inout(i32)", "o[i] = w[@i + 1]"), "own index"},
          {kernel("let w = output(i32, int(@a[0]))"), "size cannot depend"},
          {kernel("domain(@extent(0))"), "domain cannot depend"},
          {kernel("let h = scatter(i32, sum, @len(h))"), "size cannot depend"},
          {kernel("domain(@len(o))"), "domain cannot depend"},
          {kernel("domain(1)\n@domain(2)"), "a domain already"},
          {"@domain(4)\nfn element(y, x) {}", "1 axis, but the entry has 2"},
          {kernel("let w = output(u8)", "w[i] = @a[i]"), "a u8 is needed", "int(round(...))"},
          {kernel("use std.noise", "let x = @fbm(vec2(0.0), 4)"), "not defined", "noise.fbm"},
          {kernel("use std.curve", "let x = @curve.bezier(vec3(0.0), vec3(0.0), vec2(0.0), 0.5)"),
           "inside `bezier`"},
          {kernel("use @std.nois"), "no module", "std.noise"},
          {"fn element(y: i64, @x: i32) {}", "all i32 or all i64"},
      },
      true);
}

TEST(Mistakes, ANegativeLiteralThatMeetsAnUnsignedType) {
  expect_refused({
      {"let x = max(@4 - 8, 0) * u[i]", "does not fit in u32", "`u32(...)`"},
      {"let m = 3; let x = u64(@-m)", "does not fit in u64"},
  });
}

TEST(Mistakes, SettingsThatDoNotFit) {
  expect_refused(
      {
          {"let p = param(u8, @300)\nfn element(i) {}", "does not fit in u8"},
          {"let p = param(i8, 0, min: @-129)\nfn element(i) {}", "does not fit in i8"},
          {"let p = param([u16; 2], @[1, -1])\nfn element(i) {}", "does not fit in u16"},
          {"let p = param(f16, @1e10)\nfn element(i) {}", "does not fit in f16"},
      },
      true);
  EXPECT_EQ(verdict("let p = param(f16, 0.1, max: INF)\nfn element(i) {}"), "accepted");
}

TEST(Mistakes, FromOtherLanguages) {
  expect_refused({
      {"if i > 0 {} elif @i < 0 {}", "end of the statement", "else if"},
      {"o[i] = a.@len()", "not a method", "len(a)"},
      {"o[i] = noise@::value(1.0)", "no `::`", "noise.fbm"},
      {"o[i]@--\n", "no `--`", "-= 1"},
      {"o[i] = 0@b11", "letters", "hexadecimal"},
      {"o[i] = @+1", "a value", "leave out"},
      {"for k in 0..6 @step 2 {}", "expected `{`", "multiply"},
  });
}

TEST(Excerpts, PointAtTheMistakeByCharacters) {
  const Error error = *refusal_of("fn element(i) {\r\n\t/* \u00e9 */ let x = nope + 1\r\n}");
  EXPECT_EQ(text_fact(error, "excerpt"),
            " /* \u00e9 */ let x = nope + 1\n"
            "                 ^^^^");
  EXPECT_EQ(std::get<std::int64_t>(error.facts().at("column")), 18);
}

TEST(Excerpts, AreShortAndHoldNoControlCharacters) {
  const std::string padding(5000, ' ');
  const std::string excerpt =
      text_fact(*refusal_of("fn element(i) {" + padding + "/* \x1b[2J */ nope" + padding + "}"), "excerpt");
  EXPECT_LT(excerpt.size(), 400);
  EXPECT_THAT(excerpt, HasSubstr("/* ?[2J */ nope"));
}

}  // namespace
}  // namespace bridle::test
