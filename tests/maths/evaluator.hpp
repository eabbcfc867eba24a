// Runs one expression of `x` and `y` as a kernel.
#pragma once

#include <bridle/bridle.hpp>

#include <fmt/core.h>

#include <vector>

#include "samples.hpp"
#include "support/devices.hpp"

namespace bridle::maths {

/// May be used by several threads at once.
template <class T>
class Evaluator {
 public:
  explicit Evaluator(std::string_view expression, Runtime& runtime = test::shared_runtime())
      : runtime_(&runtime), kernel_(runtime.compile(fmt::format(source, type_name<T>, expression))) {}

  std::vector<T> run(const Samples<T>& samples, const RunOptions& options = {.device = "interp"}) const {
    std::vector<T> results(samples.x.size());
    Arguments arguments;
    arguments.input("first", samples.x).input("second", samples.y).output("result", results);
    runtime_->run(kernel_, arguments, options);
    return results;
  }

 private:
  static constexpr std::string_view source = R"(
let first = input({0})
let second = input({0})
let result = output({0})

fn element(i) {{
  let x = first[i]
  let y = second[i]
  result[i] = {1}
}}
)";

  Runtime* runtime_;
  Kernel kernel_;
};

}  // namespace bridle::maths
