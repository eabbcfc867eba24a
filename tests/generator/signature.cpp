#include "generator/signature.hpp"

namespace bridle::test {
namespace {

using Kind = Declaration::Kind;

Signature::Input random_input(Random& random, const Signature& signature, const Type& type) {
  Signature::Input input{"a" + std::to_string(signature.inputs.size()), type, signature.axes(),
                         random.pick({Fit::exact, Fit::exact, Fit::exact, Fit::padded, Fit::doubled})};
  if (!signature.inputs.empty() && random.percent(20)) {
    input.fit = Fit::table;
    input.rank = random.pick({1, 1, 1, 2, 2, 3, 4});
  } else if (random.percent(15)) {
    ++input.rank;
  }
  if (random.percent(22)) input.edge = random.pick({"clamp", "wrap", "zero"});
  return input;
}

Signature::Size small_size(Random& random) {
  return {random.pick({1, 2, 3, 4, 7, 16, 19}), random.percent(40)};
}

Signature::Result random_output(Random& random, const Signature& signature) {
  Signature::Result output{"o" + std::to_string(signature.results.size()),
                           random.percent(25) ? Kind::inout : Kind::output,
                           signature.palette.declared(random)};
  if (random.percent(22)) output.sizes = {small_size(random)};
  return output;
}

// A GPU keeps a table of up to 2,048 words in a workgroup's own memory.
std::vector<Signature::Size> table_sizes(Random& random, const Type& type) {
  const bool large = type.values() <= 4 && random.percent(30);
  if (random.percent(70)) {
    if (!large) return {small_size(random)};
    return {{random.pick({512, 1022, 1024, 2046, 2049, 3000}), random.percent(40)}};
  }
  if (!large) return {small_size(random), small_size(random)};
  return {{random.between(40, 60), random.percent(40)}, {random.between(52, 64), false}};
}

Signature::Result random_collector(Random& random, const Signature& signature) {
  Signature::Result collector{
      "c" + std::to_string(signature.results.size()),
      random.pick({Kind::reduce, Kind::reduce, Kind::reduce, Kind::scatter, Kind::scatter, Kind::scatter,
                   Kind::scan, Kind::scan, Kind::emit, Kind::emit})};
  if (collector.kind == Kind::emit) {
    collector.type = signature.palette.declared(random);
    return collector;
  }
  collector.type = signature.palette.collected(random);
  collector.operation = collector.kind == Kind::reduce
                            ? random.pick({"sum", "sum", "prod", "prod", "min", "max", "argmin", "argmax"})
                            : random.pick({"sum", "sum", "min", "max"});
  collector.tamed = random.percent(70);
  if (collector.kind == Kind::scatter) collector.sizes = table_sizes(random, collector.type);
  return collector;
}

// A kernel with no output at all takes other paths.
Signature::Result random_trace(Random& random) {
  if (random.percent(85)) return {"trace", Kind::output, DataType::u32};
  return {"trace", Kind::reduce, DataType::u32, {}, "sum"};
}

void declare(Random& random, const Type& first, Signature& signature) {
  signature.inputs.push_back(random_input(random, signature, first));
  for (int left = random.between(1, 3); left > 0; --left) {
    const Type type = signature.palette.declared(random);
    signature.inputs.push_back(random_input(random, signature, type));
  }
  for (int k = 0, count = random.between(1, 3); k < count; ++k) {
    signature.params.push_back(
        {"p" + std::to_string(k), signature.palette.declared(random), random.percent(30)});
  }
  const int collectors = random.pick({0, 0, 0, 1, 1, 1, 1, 2, 2, 3});
  const bool outputs = collectors == 0 || !signature.trace.is_collector();
  for (int left = outputs ? random.between(collectors == 0 ? 1 : 0, 2) : 0; left > 0; --left) {
    signature.results.push_back(random_output(random, signature));
  }
  for (int left = collectors; left > 0; --left)
    signature.results.push_back(random_collector(random, signature));
}

}  // namespace

Signature random_signature(Random& random, const std::vector<TypedForm>& featured) {
  const bool wide = random.percent(15);
  std::string needed = wide ? "l" : "";
  for (const TypedForm& typed : featured) needed += typed.form->needs() + letter_of(typed.result);

  Signature signature{.featured = featured,
                      .palette = Palette(random, needed),
                      .indices = {"i"},
                      .index_type = wide ? DataType::i64 : DataType::i32,
                      .has_domain = random.percent(15),
                      .trace = random_trace(random)};
  signature.indices_may_fault = !signature.palette.stretches() && random.percent(22);
  signature.loops_may_fault = random.percent(20);
  if (random.percent(35)) signature.indices = {"y", "x"};
  if (signature.axes() == 2 && random.percent(35)) signature.indices = {"z", "y", "x"};

  // So that a featured form meets its type's edge values.
  const Type first = type_of_letter(needed[wide ? 1 : 0]);
  declare(random, first, signature);
  return signature;
}

Signature sibling_of(Random& random, const Signature& signature) {
  Signature sibling{.palette = signature.palette,
                    .indices = signature.indices,
                    .index_type = signature.index_type,
                    .trace = random_trace(random)};
  sibling.indices_may_fault = !signature.palette.stretches() && random.percent(10);
  sibling.loops_may_fault = random.percent(10);
  const Type first = signature.palette.scalar(random);
  declare(random, first, sibling);
  return sibling;
}

}  // namespace bridle::test
