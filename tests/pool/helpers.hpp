// Jobs of every kind that batches must get right, and their comparison with the interpreter.
#pragma once

#include "api/helpers.hpp"
#include "pool/pretend_vulkan.hpp"
#include "support/devices.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace bridle::test {

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = kib * kib;

inline Runtime runtime_on(const pretend::Machine& machine, std::optional<std::uint64_t> device_memory = {}) {
  pretend::become(machine);
  return Runtime({.validate_vulkan = validates_vulkan(),
                  .threads = 4,
                  .device_memory = device_memory,
                  .use_cache = false});
}

/// Values whose sum depends on its order.
inline Array varied(const Shape& shape) {
  Array array(DataType::f32, shape);
  std::uint32_t state = 1;
  for (float& value : array.values<float>())
    value = static_cast<float>((state = state * 1664525 + 1013904223) >> 8) / 4096;
  return array;
}

inline std::string bits_of(const Array& array) {
  return {static_cast<const char*>(array.data()), array.size() * size_of(array.type())};
}

inline MutableView writable(const Array& array) { return {array.data(), array.type(), array.shape()}; }

/// A kernel with an input `a` and perhaps an `inout` `s`, both of the domain's shape.
struct Example {
  std::string source;
  Shape shape;
};

struct Ran {
  Report report;
  std::map<std::string, std::string> bits;
};

inline Ran run(Runtime& runtime, const Kernel& kernel, const Shape& shape, RunOptions options) {
  // So that batches are all that there is to see, unless a test asks for more.
  options.force.emplace("dispatch", "compiled_pipeline");
  if (!options.verify) options.force.emplace("accuracy", "direct");
  const Array a = varied(shape);
  const Array s = varied(shape);
  Arguments arguments{.inputs = {{"a", a.view()}}, .shape = shape};
  if (std::ranges::count(kernel.declarations(), "s", &Declaration::name) != 0)
    arguments.outputs["s"] = writable(s);
  Ran ran{runtime.run(kernel, arguments, options), {{"s", bits_of(s)}}};
  for (const auto& [name, array] : ran.report.results) ran.bits[name] = bits_of(array);
  return ran;
}

inline Ran run(Runtime& runtime, const Example& example, const RunOptions& options) {
  return run(runtime, runtime.compile(example.source), example.shape, options);
}

inline void expect_same(const Ran& actual, const Ran& expected) {
  EXPECT_EQ(actual.report.work, expected.report.work);
  for (const auto& [name, bits] : expected.bits)
    EXPECT_TRUE(actual.bits.at(name) == bits) << name << " differs";
  std::uint64_t next = 0;
  for (const Batch& batch : actual.report.batches) {
    if (!batch.error.empty()) continue;
    EXPECT_EQ(batch.first, next);
    next += batch.elements;
  }
  EXPECT_EQ(next, expected.report.elements);
}

inline Report run_as_interpreted(Runtime& runtime, const Example& example, const RunOptions& options) {
  SCOPED_TRACE(example.source);
  const Ran actual = run(runtime, example, options);
  expect_same(actual, run(runtime, example, {.device = "interp"}));
  return actual.report;
}

inline std::map<std::string, std::uint64_t> elements_by_device(const Report& report) {
  std::map<std::string, std::uint64_t> elements;
  for (const Batch& batch : report.batches) {
    if (batch.error.empty()) elements[batch.device] += batch.elements;
  }
  return elements;
}

inline std::size_t count_calls(const std::string& function) {
  return std::ranges::count(pretend::calls(), function);
}

inline Example update(std::int64_t elements) {
  return {R"(let a = input(f32, edge: wrap); let s = inout(f32); let t = reduce(f32, sum)
             fn element(i) { s[i] += a[i - 3] * a[i]; t.add(s[i]) })",
          {elements}};
}

inline Example all_collectors(std::int64_t elements) {
  return {R"(let a = input(f32); let s = inout(f32); let rows = output(i32, 2)
             let top = reduce(f32, argmax); let h = scatter(i32, sum, 64); let running = scan(f32, sum); let e = emit(f32)
             fn element(i) {
               s[i] += 1.0; rows[i, i % 2] += i
               top.add(a[i]); h[int(a[i]) % 64].add(1); running.add(a[i])
               if a[i] > 3000.0 { e.add(s[i]) }
             })",
          {elements}};
}

inline Example filter(std::int64_t elements) {
  return {R"(let a = input(f32); let s = inout(f32); let e = emit(f32)
             fn element(i) { s[i] *= 2.0; if a[i] > 1000.0 { e.add(s[i]); e.add(a[i]) } })",
          {elements}};
}

}  // namespace bridle::test
