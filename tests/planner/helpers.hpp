#pragma once

#include "pool/helpers.hpp"

#include <numeric>

namespace bridle::test {

using testing::ElementsAre;
using testing::HasSubstr;

/// With a GPU whose data is staged, so that every byte that moves is seen.
inline Runtime staged_runtime() { return runtime_on({.discrete = true}); }

inline Kernel pipeline_of(const Runtime& runtime, const std::vector<std::string>& sources,
                          const PipelineOptions& options = {}) {
  std::vector<Kernel> stages;
  stages.reserve(sources.size());
  for (const std::string& source : sources)
    stages.push_back(runtime.compile(source, "stage" + std::to_string(stages.size() + 1)));
  return Kernel::pipeline(stages, options);
}

/// `to[i]` is `value`, in which `x` is `from[i]`.
inline std::string map(const std::string& from, const std::string& to, const std::string& value,
                       const std::string& type = "i32") {
  return "let " + from + " = input(" + type + "); let " + to + " = output(" + type +
         ")\nfn element(i) { let x = " + from + "[i]; " + to + "[i] = " + value + " }";
}

inline std::vector<std::int32_t> counting(std::size_t count) {
  std::vector<std::int32_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

inline std::uint64_t figure(const Decision& decision, const std::string& name) {
  return std::get<std::uint64_t>(decision.figures.at(name));
}
inline std::int64_t fact(const Error& error, const std::string& name) {
  return std::get<std::int64_t>(error.facts().at(name));
}

/// Each device, fused and not.
inline std::vector<RunOptions> every_way() {
  std::vector<RunOptions> ways;
  for (const std::string& device : devices_under_test()) {
    for (const char* fusion : {"fused", "isolated"})
      ways.push_back({.device = device, .force = {{"fusion", fusion}, {"dispatch", "compiled_pipeline"}}});
  }
  ways.emplace_back();
  return ways;
}

inline std::string name_of(const RunOptions& way) {
  return way.device + (way.force.contains("fusion") ? " " + way.force.at("fusion") : "");
}

}  // namespace bridle::test
