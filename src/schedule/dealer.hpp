// Cuts a job into parts, so that threads share it and its budget holds. Plain data, the same for every
// device, and for one thread at a time.
#pragma once

#include "backend/backend.hpp"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace bridle::schedule {

/// A part holds back from the budget all that it could count, less the worst case of `grace_elements`, and
/// starts only while what is counted and held back is within the budget. So a job passes its budget by at
/// most that many elements for each thread. Where a whole group no longer fits, parts are narrow. On a device
/// that does not narrow, a part holds back all of its worst case, so a job passes its budget by at most one
/// part.
class Dealer {
 public:
  static constexpr std::uint64_t grace_elements = 4;

  struct Part {
    backend::Range range;
    backend::Allowance allowance;
    std::uint64_t held_back = 0;
  };

  Dealer(const backend::Pace& pace, std::uint64_t elements, std::uint64_t element_worst_case,
         std::uint64_t budget, unsigned threads);

  /// Before any part is dealt, if the job's other elements are run elsewhere.
  void deal_only(backend::Range range);

  /// For the parts that are dealt from now on. A job may move between devices, or several may share it.
  void change_pace(const backend::Pace& pace, unsigned threads);

  /// Until the next call, it deals only from these, which are ascending and apart. No part may be out.
  void confine(std::span<const backend::Range> ranges);
  /// What has been run, in order. No part may be out.
  std::vector<backend::Range> ran() const;

  /// The lowest elements that are left. None if there are none, or not until another part has come back.
  std::optional<Part> deal();
  /// What the part did not run is dealt again. Gives roughly how much of a thread's slice it took.
  double take_back(const Part& part, std::uint64_t work, std::uint64_t elements_run);

  /// How many threads could have a part at once, counting those that have one.
  unsigned useful_threads() const;
  unsigned parts_out() const { return out_; }
  bool has_run_confines() const { return out_ == 0 && left_.empty(); }
  bool all_run() const { return has_run_confines() && set_aside_.empty(); }
  bool is_over_budget() const { return counted_ > budget_; }
  bool can_pass_budget() const { return can_pass_budget_; }

 private:
  void fit_to_groups(backend::Range& range) const;
  void fit_to_budget(Part& part) const;
  void leave(backend::Range rest);

  std::uint64_t elements_;
  backend::Range own_;
  std::uint64_t element_worst_case_;
  std::uint64_t budget_;
  bool can_pass_budget_;

  backend::Pace pace_;
  unsigned threads_ = 1;
  std::uint64_t part_elements_ = 1;

  std::vector<backend::Range> left_;  // The lowest is last.
  std::vector<backend::Range> set_aside_;
  std::uint64_t elements_left_ = 0;
  std::uint64_t counted_ = 0;
  std::uint64_t held_back_ = 0;
  unsigned out_ = 0;
};

}  // namespace bridle::schedule
