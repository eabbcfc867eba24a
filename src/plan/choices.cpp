#include "plan/choices.hpp"

namespace bridle::plan {
namespace {

constexpr const char* by_caller = "the caller chose it";

// The resident worker is one workgroup that interprets, so past these a shader of the job's own is quicker.
constexpr std::uint64_t most_resident_operations = 64;
constexpr std::uint64_t most_resident_elements = 2048;
constexpr std::uint64_t most_resident_element_ops = 512;
constexpr std::uint64_t most_resident_ops = 1 << 16;
constexpr std::uint64_t most_resident_bytes = 24 << 10;

// The interpreter takes some tens of milliseconds for an element of so many ops.
constexpr std::uint64_t heaviest_sampled = 1 << 21;
constexpr std::uint64_t most_shadowed_table_bytes = 16 << 20;
constexpr std::uint64_t most_shadowed_element_bytes = 4 << 10;

constexpr double times_repaid = 20;
constexpr double least_tuned_seconds = 0.005;
constexpr std::uint64_t least_tuned_elements = 1 << 14;
constexpr double usual_rivals = 3;

}  // namespace

Choice choose_dispatch(const JobFacts& job, const DeviceFacts& device, const Forced& forced) {
  if (device.kind != Device::Kind::gpu) return {false, "only a GPU has a resident worker"};
  if (forced.resident == false) return {false, by_caller};
  if (device.devices > 1) return {false, "several GPUs share the job"};
  if (!device.has_worker) return {false, "the memory budget has no room for the resident worker"};
  if (forced.resident) return {true, by_caller};
  if (forced.tuned == true) return {false, "the resident worker has no variants to measure"};
  if (job.operations > most_resident_operations)
    return {false, "the kernel has too many operations to interpret"};
  if (!job.worst_case || job.elements > most_resident_elements || *job.worst_case > most_resident_ops ||
      job.element_worst_case > most_resident_element_ops ||
      job.sent_bytes + job.fetched_bytes > most_resident_bytes)
    return {false, "the job is large enough for a pipeline of its own to be quicker"};
  return {true, "the kernel and its domain are small, so the resident worker interprets it"};
}

Choice choose_accuracy(const JobFacts& job, const DeviceFacts& device, const Forced& forced) {
  if (device.kind == Device::Kind::interp) return {false, "the interpreter is the reference"};
  if (!job.is_repeatable) return {false, "the kernel calls a host function that is not repeatable"};
  if (forced.verifies) return {true, "the caller asked for every element to be verified"};
  if (forced.shadowed) return {*forced.shadowed, by_caller};
  if (!job.uses_library && !device.mends)
    return {false, "the kernel uses no maths function and no mended operation"};
  if (device.experience.is_checked) return {false, "the kernel has been checked on this device and driver"};
  if (job.element_worst_case > heaviest_sampled)
    return {false, "an element could take the interpreter too long"};
  if (job.table_bytes > most_shadowed_table_bytes || job.element_bytes > most_shadowed_element_bytes)
    return {false, "a copy of the job's tables or rows would be too large"};
  return {
      true,
      "it is the first run on this device and driver of a kernel with maths functions or mended operations"};
}

bool repays_tuning(double seconds, double tuning_seconds) { return seconds >= times_repaid * tuning_seconds; }

Choice choose_autotune(const JobFacts& job, const DeviceFacts& device, const Forced& forced) {
  if (device.kind == Device::Kind::interp) return {false, "the interpreter has no variants"};
  if (forced.tuned == false) return {false, by_caller};
  if (device.devices > 1) return {false, "several GPUs share the job"};
  if (forced.verifies) return {false, "a run that is verified cannot be timed"};
  if (forced.tuned) return {true, by_caller};
  if (device.experience.is_tuned)
    return {true, "the variants were timed in an earlier run, and the winner is used"};
  if (job.has_scan && device.kind == Device::Kind::gpu)
    return {false, "timing slices would move the scan to the host"};
  if (job.elements < least_tuned_elements || device.run_seconds < least_tuned_seconds ||
      !repays_tuning(device.run_seconds + device.experience.seconds, usual_rivals * compile_seconds(job)))
    return {false, "the job is too short to repay compiling and timing variants"};
  return {true, "the job is long enough to repay compiling and timing variants"};
}

Choice choose_provenance(const JobFacts& job, const Forced& forced) {
  if (!forced.traced) return {false, "no trace was asked for"};
  if (job.calls_host)
    return {false, "a trace runs its element twice, which a kernel that calls the host may not"};
  if (job.worst_case && *forced.traced >= job.elements) return {false, "the job has no such element"};
  return {true, "the caller asked for a trace"};
}

Choice choose_layout(const JobFacts& job, const Forced& forced, bool has_temporaries) {
  if (!job.has_arrays) return {true, "the job has no arrays"};
  if (job.is_open) return {false, "a stage's sizes depend on what an earlier one gives"};
  if (job.emits) return {false, "what is emitted has a size that depends on the data"};
  if (!has_temporaries) return {true, "every size is known before the run, and there are no temporaries"};
  if (forced.is_static) return {*forced.is_static, by_caller};
  return {true, "every size is known before the run, so temporaries share their memory"};
}

Choice choose_readback(const JobFacts& job, const Forced& forced) {
  if (job.unseen_bytes == 0) {
    return job.emits ? Choice{true, "only the values that were emitted come back"}
                     : Choice{false, "the caller sees all that the job writes"};
  }
  if (forced.trimmed) return {*forced.trimmed, by_caller};
  return {true, "only what the caller will see comes back"};
}

void add_launch(const Record& launch, Record& job) {
  for (const auto choice : {&Record::dispatch, &Record::accuracy, &Record::autotune, &Record::provenance}) {
    if (!(job.*choice).is_on) job.*choice = launch.*choice;
  }
  job.device = launch.device;
  if (!launch.device_note.empty()) job.device_note = launch.device_note;
  if (!launch.form.empty()) job.form = launch.form;
  job.checked_elements += launch.checked_elements;
  job.forms_timed += launch.forms_timed;
}

}  // namespace bridle::plan
