#include "evaluator.hpp"

#include <fmt/core.h>

namespace bridle::maths {
namespace {

constexpr std::string_view kernel_source = R"(
let first = input(f32)
let second = input(f32)
let result = output(f32)

fn element(i) {{
  let x = first[i]
  let y = second[i]
  result[i] = {}
}}
)";

}  // namespace

Evaluator::Evaluator(Runtime& runtime, const Function& function)
    : runtime_(&runtime), kernel_(runtime.compile(fmt::format(kernel_source, function.expression))) {}

std::vector<float> Evaluator::run(const Samples& samples, const RunOptions& options) const {
  std::vector<float> results(samples.x.size());
  Arguments arguments;
  arguments.input("first", samples.x).input("second", samples.y).output("result", results);
  runtime_->run(kernel_, arguments, options);
  return results;
}

}  // namespace bridle::maths
