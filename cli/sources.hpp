// The text of a call's kernels and modules.
#pragma once

#include <bridle/bridle.hpp>

#include <string>
#include <vector>

#include "call.hpp"

namespace bridle::cli {

class Sources {
 public:
  /// The call must outlive it.
  explicit Sources(const Call& call);

  /// A pipeline, if the call asks for one.
  Kernel compile(const Runtime& runtime) const;

  /// The text of each line, cut short. One of `std`'s is empty.
  std::vector<std::string> texts_of(const std::vector<Estimate::LineCost>& lines) const;

 private:
  const Call& call_;
  std::vector<Binding> kernels_;  // Paths and texts.
  CompileOptions options_;
};

}  // namespace bridle::cli
