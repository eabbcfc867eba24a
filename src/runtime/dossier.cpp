#include "runtime/dossier.hpp"

#include "backend/cache_key.hpp"
#include "base/deep_stack.hpp"

namespace bridle::runtime {
namespace {

// A shorter stretch is mostly overhead.
constexpr double least_measured_seconds = 5e-5;
// A job of a very different size has other threads, caches and overheads.
constexpr std::uint64_t most_size_ratio = 8;

// The first jobs on a device pay for its memory.
constexpr unsigned least_usual_jobs = 3;

bool are_about_equal(std::uint64_t a, std::uint64_t b) { return std::max(a, b) - std::min(a, b) <= a / 4; }

}  // namespace

const backend::Program& Docket::program(backend::Backend& device, backend::Form form, bool is_resident) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[{form, is_resident}];
  lock.unlock();
  const std::scoped_lock making(entry.making);
  if (entry.decline) throw Error(*entry.decline);
  if (!entry.program) {
    backend::Variant wanted = variant_;
    wanted.form = form;
    wanted.is_resident = is_resident;
    try {
      entry.program = DeepStack().run([&] { return device.compile(kernel_, wanted); });
    } catch (const Error& error) {
      if (error.status() == Status::unsupported) entry.decline = error;
      throw;
    }
    if (!is_resident) has_code_ = true;
  }
  return *entry.program;
}

void Docket::meet(const backend::Backend& device, const cache::Store& store) {
  std::call_once(met_, [&] {
    mends_ = device.mends(kernel_);
    if (kernel_.fingerprint.empty() || !store.is_on()) return;
    key_ = backend::cache_key("findings", device, kernel_, variant_);
    const Findings kept = store.load_as<Findings>(*key_).value_or(Findings());
    const std::scoped_lock lock(mutex_);
    findings_ = kept;
  });
}

Docket::Findings Docket::findings() const {
  const std::scoped_lock lock(mutex_);
  return findings_;
}

void Docket::save(const cache::Store& store) const {
  if (key_) store.save_as(*key_, findings());
}

void Docket::keep_checked(bool is_resident, const cache::Store& store) {
  std::unique_lock lock(mutex_);
  if (std::exchange(findings_.is_checked[is_resident ? 1 : 0], true)) return;
  lock.unlock();
  save(store);
}

void Docket::keep_winner(backend::Form winner, const cache::Store& store) {
  std::unique_lock lock(mutex_);
  findings_.is_tuned = true;
  findings_.winner = winner;
  lock.unlock();
  save(store);
}

void Docket::note(const Stretch& stretch) {
  const std::scoped_lock lock(mutex_);
  seconds_ += stretch.seconds;
  if (stretch.computing_seconds >= least_measured_seconds && stretch.worst_case > 0) measured_ = stretch;
}

// A job that is slow for some other reason moves the figure only a little.
void Docket::note_job(std::uint64_t worst_case, double seconds) {
  const double latest = seconds / static_cast<double>(worst_case);
  const std::scoped_lock lock(mutex_);
  if (!are_about_equal(worst_case, std::exchange(usual_worst_case_, worst_case))) usual_jobs_ = 0;
  double& usual = usual_seconds_per_op_;
  if (usual_jobs_ < least_usual_jobs) {
    usual = usual_jobs_++ == 0 ? latest : std::min(usual, latest);
  } else {
    usual += (std::min(latest, 2 * usual) - usual) / 8;
  }
}

plan::Experience Docket::experience(std::uint64_t worst_case) const {
  const std::scoped_lock lock(mutex_);
  plan::Experience known{.seconds = seconds_, .has_code = has_code_, .is_tuned = findings_.is_tuned};
  if (usual_jobs_ >= least_usual_jobs && are_about_equal(worst_case, usual_worst_case_))
    known.job_seconds = usual_seconds_per_op_ * static_cast<double>(worst_case);
  if (measured_.worst_case == 0) return known;
  const auto measured_ops = static_cast<double>(measured_.worst_case);
  known.share_counted = static_cast<double>(measured_.work) / measured_ops;
  if (worst_case / most_size_ratio <= measured_.worst_case &&
      measured_.worst_case / most_size_ratio <= worst_case)
    known.seconds_per_op = measured_.computing_seconds / measured_ops;
  return known;
}

Docket& Dossier::on_gpu(const backend::Backend& gpu) {
  const std::scoped_lock lock(mutex_);
  return gpus_.try_emplace(&gpu, kernel, variant).first->second;
}

std::shared_ptr<const Shortcut> Dossier::shortcut() {
  const std::scoped_lock lock(mutex_);
  return shortcut_;
}

void Dossier::keep(std::shared_ptr<const Shortcut> shortcut) {
  const std::scoped_lock lock(mutex_);
  shortcut_ = std::move(shortcut);
}

std::shared_ptr<Dossier> Dossiers::find(const std::shared_ptr<const void>& runtime, const ir::Kernel& kernel,
                                        const backend::Variant& variant) {
  const std::scoped_lock lock(mutex_);
  kept_.remove_if([](const Kept& each) { return each.runtime.expired(); });
  for (const Kept& each : kept_) {
    if (!each.runtime.owner_before(runtime) && !runtime.owner_before(each.runtime) &&
        each.dossier->variant == variant)
      return each.dossier;
  }
  return kept_.emplace_back(Kept{runtime, std::make_shared<Dossier>(kernel, variant)}).dossier;
}

}  // namespace bridle::runtime
