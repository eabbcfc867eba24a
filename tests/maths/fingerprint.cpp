#include "fingerprint.hpp"

#include <fmt/core.h>

#include "samples.hpp"

namespace bridle::maths {
namespace {

// The f32 kernels hold no f64, which would change how the cpu flushes.
constexpr std::string_view source = R"(
let stride = param(u64)
let hash = reduce(u64, sum)

fn scramble(value: u64) -> u64 {{
  let v = value + 0x9E3779B97F4A7C15
  v = (v ^ (v >> 30)) * 0xBF58476D1CE4E5B9
  v = (v ^ (v >> 27)) * 0x94D049BB133111EB
  v ^ (v >> 31)
}}

// Any bits, or else a magnitude from 2^-8 to 2^8, where most functions are neither flat nor out of range.
fn sample_f32(bits: u64, any: bool) -> f32 {{
  from_bits(select(any, u32(bits), (u32(bits) & 0x87FFFFFF) + 0x3B800000))
}}
fn sample_f64(bits: u64, any: bool) -> f64 {{
  from_bits(select(any, bits, (bits & 0x80FFFFFFFFFFFFFF) + 0x3F70000000000000))
}}

fn element(i: i64) {{
  let number = u64(i) * stride
  let any = number < 0x40000000
  let x = {x}
  let y = sample_{type}(scramble(~number), any)
  hash.add(scramble(scramble(number) ^ u64(to_bits({expression}))))
}}
)";

}  // namespace

std::vector<Subject> maths_subjects() {
  std::vector<Subject> all;
  for (const DataType type : {DataType::f32, DataType::f64}) {
    for (const Function& function : functions()) {
      all.push_back({std::string(function.name), type, std::string(function.expression),
                     type == DataType::f32 && function.pairing == Pairing::unary});
    }
  }
  return all;
}

// The hash is of a float's bits, so a word is folded into the 24 that an f32 holds.
std::vector<Subject> random_subjects() {
  return {{"random_bits", DataType::f32, "float(random_bits(scramble(number), number) % 16777213)"},
          {"random", DataType::f32, "random(scramble(number), number, ~number)"},
          {"random_normal", DataType::f32, "random_normal(1, number)"}};
}

std::uint64_t fingerprint(Runtime& runtime, const Subject& subject, std::uint32_t stride,
                          const std::string& device) {
  const std::string x = subject.takes_every_f32
                            ? "from_bits(u32(number))"
                            : fmt::format("sample_{}(scramble(number), any)", name(subject.type));
  const Kernel kernel =
      runtime.compile(fmt::format(source, fmt::arg("x", x), fmt::arg("type", name(subject.type)),
                                  fmt::arg("expression", subject.expression)));
  Arguments arguments;
  arguments.param("stride", std::uint64_t{stride});
  arguments.shape = Shape{static_cast<std::int64_t>((sample_count + stride - 1) / stride)};
  return runtime.run(kernel, arguments, {.device = device})["hash"].values<std::uint64_t>()[0];
}

}  // namespace bridle::maths
