// What the planner is told. Plain data.
#pragma once

#include <bridle/job.hpp>

#include <cstdint>
#include <optional>

namespace bridle::plan {

/// What the caller has chosen.
struct Forced {
  std::optional<bool> fused;
  std::optional<bool> resident;
  std::optional<bool> shadowed;
  std::optional<bool> tuned;
  std::optional<bool> is_static;
  std::optional<bool> trimmed;
  std::optional<std::uint64_t> traced;  ///< The element.
  bool verifies = false;
};

/// Throws `bad_input` for a key or a choice that there is not, and for options that contradict each other.
Forced parse_forced(const RunOptions& options);

struct JobFacts {
  std::optional<std::uint64_t> worst_case;  ///< Absent if the job's size is not known.
  std::uint64_t element_worst_case = 0;
  std::uint64_t elements = 0;
  std::uint64_t launches = 1;  ///< Of a pipeline's stages, in all steps.
  unsigned threads = 1;

  std::uint64_t operations = 0;  ///< In its IR, with the library's inlined.
  std::uint64_t weight = 0;      ///< Of those, for a compiler.
  bool can_be_native = true;     ///< It is not too large for a compiler.
  bool uses_library = false;
  bool calls_host = false;
  bool is_repeatable = true;  ///< Every host function that it calls is.
  bool has_scan = false;
  bool has_arrays = false;
  bool emits = false;
  bool is_open = false;  ///< A pipeline with a size that depends on what an earlier stage gives.

  std::uint64_t touched_bytes = 0;   ///< Read or written, in all launches.
  std::uint64_t sent_bytes = 0;      ///< That a GPU would need from the host.
  std::uint64_t fetched_bytes = 0;   ///< And give back.
  std::uint64_t resident_bytes = 0;  ///< In device arrays.
  std::uint64_t table_bytes = 0;
  std::uint64_t element_bytes = 0;  ///< That one element stores.
  /// Results, but for what is emitted: those that the caller gets, and those that need never reach the host.
  std::uint64_t visible_bytes = 0;
  std::uint64_t unseen_bytes = 0;
  std::uint64_t most_emitted_bytes = 0;
};

/// What earlier runs of the kernel on one device have shown.
struct Experience {
  double seconds = 0;         ///< Of them all.
  double seconds_per_op = 0;  ///< Of the worst case, in the last that was long enough to tell; else 0.
  double job_seconds = 0;     ///< Of a whole job of this size, with its copies, if several have run; else 0.
  double share_counted = 1;   ///< Of its worst case.
  bool has_code = false;
  bool is_checked = false;  ///< Against the interpreter.
  bool is_tuned = false;
};

}  // namespace bridle::plan
