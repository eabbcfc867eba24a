// The choices that follow once a job has its device, and the record of them all. No effects.
#pragma once

#include "plan/placement.hpp"

#include <bridle/report.hpp>

#include <memory>
#include <string>

namespace bridle::plan {

/// One of two. The reason is a literal, since most runs never ask for it.
struct Choice {
  bool is_on = false;
  const char* reason = "";
};

struct DeviceFacts {
  Device::Kind kind = Device::Kind::interp;
  std::size_t devices = 1;  ///< That share the job.
  bool mends = false;       ///< One of the kernel's operations.
  bool has_worker = false;  ///< Its memory budget has room for the resident worker.
  Experience experience;
  double run_seconds = 0;  ///< Predicted.
};

Choice choose_dispatch(const JobFacts& job, const DeviceFacts& device, const Forced& forced);
Choice choose_accuracy(const JobFacts& job, const DeviceFacts& device, const Forced& forced);
Choice choose_autotune(const JobFacts& job, const DeviceFacts& device, const Forced& forced);
Choice choose_provenance(const JobFacts& job, const Forced& forced);
/// It is on if it is static.
Choice choose_layout(const JobFacts& job, const Forced& forced, bool has_temporaries);
Choice choose_readback(const JobFacts& job, const Forced& forced);

/// Whether `seconds` of running, behind and ahead, repay a tuning that takes so long.
bool repays_tuning(double seconds, double tuning_seconds);

/// What was chosen for a job, and what came of it.
struct Record {
  JobFacts job;
  Placement placement;
  std::string device;       ///< That ran it.
  std::string device_note;  ///< If it is not empty, it replaces the reason. So with the two other notes.

  Choice fusion{false, "the job is a single kernel"};
  std::string fusion_note;
  std::uint64_t stages = 1;
  std::uint64_t kernels = 1;  ///< That they became.

  Choice dispatch;
  Choice accuracy;
  std::uint64_t checked_elements = 0;
  Choice autotune;
  std::string form;  ///< That won.
  std::uint64_t forms_timed = 0;

  Choice provenance;
  std::uint64_t traced_element = 0;
  std::shared_ptr<const std::string> source_hash;

  Choice layout;
  std::optional<std::uint64_t> temporary_bytes = 0;
  Choice readback;
  std::optional<std::uint64_t> emitted_bytes;  ///< Of those that the caller gets, once they are known.
};

/// Takes in what was chosen for one of the job's kernels. A choice counts as made if it was for any.
void add_launch(const Record& launch, Record& job);

Plan describe(const Record& record);

}  // namespace bridle::plan
