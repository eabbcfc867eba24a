// The *legs* of a job on one crew: a sample that is checked, slices that are timed, and the rest.
#pragma once

#include "plan/tuner.hpp"
#include "runtime/crew.hpp"

#include <optional>
#include <vector>

namespace bridle::runtime {

/// It notes in the record what comes of them. What it is given must outlive it.
class Itinerary {
 public:
  struct Leg {
    enum class Kind : std::uint8_t { check, trial, rest };
    Kind kind = Kind::rest;
    std::vector<backend::Range> ranges;  ///< Empty for all that is left.
    std::optional<backend::Form> form;
  };

  Itinerary(const Assignment& job, backend::Range elements, const cache::Store& store, plan::Record& record)
      : job_(job), elements_(elements), store_(store), record_(record) {}

  /// Whether the crew should now compile its backend's own form, and not the one that has won before.
  bool wants_plain_form() const { return !record_.autotune.is_on || job_.forced.tuned == true; }
  /// The crew has compiled, as that said.
  Leg next(const Crew& crew, const backend::Job& job);

  /// For a check that found nothing.
  void end_check(const Crew& crew, bool has_compared_values);
  /// `start_seconds` is what it took to launch it.
  void end_trial(const Crew& crew, const Docket::Stretch& stretch, double start_seconds);

 private:
  void end_tuning(const Crew& crew);

  const Assignment& job_;
  const backend::Range elements_;
  const cache::Store& store_;
  plan::Record& record_;
  bool is_checked_ = false;
  bool is_tuned_ = false;
  std::vector<backend::Form> forms_;
  std::optional<plan::Tuner> tuner_;
  std::optional<backend::Form> winner_;
};

}  // namespace bridle::runtime
