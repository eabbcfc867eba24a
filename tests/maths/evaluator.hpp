// Runs one maths function as a kernel.
#pragma once

#include <bridle/bridle.hpp>

#include <vector>

#include "functions.hpp"
#include "samples.hpp"

namespace bridle::maths {

/// May be used by several threads at once. The runtime must outlive it.
class Evaluator {
 public:
  Evaluator(Runtime& runtime, const Function& function);

  std::vector<float> run(const Samples& samples, const RunOptions& options = {.device = "interp"}) const;

 private:
  Runtime* runtime_;
  Kernel kernel_;
};

}  // namespace bridle::maths
