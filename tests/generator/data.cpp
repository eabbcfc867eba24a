#include "generator/data.hpp"

#include <algorithm>

namespace bridle::test {
namespace {

using enum DataType;

Bits truncated(Bits bits, DataType type) { return bits & ~Bits{0} >> (64 - 8 * size_of(type)); }

// From 1/16 to 16, with every digit in use.
Bits moderate_float(Random& random, DataType type) {
  const int width = static_cast<int>(8 * size_of(type));
  const int digits = type == f16 ? 10 : type == f32 ? 23 : 52;
  const int bias = (1 << (width - digits - 2)) - 1;
  const Bits sign = bits_of(random.percent(35));
  const Bits exponent = bits_of(bias + random.between(-4, 3));
  return sign << (width - 1) | exponent << digits | random.next() >> (64 - digits);
}

Bits moderate_value(Random& random, DataType type) {
  if (type == boolean) return bits_of(random.percent(50));
  if (is_float(type)) {
    if (type == f16 || random.percent(75)) return moderate_float(random, type);
    const double quarters = random.between(-20, 40) / 4.0;
    return type == f32 ? bits_of(static_cast<float>(quarters)) : bits_of(quarters);
  }
  const bool is_signed = name(type).starts_with('i');
  const std::int64_t small = is_signed ? random.between(-60, 100) : random.between(0, 200);
  if (size_of(type) < 8 || random.percent(60)) return truncated(static_cast<Bits>(small), type);
  return static_cast<Bits>(small * random.between(1 << 24, 1 << 30));
}

Shape random_domain(Random& random, int axes, int elements) {
  Shape domain;
  for (int axis = 1; axis < axes; ++axis) {
    const int longest = axis == 1 ? 150 : 9;
    const int wanted = axis == 1 && random.percent(30) ? random.pick({1, 8, 16, 64, 256})  //
                                                       : random.between(1, longest);
    const int length = std::clamp(elements, 1, wanted);
    domain.insert(domain.begin(), length);
    elements /= length;
  }
  domain.insert(domain.begin(), elements);
  return domain;
}

Shape random_shape(Random& random, const Signature::Input& input, const Shape& domain) {
  Shape shape(static_cast<std::size_t>(input.rank), channels);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (input.fit != Fit::table && axis >= domain.size()) break;
    switch (input.fit) {
      case Fit::exact: shape[axis] = domain[axis]; break;
      case Fit::padded: shape[axis] = domain[axis] + padding; break;
      case Fit::doubled: shape[axis] = domain[axis] * 2; break;
      case Fit::table: shape[axis] = random.between(least_table, input.rank > 2 ? 6 : 20); break;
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

void add_input(Job& job, Random& random, const std::string& name, const Type& type, const Shape& shape) {
  for (Field& field : fields_of(name, type)) {
    field.shape.insert(field.shape.begin(), shape.begin(), shape.end());
    job.inputs[field.name] = random_values(random, field.type, field.shape);
  }
}

void add_param(Job& job, Random& random, const Signature::Param& param) {
  for (const Field& field : fields_of(param.name, param.type)) {
    Values values{field.type, field.shape, std::vector<Bits>(count_of(field.shape))};
    for (Bits& bits : values.bits) bits = random_value(random, field.type, field.shape.empty() ? 25 : 8);
    job.params.insert_or_assign(field.name, param_of(values));
  }
}

Shape shape_of(const Signature::Result& result, const Shape& domain, int count) {
  const bool per_element = !result.is_collector() || result.kind == Declaration::Kind::scan;
  Shape shape = per_element ? domain : Shape{};
  for (const Signature::Size& size : result.sizes)
    shape.push_back(size.least + (size.plus_count ? count : 0));
  return shape;
}

}  // namespace

Bits random_value(Random& random, DataType type, int edge_percent) {
  if (type == boolean || !random.percent(edge_percent)) return moderate_value(random, type);
  return random.percent(75) ? random.pick(edge_values(type)) : truncated(random.next(), type);
}

std::int64_t values_per_element(const Signature& signature) {
  std::int64_t values = 1;
  for (const auto& input : signature.inputs) {
    if (input.fit == Fit::table) continue;
    const int copies = input.fit == Fit::doubled ? 1 << signature.axes() : 1;
    values += std::int64_t{input.type.values()} * copies * (input.rank > signature.axes() ? channels : 1);
  }
  for (const auto& result : signature.results) {
    const bool has_rows = !result.is_collector() && !result.sizes.empty();
    values += std::int64_t{result.type.values()} * (has_rows ? result.sizes[0].least + largest_count : 1);
  }
  return values;
}

Job random_job(Random& random, const Signature& signature, int elements) {
  Job job{.threads = random.pick({1U, 2U, 3U, 4U, 7U}),
          .guard = random.pick({Guard::after, Guard::after, Guard::before}),
          .in_place = random.percent(50)};
  const Shape domain = random_domain(random, signature.axes(), elements);
  if (!signature.has_domain) job.shape = domain;

  int count = default_count;
  if (random.percent(85)) {
    count = random.between(0, largest_count);
    job.params[count_param] = std::int64_t{count};
  }
  for (const auto& param : signature.params) {
    if (!param.has_default || random.percent(50)) add_param(job, random, param);
  }

  for (const auto& input : signature.inputs) {
    Shape shape = random_shape(random, input, domain);
    const bool sets_domain = signature.has_domain && &input == signature.inputs.data();
    const int short_percent = !input.edge.empty() ? 20 : signature.indices_may_fault ? 4 : 0;
    if (!sets_domain && random.percent(short_percent)) {
      std::int64_t& length = shape[random.next() % shape.size()];
      length = std::clamp<std::int64_t>(random.pick<std::int64_t>({0, 1, length / 2, length - 1}), 0, length);
    }
    add_input(job, random, input.name, input.type, shape);
  }

  job.result_shapes[signature.trace.name] = shape_of(signature.trace, domain, count);
  for (const auto& result : signature.results) {
    if (result.kind == Declaration::Kind::emit) continue;
    const Shape shape = shape_of(result, domain, count);
    job.result_shapes[result.name] = shape;
    if (result.kind == Declaration::Kind::inout) add_input(job, random, result.name, result.type, shape);
  }
  return job;
}

void give_random_width(Random& random, std::vector<Trial>& trials) {
  const Width width{random.pick({0U, 0U, 4U, 8U, 16U}), random.pick({0U, 0U, 1U, 1U, 2U, 4U})};
  for (Trial& trial : trials) trial.job.width = width;
}

}  // namespace bridle::test
