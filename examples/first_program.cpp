#include <bridle/bridle.hpp>

#include <iostream>
#include <vector>

int main() try {
  bridle::Runtime runtime;
  const bridle::Kernel kernel = runtime.compile(R"(
    let a    = input(f32)
    let gain = param(f32, 1.0)
    let o    = output(f32)
    fn element(i) { o[i] = gain * sqrt(a[i]) }
  )");
  const std::vector<float> a{1, 4, 9};
  std::vector<float> o(a.size());
  const auto arguments = bridle::Arguments().input("a", a).param("gain", 2.0).output("o", o);
  const bridle::Report report = runtime.run(kernel, arguments, {.budget = 1000});
  std::cout << o[2] << " after " << report.work << " ops\n";
} catch (const bridle::Error& error) {
  std::cerr << describe(error) << '\n';
  return 1;
}
