// Well-typed random kernels, with data to run them on. A seed gives the same sample on every machine.
#pragma once

#include "support/job.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace bridle::test {

/// A limit in terms of what the job needs, which is known only once it has run.
enum class Limit : std::uint8_t { none, exact, one_short, half };

struct Trial {
  Job job;
  Limit budget = Limit::none;
  Limit emit_limit = Limit::none;
};

inline constexpr std::string_view stage_break = "// ---- the next stage\n";

struct Sample {
  std::string source;
  /// Of several sizes and with different params, since a run costs far less than a native compile.
  std::vector<Trial> trials;
  std::optional<PipelineOptions> pipeline;  ///< If there is one, `stage_break` parts the source.
};

/// Any `typed_forms().size()` seeds in a row use every one of those forms.
Sample generate(std::uint64_t seed);

/// Of one to four stages, with a random plan forced on each trial.
Sample generate_pipeline(std::uint64_t seed);

/// The same source, without the time that its data takes.
std::string generate_source(std::uint64_t seed);

}  // namespace bridle::test
