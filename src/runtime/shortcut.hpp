// Runs a small job the way that the last one like it went, with no planning, parts or other threads.
#pragma once

#include "runtime/assignment.hpp"
#include "runtime/engine.hpp"

#include <optional>

namespace bridle::runtime {

/// What a job that ran as one part, with nothing left to check or to tune, has shown.
struct Shortcut {
  /// Whether nothing about the job calls for more than one part, or changes the plan unseen.
  static bool suits(const Assignment& job);

  /// Gives null unless there is one for this very call.
  static std::shared_ptr<const Shortcut> find(Engine& engine, const Assignment& job);

  /// On the calling thread, for a job that holds its share. Throws its failure. Gives nothing, having changed
  /// nothing, if the device cannot run it after all.
  std::optional<Report> run(const Assignment& job) const;

  RunOptions options;
  std::uint64_t elements;
  std::uint64_t worst_case;
  std::uint64_t bytes;  ///< That Bridle allocates.
  const backend::Program* program;
  bool is_on_gpu;
  Report blank;  ///< With the device and the plan.
};

}  // namespace bridle::runtime
