#include "runtime/shortcut.hpp"

#include "base/stopwatch.hpp"
#include "runtime/crew.hpp"
#include "runtime/staged_job.hpp"
#include "runtime/verdict.hpp"

#include <algorithm>

namespace bridle::runtime {
namespace {

// Some microseconds of native code, so that no other job waits for its turn.
constexpr std::uint64_t most_ops = 1 << 17;

bool is_plain_on_host(const BoundField& field) {
  return (field.input == nullptr || (field.input->on_device == nullptr && !field.input_is_copied)) &&
         (field.output == nullptr || field.output->on_device == nullptr);
}

}  // namespace

bool Shortcut::suits(const Assignment& job) {
  const Binding& binding = job.binding;
  const plan::JobFacts& facts = job.kernel->facts;
  return !binding.survey && !binding.rows && !binding.portion && !facts.calls_host && !facts.emits &&
         *binding.worst_case <= most_ops && !job.forced.traced && job.forced.shadowed != true &&
         job.forced.tuned != true && std::ranges::all_of(binding.arrays, [](const BoundArray& array) {
           return std::ranges::all_of(array.fields, is_plain_on_host);
         });
}

std::shared_ptr<const Shortcut> Shortcut::find(Engine& engine, const Assignment& job) {
  const RunOptions& options = job.options;
  if (!suits(job) || options.cancel.stop_requested() || engine.devices.has_condemned_any()) return nullptr;
  std::shared_ptr<const Shortcut> last = engine.dossier(job)->shortcut();
  const bool is_alike =
      last && last->elements == job.binding.elements && last->worst_case == job.binding.worst_case &&
      last->bytes == job.footprint.arrays && last->options.device == options.device &&
      last->options.device_memory == options.device_memory && last->options.force == options.force;
  return is_alike ? last : nullptr;
}

std::optional<Report> Shortcut::run(const Assignment& job) const {
  if (worst_case > job.terms.work_limit.value_or(saturated)) return std::nullopt;
  const collect::Workers workers = collect::in_turn;
  StagedJob staged(job.kernel->checked, job.binding,
                   {.scratch_bytes = job.scratch_bytes(), .all_or_nothing = job.options.all_or_nothing},
                   workers);
  if (!program->takes(staged.job())) return std::nullopt;
  const Stopwatch watch;
  const std::unique_ptr<backend::Launch> launch = program->launch(staged.job());
  backend::Tally tally;
  try {
    tally = launch->run({0, elements}, {});
  } catch (const Error& error) {
    if (!is_device_failure(error)) throw;
    return std::nullopt;
  }
  if (tally.needs_pipeline) return std::nullopt;

  Report report = blank;
  report.work = *job.binding.fixed_work + tally.work;
  report.elements = elements;
  judge(report, job.terms, false, *staged.job().room, tally.fault, *job.kernel);
  launch->hand_in_tables(workers);
  launch->finish(workers);
  report.seconds = {.run = watch.elapsed(), .device = tally.seconds.compute};
  report.batches.push_back(
      {.elements = elements,
       .bytes = staged.bytes(),
       .device = report.device,
       .seconds = is_on_gpu ? tally.seconds : Batch::Phases{.compute = report.seconds.run}});
  report.results = staged.deliver(std::move(tally));
  staged.copy_out(workers);
  return report;
}

}  // namespace bridle::runtime
