// A cost that is paid once, such as compiling, is paid when this job would repay it, or when the runs so far
// would have. So a kernel that is run again and again loses at most that cost to not knowing it.
#include "plan/placement.hpp"

#include <algorithm>

namespace bridle::plan {
namespace {

// What is assumed of a device that has not been probed.
constexpr double interp_ops_per_second = 5e8;  // These three are of one thread.
constexpr double cpu_ops_per_second = 3e10;
constexpr double cpu_bytes_per_second = 1.2e10;
constexpr double most_cpu_bytes_per_second = 6e10;
const Probe usual_discrete{.read_bytes_per_second = 3e11,
                           .write_bytes_per_second = 1.5e11,
                           .upload_bytes_per_second = 1.5e10,
                           .download_bytes_per_second = 1.5e10,
                           .launch_seconds = 1e-4,
                           .ops_per_second = 1e13};
const Probe usual_integrated{.read_bytes_per_second = 3e10,
                             .write_bytes_per_second = 1.5e10,
                             .upload_bytes_per_second = 1.5e10,
                             .download_bytes_per_second = 1.5e10,
                             .launch_seconds = 2e-4,
                             .ops_per_second = 5e11};

constexpr double share_of_peak = 0.5;  // That a usual kernel reaches of a probe's arithmetic.
constexpr double gpu_element_ops_per_second = 5e8;
// One thread packs and merges a batch, and the first and last have nothing to overlap with.
constexpr double batch_bytes = 8 << 20;
constexpr double packed_bytes_per_second = 5e9;
constexpr double ops_worth_a_thread = 1 << 18;

constexpr double seconds_to_start_compiling = 0.006;
constexpr double seconds_to_compile_one = 5e-5;
constexpr double seconds_to_open_gpu = 0.4;
constexpr double seconds_to_list_gpus = 0.15;
constexpr double least_gpu_launch_seconds = 2e-5;
constexpr double needed_gain = 0.9;
// The interpreter can hand a job over only between groups of elements.
constexpr std::uint64_t heaviest_handed_over = 1 << 16;

double real(std::uint64_t count) { return static_cast<double>(count); }
double worst_of(const JobFacts& job) { return real(job.worst_case.value_or(0)); }

double threads_for(const JobFacts& job) {
  return std::clamp(std::min(worst_of(job) / real(job.launches) / ops_worth_a_thread, real(job.elements)),
                    1.0, real(job.threads));
}

double interp_run_seconds(const JobFacts& job, const Experience& experience) {
  return worst_of(job) * (experience.seconds_per_op > 0 ? experience.seconds_per_op
                                                        : 1 / interp_ops_per_second / threads_for(job));
}

const Probe& speeds_of(const Gpu& gpu) {
  return gpu.probe ? *gpu.probe : gpu.is_discrete ? usual_discrete : usual_integrated;
}

double fetch_seconds(const JobFacts& job, const Probe& gpu) {
  return job.resident_bytes == 0
             ? 0
             : gpu.launch_seconds + real(job.resident_bytes) / gpu.download_bytes_per_second;
}

Placement place_on_host(const JobFacts& job, const Machine& machine) {
  Placement placement{{Device::Kind::interp}, "there can be no native code for this kernel"};
  placement.interp_seconds = interp_run_seconds(job, machine.interp);
  if (!machine.has_cpu || !job.can_be_native) return placement;

  const double compiling = machine.cpu.has_code ? 0 : compile_seconds(job);
  placement.cpu_seconds = compiling + cpu_run_seconds(job, machine.cpu, machine.cpu_probe);
  const auto choose = [&](Device::Kind kind, const char* reason, bool compiles_meanwhile = false) {
    placement.device.kind = kind;
    placement.reason = reason;
    placement.compiles_meanwhile = compiles_meanwhile;
    return placement;
  };
  if (machine.cpu.has_code) return choose(Device::Kind::cpu, "the kernel's native code is ready");
  if (!job.worst_case)
    return choose(Device::Kind::cpu, "the job's size is not known, and only a small job is interpreted");
  if (placement.interp_seconds <= placement.cpu_seconds) {
    return machine.interp.seconds > compiling
               ? choose(Device::Kind::interp,
                        "the kernel is run often, so native code is being made for later runs", true)
               : choose(Device::Kind::interp, "the job is too small to repay compiling");
  }
  if (job.element_worst_case > heaviest_handed_over)
    return choose(Device::Kind::cpu,
                  "the job repays compiling, and its elements are too heavy to start on interp");
  return choose(Device::Kind::interp,
                "the job repays compiling, and runs on interp until its native code is ready", true);
}

double least_on_host(const Placement& placement) {
  return placement.cpu_seconds > 0 ? std::min(placement.cpu_seconds, placement.interp_seconds)
                                   : placement.interp_seconds;
}

}  // namespace

double compile_seconds(const JobFacts& job) {
  return seconds_to_start_compiling + seconds_to_compile_one * real(job.weight);
}

double cpu_run_seconds(const JobFacts& job, const Experience& experience, const std::optional<Probe>& probe) {
  if (experience.job_seconds > 0) return experience.job_seconds;
  if (experience.seconds_per_op > 0) return worst_of(job) * experience.seconds_per_op;
  const double threads = threads_for(job);
  const double ops = probe ? probe->ops_per_second * share_of_peak / job.threads : cpu_ops_per_second;
  const double bytes = std::min(
      threads * cpu_bytes_per_second,
      probe ? probe->read_bytes_per_second + probe->write_bytes_per_second : most_cpu_bytes_per_second);
  return std::max(worst_of(job) / (ops * threads), real(job.touched_bytes) / bytes);
}

double gpu_run_seconds(const JobFacts& job, const Gpu& gpu, double share_counted) {
  const Probe& speeds = speeds_of(gpu);
  const double launches = real(job.launches);
  const double arithmetic = gpu.experience.seconds_per_op > 0
                                ? worst_of(job) * gpu.experience.seconds_per_op
                                : worst_of(job) * share_counted / (speeds.ops_per_second * share_of_peak);
  const double computing = std::max(
      {arithmetic, launches * real(job.element_worst_case) * share_counted / gpu_element_ops_per_second,
       real(job.touched_bytes) / (speeds.read_bytes_per_second + speeds.write_bytes_per_second)});
  const double sent = real(job.sent_bytes) + (gpu.holds_arrays ? 0 : real(job.resident_bytes));
  const double copying =
      sent / speeds.upload_bytes_per_second + real(job.fetched_bytes) / speeds.download_bytes_per_second;
  return launches * speeds.launch_seconds + std::max(computing, copying) +
         std::min(sent + real(job.fetched_bytes), batch_bytes) / packed_bytes_per_second;
}

bool gpus_are_worth_a_look(const JobFacts& job, const Machine& machine, bool are_listed) {
  if (job.calls_host || !job.can_be_native || !job.worst_case) return false;
  if (job.resident_bytes != 0) return true;
  const double running =
      machine.has_cpu ? cpu_run_seconds(job, machine.cpu) : interp_run_seconds(job, machine.interp);
  const double least = real(job.launches) * least_gpu_launch_seconds +
                       real(job.sent_bytes + job.fetched_bytes) / most_cpu_bytes_per_second;
  return running > least &&
         (are_listed || running + machine.cpu.seconds > seconds_to_list_gpus + seconds_to_open_gpu);
}

Placement place(const JobFacts& job, const Machine& machine) {
  Placement placement = place_on_host(job, machine);
  if (machine.gpus.empty()) return placement;

  const auto holder = std::ranges::find_if(machine.gpus, &Gpu::holds_arrays);
  const double fetching =
      fetch_seconds(job, holder != machine.gpus.end() ? speeds_of(*holder) : usual_discrete);
  const double on_host = least_on_host(placement) + fetching;
  const double again_on_host =
      fetching + (placement.cpu_seconds > 0 ? cpu_run_seconds(job, machine.cpu, machine.cpu_probe)
                                            : placement.interp_seconds);
  const double spent = machine.interp.seconds + machine.cpu.seconds;
  for (const Gpu& gpu : machine.gpus) {
    const double running =
        gpu.experience.job_seconds > 0
            ? gpu.experience.job_seconds
            : gpu_run_seconds(job, gpu, std::min(machine.cpu.share_counted, gpu.experience.share_counted));
    const double starting =
        (gpu.is_open ? 0 : seconds_to_open_gpu) + (gpu.experience.has_code ? 0 : 2 * compile_seconds(job));
    if (placement.gpu_seconds > 0 && placement.gpu_seconds <= starting + running) continue;
    placement.gpu_seconds = starting + running;
    const bool is_sooner = placement.gpu_seconds < on_host;
    const bool has_earned_it = starting < spent * (1 - running / again_on_host);
    // A caller who has put arrays on a GPU means to run there again.
    if (running >= needed_gain * again_on_host || !(is_sooner || has_earned_it || gpu.holds_arrays)) continue;
    placement.device = {Device::Kind::gpu, {gpu.index}};
    placement.compiles_meanwhile = false;
    placement.reason = is_sooner ? "it should finish first, counting opening it, compiling and copies"
                       : gpu.holds_arrays
                           ? "the job's device arrays are there"
                           : "it should be the quickest once it is ready, and the kernel is run often";
  }
  return placement;
}

}  // namespace bridle::plan
