#include "plan/tuner.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace bridle::plan {
namespace {

constexpr double most_trial_seconds = 0.02;
constexpr double clear_gain = 0.97;

}  // namespace

Tuner::Tuner(std::size_t forms, std::uint64_t elements, std::uint64_t granule, double predicted_seconds)
    : elements_(elements), best_(forms, std::numeric_limits<double>::infinity()) {
  const double share =
      std::min(0.5 / static_cast<double>(rounds * forms), most_trial_seconds / predicted_seconds);
  slice_ =
      std::max(std::bit_floor(static_cast<std::uint64_t>(static_cast<double>(elements) * share)), granule);
}

std::optional<Tuner::Trial> Tuner::next() const {
  if (trials_left() == 0 || best_.size() < 2 || slice_ > elements_ / (rounds * best_.size()))
    return std::nullopt;
  return Trial{made_ % best_.size(), made_ * slice_, slice_};
}

void Tuner::note(double seconds, std::uint64_t work) {
  double& best = best_[made_++ % best_.size()];
  if (work > 0) best = std::min(best, seconds / static_cast<double>(work));
  expected_seconds_ = seconds * static_cast<double>(elements_) / static_cast<double>(slice_);
}

std::optional<std::size_t> Tuner::winner() const {
  if (trials_left() != 0) return std::nullopt;
  const auto quickest = std::ranges::min_element(best_);
  return *quickest < clear_gain * best_[0] ? static_cast<std::size_t>(quickest - best_.begin()) : 0;
}

}  // namespace bridle::plan
