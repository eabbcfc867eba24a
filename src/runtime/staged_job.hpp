// A job's arrays as backends need them. The caller's memory is used as it is wherever it can be.
#pragma once

#include "backend/backend.hpp"
#include "runtime/binding.hpp"

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace bridle::runtime {

class StagedJob {
 public:
  /// For a complete binding, whose Arguments must outlive this. Throws `bad_input` and `over_memory`.
  StagedJob(const ir::Kernel& kernel, const Binding& binding, std::uint64_t budget);

  const backend::Job& job() const { return job_; }
  std::uint64_t bytes() const;

  /// Fills the caller's outputs, and gives the others.
  std::map<std::string, Array, std::less<>> deliver();

 private:
  backend::Job job_;
  std::vector<Array> copies_;
  std::vector<std::pair<Array, const MutableView*>> detours_;
  std::map<std::string, Array, std::less<>> results_;
};

}  // namespace bridle::runtime
