// Compiles the bytes, takes them through the passes, and runs them on the interpreter.
#include "target.hpp"

#include <algorithm>
#include <vector>

namespace bridle::fuzz {
namespace {

constexpr std::size_t most_fields = 64;

void run_on(const Kernel& kernel, const Shape& domain) {
  using Kind = Declaration::Kind;
  Runtime& runtime = small_runtime();
  const RunOptions options{.device = "interp", .origin = Origin::ai};
  const std::vector<std::string> missing = runtime.check(kernel).missing;
  if (missing.size() > most_fields) return;
  std::vector<Array> arrays;
  Arguments arguments{.shape = domain};
  for (const Declaration& declared : kernel.declarations()) {
    for (const Field& field : declared.fields) {
      if (std::ranges::count(missing, field.name) == 0) continue;
      Shape shape = declared.kind == Kind::param ? Shape() : domain;
      shape.insert(shape.end(), field.shape.begin(), field.shape.end());
      const Array& values = arrays.emplace_back(some_values(field.type, shape));
      if (declared.kind == Kind::param) {
        arguments.param(field.name, values);
      } else {
        arguments.inputs[field.name] = values.view();
      }
    }
  }
  const Estimate estimate = runtime.check(kernel, arguments, options);
  runtime.emit(kernel, Listing::ir, arguments, options);
  require(runtime.run(kernel, arguments, options).work <= estimate.worst_case,
          "work is within the worst case");
}

}  // namespace

void take(std::string_view bytes) {
  const Kernel kernel = small_runtime().compile(bytes);
  for (const Shape& domain : {Shape{5}, {2, 3}, {2, 1, 2}}) {
    try {
      return run_on(kernel, domain);
    } catch (const Error& error) {
      if (error.status() != Status::bad_input) throw;
    }
  }
}

}  // namespace bridle::fuzz
