// A kernel for each way that the cpu backend has of reaching memory or a collector, on each kind of
// processor.
#include "native/harness.hpp"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <random>

namespace bridle::test {
namespace {

struct Case {
  const char* name;
  const char* source;
};

const Case cases[] = {
    {"own_cells", R"(
      let rgb = input([u8; 3]); let pair = input([i16; 2]); let v = input(vec4); let m = input(mat3)
      let wide = input([f64; 2]); let state = inout(vec3)
      let o = output([u8; 3]); let p = output([u16; 7]); let q = output(mat3); let r = output([i64; 3])
      fn element(i) {
        o[i] = [rgb[i][2], rgb[i][0] + pair[i][1], rgb[i][1]]
        p[i] = [i, pair[i][0], 2, rgb[i][0], 4, 5 * i, 6]
        q[i] = transpose(m[i])
        r[i] = [i64(wide[i][1] * 1e12), i64(i), i64(wide[i][0] * 1e3)]
        state[i] += v[i].wzy
      })"},
    {"clamped_stencil", R"(
      let a = input(f32, edge: clamp); let rgb = input([u8; 3], edge: clamp); let o = output(f32)
      fn element(y, x) {
        for dy in -1..2 { for dx in -1..2 { o[y, x] += a[y + dy, x + dx] } }
        o[y, x] += float(rgb[y - 1, x + 2][1]) + a[y, 0] + a[y / 2, 2 * x + 1]
      })"},
    {"wrapped_and_zero_edges", R"(
      let a = input(u8, edge: wrap); let b = input(i64, edge: zero); let r = param(i32, 2); let o = output(i64)
      fn element(y, x) {
        for k in x - r..x + r + 1 { o[y, x] = 3 * o[y, x] + a[y - 1, k] + b[y + 1, k] }
        if x > 3 { o[y, x] += a[y, x + 1000] + b[y, x & 127] + b[y, abs(x - 40)] }
      })"},
    {"guarded_reads", R"(
      let a = input(u16); let v = input(vec2); let o = output(f32)
      fn element(i) {
        if i + 1 < len(a) { o[i] = float(a[i + 1]) + v[i + 1].y }
        if 3 * i < len(a) { o[i] += float(a[3 * i]) }
        o[i] += v[a[i] % len(v)][i & 1] + float(a[i / 100]) + v[0][a[i] & 1]
      })"},
    {"stencil_that_faults", R"(
      let a = input(i32); let o = output(i32)
      fn element(y, x) { o[y, x] = a[y, x] + (if y > 0 { a[y - 1, x + 1] } else { 0 }) })"},
    {"wide_indices", R"(
      let a = input(f64, edge: clamp); let b = input(u64); let o = output(u64)
      fn element(y: i64, x: i64) {
        o[y, x] = to_bits(a[y + 1, x - 1]) + b[y, x] + (if y == 2 { b[y, x + 0x100000000] } else { 0 })
      })"},
    {"wide_arithmetic", R"(
      let a = input(u64); let b = input(i64); let x = input(f64); let d = param(u64, 1000003); let o = output([u64; 4])
      fn element(i) {
        let n = a[i]; let s = b[i]; let f = x[i] * 1e19
        o[i] = [mul_hi(n, u64(s)) ^ u64(mul_hi(s, i64(n))) ^ n / d,
                n / (u64(s) >> (i & 63)) + u64(s % (s >> 40)) + u64(popcount(n)) + u64(leading_zeros(n >> i)),
                u64(f) ^ u64(i64(f)) ^ u64(f32(f)) ^ to_bits(f64(n) + f64(s)) ^ u64(to_bits(f32(n))),
                to_bits(fma(floor(f * 1e-17), x[i] * 1e-310, round(f * 1e-18) * 1e-312))]
      })"},
    {"rows", R"(
      let a = input(i32); let n = param(i32, 5); let o = output(u8, n); let p = output(vec2, 3); let q = output(f64, 2)
      fn element(i) {
        for c in 0..n { if (a[i] >> c & 1) == 1 { o[i, c] = o[i, (c + 4) % 5] + c + 1 } }
        p[i, a[i] & 1] = vec2(float(i), 2.0)
        p[i, 2] = p[i, 1] * 2.0
        q[i, i & 1] = f64(a[i])
      })"},
    {"locals", R"(
      let a = input(u32); let o = output(u32)
      fn element(i) {
        let t = [u32(1); 40]
        for k in 0..40 { t[k] = a[i] >> k }
        if (a[i] & 1) == 0 { t[7] = 0 }
        for k in 0..int(a[i] & 7) limit 8 { t[t[k] % 40] += t[k + 1] }
        for k in 0..40 { o[i] = o[i] * 31 + t[k] }
        if i == 70 { t[i] = t[41] }
      })"},
    {"reductions", R"(
      let a = input(f32); let v = input(vec3); let n = input(i32)
      let total = reduce(f32, sum); let totals = reduce(vec3, sum); let wide = reduce(f64, sum)
      let product = reduce(f32, prod); let count = reduce(i32, sum); let least = reduce(f32, min)
      let place = reduce(i32, argmax); let running = scan(f32, sum)
      fn element(i) {
        total.add(a[i]); totals.add(v[i]); wide.add(f64(a[i]) * f64(v[i].x)); product.add(1.0 + a[i] * 0.01)
        if a[i] > 0.0 { count.add(n[i]); least.add(a[i]); place.add(n[i] & 7) }
        running.add(a[i])
      })"},
    {"reductions_without_the_flush", R"(
      let a = input(f32); let x = input(f64); let tiny = reduce(f32, sum); let wide = reduce(f64, sum)
      fn element(i) { tiny.add(fma(a[i], 3e-38, 1e-39)); wide.add(x[i] * 1e-310) })"},
    {"tables", R"(
      let key = input(u16); let a = input(f32); let n = input(i64)
      let repeated = scatter(i32, sum, 256); let small = scatter(f32, max, 2000); let own = scatter(i64, sum, 3000)
      let shared = scatter(i32, sum, 300000); let least = scatter(i64, min, 300000); let exact = scatter(vec2, sum, 3, 2)
      fn element(i) {
        let k = key[i]
        repeated[k & 255].add(1); small[k % 2000].add(a[i]); exact[k % 3, i & 1].add(vec2(a[i], 1e30))
        if a[i] > 0.0 { own[k % 3000].add(n[i]); shared[(k & 15) * 9000].add(k); least[k & 63].add(n[i]) }
      })"},
    // Such a value stands at the top of a digit, which overflows after a few hundred.
    {"sums_that_carry", R"(
      let a = input(f32); let own = scatter(f32, sum, 2); let shared = scatter(f32, sum, 100000)
      fn element(i) {
        let v = (3.0 + a[i]) * float(1 - 2 * (i & 1))
        own[i & 1].add(v); shared[i & 1].add(v)
      })"},
    {"filters", R"(
      struct Row { id: i64, at: vec3, tag: u8, half: f16, more: [i16; 5] }
      let a = input(f32); let v = input(vec3); let kept = emit(f32); let rows = emit(Row); let all = emit(i32)
      fn element(i) {
        if a[i] > 0.0 { kept.add(a[i]) }
        if a[i] < -0.5 { rows.add(Row { id: i64(i) << 33, at: v[i], tag: 7, half: a[i], more: [i, 1, -i, 3, 4] }) }
        all.add(i)
      })"},
    {"emits_out_of_order", R"(
      let n = input(u8); let twice = emit(u16); let many = emit([f64; 2])
      fn element(i) {
        if n[i] > 100 { twice.add(i) }
        for k in 0..(if i == 33 { 3000 } else { n[i] & 7 }) limit 3000 { many.add([f64(i), f64(k)]) }
        if n[i] < 200 { twice.add(n[i]) }
      })"},
};

Values random_values(const Field& field, Shape shape, std::mt19937_64& engine) {
  shape.insert(shape.end(), field.shape.begin(), field.shape.end());
  Values values{field.type, shape, std::vector<Bits>(count_of(shape))};
  for (Bits& bits : values.bits) {
    const double real = std::uniform_real_distribution(-1.0, 1.0)(engine);
    bits = field.type == DataType::f64   ? ir::pack(real)
           : field.type == DataType::f32 ? ir::pack(static_cast<float>(real))
                                         : engine() >> (64 - 8 * size_of(field.type));
  }
  return values;
}

Job job_for(const ir::Kernel& kernel, const Shape& plane) {
  const Shape shape = kernel.axes == 2 ? plane : Shape{plane[0] * plane[1]};
  Job job{.shape = shape, .threads = 3, .guard = plane[0] % 2 == 0 ? Guard::before : Guard::after};
  std::mt19937_64 engine(plane[1]);
  for (const ir::Declared& declared : kernel.declared) {
    if (declared.kind != Declaration::Kind::input && declared.kind != Declaration::Kind::inout) continue;
    for (const Field& field : declared.fields) job.inputs[field.name] = random_values(field, shape, engine);
  }
  return job;
}

class Paths : public testing::TestWithParam<Case> {};

TEST_P(Paths, AgreeWithTheInterpreter) {
  const Subject subject(GetParam().source);
  std::vector<cpu::Tuning> tunings{{.vectors = 1}, {.vectors = 4}, {.vectors = 4, .wide = true}};
#if defined(__x86_64__)
  tunings.push_back({.processor = "x86-64", .vectors = 2});
  // AVX2 has ways of its own, which the other tunings do not take on such a machine.
  if (__builtin_cpu_supports("avx512f")) tunings.push_back({.processor = "haswell", .vectors = 2});
#endif
  std::vector<MakeProgram> devices;
  std::ranges::transform(tunings, std::back_inserter(devices), on_cpu);

  for (const Shape& plane :
       {Shape{1, 1}, Shape{7, 5}, Shape{4, 64}, Shape{3, 64}, Shape{35, 301}, Shape{2, 5003}}) {
    const Job job = job_for(subject.kernel(), plane);
    const Outcome expected = subject.run(job, on_interpreter);
    for (std::size_t k = 0; k < devices.size(); ++k) {
      EXPECT_EQ(difference(expected, subject.run(job, devices[k], expected)), std::nullopt)
          << fmt::format("tuning {}, shape {}", k, plane);
    }
  }
}

#if defined(__x86_64__)
// Code that called a runtime library would not link.
TEST_P(Paths, LinkForProcessorsThatThisOneMayNotBe) {
  const Subject subject(GetParam().source);
  const ir::Kernel& kernel = subject.kernel();
  const backend::Variant variant{std::vector(kernel.inputs.size(), true),
                                 std::vector(kernel.tables.size(), false)};
  for (const char* processor : {"haswell", "skylake-avx512"})
    EXPECT_NO_THROW(cpu::Cpu({.processor = processor, .vectors = 1}).compile(kernel, variant)) << processor;
}
#endif

INSTANTIATE_TEST_SUITE_P(Cpu, Paths, testing::ValuesIn(cases),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace bridle::test
