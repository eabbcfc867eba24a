// Catches the library's exceptions by their own type, in a program that is built against an installed copy.
#include <bridle/formula.hpp>

#include <iostream>

int main() {
  bridle::Runtime runtime;
  std::cout << bridle::evaluate(runtime, "6 * 7.0").values<double>()[0] << '\n';
  try {
    runtime.compile("\nfn element(i) { nothing }");
  } catch (const bridle::Error& error) {
    std::cout << name(error.status()) << " in line " << std::get<std::int64_t>(error.facts().at("line"))
              << '\n';
  }
  try {
    const bridle::Kernel kernel = runtime.compile("let o = output(f32)\ndomain(3)\nfn element(i) {}");
    runtime.submit(kernel, {}, {.budget = 1}).wait();
  } catch (const std::exception& error) {
    std::cout << name(dynamic_cast<const bridle::Error&>(error).status()) << '\n';
  }
}
