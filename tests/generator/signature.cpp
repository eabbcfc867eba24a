#include "generator/signature.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bridle::test {
namespace {

using enum DataType;

Bits moderate_value(Random& random, DataType type) {
  if (type == boolean) return bits_of(random.percent(50));
  if (type == u32) return bits_of(random.between(0, 200));
  if (type == i32) return bits_of(random.between(-60, 100));
  if (random.percent(25)) return bits_of(static_cast<float>(random.between(-20, 40)) / 4);
  const Bits sign = bits_of(random.percent(35));
  const Bits exponent = bits_of(random.between(123, 130));
  return sign << 31 | exponent << 23 | random.next() >> 41;
}

Signature::Input random_input(Random& random, int number, int axes) {
  Signature::Input input{fmt::format("a{}", number), random_type(random), axes, Fit::exact};
  if (number > 0) input.fit = random.pick({Fit::exact, Fit::padded, Fit::padded, Fit::doubled, Fit::table});
  if (input.fit == Fit::table) {
    input.rank = random.pick({1, 1, 2, 3});
  } else if (axes == 2 && random.percent(20)) {
    input.rank = 3;
  }
  return input;
}

Shape random_domain(Random& random, int axes, int elements) {
  if (axes == 1) return {elements};
  const int columns = std::min(elements, random.percent(30) ? random.pick({1, 8, 16, 64, 256})  //
                                                            : random.between(1, 150));
  return {elements / columns, columns};
}

Shape random_shape(Random& random, const Signature::Input& input, const Shape& domain) {
  Shape shape(static_cast<std::size_t>(input.rank), channels);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (input.fit != Fit::table && axis >= domain.size()) break;
    switch (input.fit) {
      case Fit::exact: shape[axis] = domain[axis]; break;
      case Fit::padded: shape[axis] = domain[axis] + padding + random.between(0, 1); break;
      case Fit::doubled: shape[axis] = domain[axis] * 2; break;
      case Fit::table: shape[axis] = random.between(least_table, 20); break;
    }
  }
  return shape;
}

Values random_values(Random& random, DataType type, const Shape& shape) {
  const int edge_percent = random.pick({0, 3, 10, 10, 50});
  // Runs of one value make whole vectors take the same branch, which native code treats apart.
  const int repeat_percent = random.pick({0, 0, 0, 95});
  Values values{type, shape, std::vector<Bits>(count_of(shape))};
  for (std::size_t k = 0; k < values.bits.size(); ++k) {
    const bool repeats = k > 0 && random.percent(repeat_percent);
    values.bits[k] = repeats ? values.bits[k - 1] : random_value(random, type, edge_percent);
    if (type == boolean && values.bits[k] != 0) values.bits[k] = random.pick<Bits>({1, 1, 2, 0x80, 0xFF});
  }
  return values;
}

Bits random_param(Random& random, const Signature::Param& param) {
  return param.is_count ? bits_of(random.between(0, largest_count)) : random_value(random, param.type, 25);
}

}  // namespace

DataType random_type(Random& random) {
  return random.pick({f32, f32, f32, f32, i32, i32, i32, u32, u32, boolean});
}

Bits random_value(Random& random, DataType type, int edge_percent) {
  if (type == boolean || !random.percent(edge_percent)) return moderate_value(random, type);
  return random.percent(75) ? random.pick(edge_values(type)) : random.next() >> (64 - 8 * size_of(type));
}

Signature random_signature(Random& random) {
  Signature signature{.indices = {"i"},
                      .outputs = {{"trace", u32}},
                      .reads_may_fault = random.percent(22),
                      .loops_may_fault = random.percent(20)};
  if (random.percent(30)) signature.indices = {"y", "x"};
  for (int k = 0, count = random.between(2, 5); k < count; ++k) {
    signature.inputs.push_back(random_input(random, k, signature.axes()));
  }
  for (int k = 0, count = random.between(2, 5); k < count; ++k) {
    Signature::Param param{fmt::format("p{}", k), k == 0 ? i32 : random_type(random), k == 0};
    if (random.percent(30)) param.default_value = random_param(random, param);
    signature.params.push_back(param);
  }
  for (int k = 0, count = random.between(1, 3); k < count; ++k) {
    signature.outputs.push_back({fmt::format("o{}", k), random_type(random)});
  }
  return signature;
}

std::string declarations_of(const Signature& signature) {
  std::string text;
  for (const auto& input : signature.inputs) {
    text += fmt::format("let {} = input({})\n", input.name, name(input.type));
  }
  for (const auto& param : signature.params) {
    const std::string rest = param.default_value ? ", " + literal(param.type, *param.default_value) : "";
    text += fmt::format("let {} = param({}{})\n", param.name, name(param.type), rest);
  }
  for (const auto& output : signature.outputs) {
    text += fmt::format("let {} = output({})\n", output.name, name(output.type));
  }
  return text;
}

Job random_job(Random& random, const Signature& signature, int elements) {
  Job job{.shape = random_domain(random, signature.axes(), elements),
          .threads = random.pick({1U, 2U, 3U, 4U, 7U}),
          .guard = random.pick({Guard::after, Guard::after, Guard::before})};
  for (const auto& input : signature.inputs) {
    Shape shape = random_shape(random, input, *job.shape);
    if (signature.reads_may_fault && random.percent(4))
      shape[0] = random.pick<std::int64_t>({0, shape[0] - 1});
    job.inputs[input.name] = random_values(random, input.type, shape);
  }
  for (const auto& param : signature.params) {
    if (param.default_value && random.percent(50)) continue;
    job.params[param.name] = scalar_of(param.type, random_param(random, param));
  }
  return job;
}

}  // namespace bridle::test
