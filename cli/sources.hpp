// The text of a call's kernel and modules.
#pragma once

#include <bridle/bridle.hpp>

#include <string>
#include <vector>

#include "call.hpp"

namespace bridle::cli {

class Sources {
 public:
  explicit Sources(const Call& call);

  Kernel compile(const Runtime& runtime) const { return runtime.compile(kernel_, name_, options_); }

  /// The text of each line, short and fit for a terminal. One of `std`'s is empty.
  std::vector<std::string> texts_of(const std::vector<Estimate::LineCost>& lines) const;

 private:
  std::string name_;
  std::string kernel_;
  CompileOptions options_;
};

}  // namespace bridle::cli
