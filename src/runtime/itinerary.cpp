#include "runtime/itinerary.hpp"

#include "base/rounding.hpp"
#include "runtime/shadow.hpp"

#include <fmt/core.h>

namespace bridle::runtime {
namespace {

std::string name_of(backend::Form form) {
  if (form.group == 0) return fmt::format("{} vector{} side by side", form.width, form.width == 1 ? "" : "s");
  return fmt::format("workgroups of {}, with {} element{} each", form.group, form.width,
                     form.width == 1 ? "" : "s");
}

// Where the widest group of the CPU starts too.
constexpr std::uint64_t trial_granule = 64;

}  // namespace

Itinerary::Leg Itinerary::next(const Crew& crew, const backend::Job& job) {
  if (record_.accuracy.is_on && !is_checked_) {
    const bool checks_all = job_.forced.verifies || record_.dispatch.is_on;
    return {Leg::Kind::check, checks_all ? std::vector<backend::Range>() : Shadow::sample(job, elements_)};
  }
  if (!record_.autotune.is_on || is_tuned_) return {.form = winner_};

  const Crew::Member& member = crew.members().front();
  const std::uint64_t start = std::min(round_up(elements_.first, trial_granule), elements_.end());
  if (!tuner_) {
    forms_ = member.program->forms();
    const plan::Experience experience = member.docket->experience(*record_.job.worst_case);
    if (experience.is_tuned && job_.forced.tuned != true) {
      record_.form = name_of(forms_[0]);
      return {};
    }
    tuner_.emplace(forms_.size(), elements_.end() - start, trial_granule,
                   crew.is_on_gpus()
                       ? gpu_run_seconds(record_.job, {.experience = experience}, experience.share_counted)
                       : cpu_run_seconds(record_.job, experience));
  }
  if (const std::optional<plan::Tuner::Trial> trial = tuner_->next())
    return {Leg::Kind::trial,
            {{start + trial->first, trial->count}},
            trial->form == 0 ? backend::Form() : forms_[trial->form]};
  record_.autotune = {false, "the job has too few elements to time every variant"};
  return {};
}

void Itinerary::end_check(const Crew& crew, bool has_compared_values) {
  is_checked_ = true;
  for (const Crew::Member& member : crew.members()) {
    if (member.has_run && has_compared_values) member.docket->keep_checked(record_.dispatch.is_on, store_);
  }
}

void Itinerary::end_trial(const Crew& crew, const Docket::Stretch& stretch, double start_seconds) {
  tuner_->note(stretch.computing_seconds, stretch.work);
  if (tuner_->winner()) return end_tuning(crew);
  if (tuner_->trials_made() > 1 || job_.forced.tuned == true) return;
  // A worst case may be far too large, so the first trial has the last word.
  const double cost = static_cast<double>(forms_.size() - 1) * compile_seconds(record_.job) +
                      static_cast<double>(tuner_->trials_left()) * start_seconds;
  const double spent = crew.members().front().docket->experience(0).seconds;
  if (!plan::repays_tuning(tuner_->expected_seconds() + spent, cost))
    record_.autotune = {
        false, "a first slice showed the job to be too short to repay compiling and timing variants"};
}

void Itinerary::end_tuning(const Crew& crew) {
  const std::size_t best = *tuner_->winner();
  is_tuned_ = true;
  winner_ = best == 0 ? backend::Form() : forms_[best];
  record_.form = name_of(forms_[best]);
  record_.forms_timed = forms_.size();
  crew.members().front().docket->keep_winner(*winner_, store_);
}

}  // namespace bridle::runtime
