#include "schedule/dealer.hpp"

#include "base/rounding.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace bridle::schedule {
namespace {

// Elements may differ greatly in cost, so the last parts are a small share of a thread's elements.
constexpr std::uint64_t parts_per_thread = 32;
// Before that, a part is this share of what is left for each thread.
constexpr std::uint64_t parts_left_per_thread = 2;
// Past so many threads, slices grow with their number, so that parts come back no more often in all.
constexpr unsigned threads_of_shortest_slices = 8;
// For the call itself.
constexpr double least_share_of_slice = 1.0 / 128;

std::uint64_t part_size(const backend::Pace& pace, std::uint64_t elements, std::uint64_t element_worst_case,
                        unsigned threads) {
  if (threads == 1 || !pace.narrows) return pace.part;
  const std::uint64_t balanced = std::max(
      {elements / (threads * parts_per_thread), pace.least_part_ops / element_worst_case, std::uint64_t{1}});
  // A power of two is one block of a reduction's tree.
  return std::clamp(std::bit_floor(balanced), pace.granule, pace.part);
}

// The largest block that can start there.
std::uint64_t alignment_of(std::uint64_t first) { return first == 0 ? saturated : first & -first; }

}  // namespace

Dealer::Dealer(const backend::Pace& pace, std::uint64_t elements, std::uint64_t element_worst_case,
               std::uint64_t budget, unsigned threads)
    : elements_(elements),
      element_worst_case_(std::max<std::uint64_t>(element_worst_case, 1)),
      budget_(budget),
      can_pass_budget_(saturating_mul(elements, element_worst_case) > budget) {
  change_pace(pace, threads);
  deal_only({0, elements});
}

void Dealer::deal_only(backend::Range range) {
  own_ = range;
  elements_left_ = range.count;
  left_.assign(range.count > 0 ? 1 : 0, range);
  part_elements_ = part_size(pace_, own_.count, element_worst_case_, threads_);
}

void Dealer::change_pace(const backend::Pace& pace, unsigned threads) {
  pace_ = pace;
  threads_ = std::max(std::min(threads, pace.most_threads), 1U);
  pace_.slice_ops = saturating_mul(pace.slice_ops, std::max(threads_ / threads_of_shortest_slices, 1U));
  part_elements_ = part_size(pace, own_.count, element_worst_case_, threads_);
}

void Dealer::confine(std::span<const backend::Range> ranges) {
  if (set_aside_.empty() && ranges.size() == 1 && ranges[0].count == own_.count) return;
  std::vector<backend::Range> all = std::exchange(set_aside_, {});
  all.insert(all.end(), left_.begin(), left_.end());
  std::ranges::sort(all, std::greater(), &backend::Range::first);
  left_.clear();
  elements_left_ = 0;
  for (const backend::Range rest : all) {
    std::uint64_t next = rest.first;
    for (const backend::Range range : ranges) {
      const std::uint64_t first = std::max(rest.first, range.first);
      const std::uint64_t end = std::min(rest.end(), range.end());
      if (first >= end) continue;
      if (next < first) set_aside_.push_back({next, first - next});
      leave({first, end - first});
      next = end;
    }
    if (next < rest.end()) set_aside_.push_back({next, rest.end() - next});
  }
}

std::vector<backend::Range> Dealer::ran() const {
  std::vector<backend::Range> rest = set_aside_;
  rest.insert(rest.end(), left_.begin(), left_.end());
  rest.push_back({own_.end(), 0});
  std::ranges::sort(rest, {}, &backend::Range::first);
  std::vector<backend::Range> ranges;
  std::uint64_t next = own_.first;
  for (const backend::Range range : rest) {
    if (next < range.first) ranges.push_back({next, range.first - next});
    next = range.end();
  }
  return ranges;
}

std::optional<Dealer::Part> Dealer::deal() {
  if (left_.empty() || out_ >= threads_ || saturating_add(counted_, held_back_) > budget_)
    return std::nullopt;
  backend::Range& lowest = left_.back();
  const std::uint64_t share = std::bit_floor(elements_left_ / (threads_ * parts_left_per_thread));
  const std::uint64_t most = std::clamp(share, part_elements_, pace_.part);
  Part part{{lowest.first, std::min(lowest.count, most)}, {budget_ - counted_, pace_.slice_ops}};
  fit_to_groups(part.range);
  if (can_pass_budget_) fit_to_budget(part);

  lowest.first += part.range.count;
  lowest.count -= part.range.count;
  if (lowest.count == 0) left_.pop_back();
  elements_left_ -= part.range.count;
  held_back_ += part.held_back;
  ++out_;
  return part;
}

// Narrow parts, or another device's, may have left any range.
void Dealer::fit_to_groups(backend::Range& range) const {
  auto& [first, count] = range;
  const bool is_block = !pace_.narrows || first % pace_.granule != 0 || count < pace_.granule;
  if (is_block) count = std::min(count, alignment_of(first));
  if (first + count != elements_) count = is_block ? std::bit_floor(count) : count - count % pace_.granule;
}

void Dealer::fit_to_budget(Part& part) const {
  auto& [first, count] = part.range;
  const std::uint64_t each = element_worst_case_;
  if (!pace_.narrows) {
    part.held_back =
        std::min(saturating_mul(count, each), saturating_add(budget_ - counted_ - held_back_, 1));
    return;
  }
  const std::uint64_t share = (budget_ - counted_ - held_back_) / (threads_ - out_);
  const std::uint64_t fitting = saturating_add(share / each, grace_elements);

  std::uint64_t most = saturated;
  if (first % pace_.granule != 0 || fitting < pace_.granule) {
    count = std::min(count, std::bit_floor(fitting));
  } else if (fitting < count) {
    // The last group starts just before the pause.
    part.allowance.pause = std::min(pace_.slice_ops - 1, saturating_mul(fitting - pace_.granule, each)) + 1;
  }
  if (count > pace_.granule)
    most = saturating_add(part.allowance.pause - 1, saturating_mul(pace_.granule, each));
  part.held_back = std::min({share, most, saturating_mul(count, each)});
}

double Dealer::take_back(const Part& part, std::uint64_t work, std::uint64_t elements_run) {
  --out_;
  held_back_ -= part.held_back;
  counted_ = saturating_add(counted_, work);
  if (elements_run < part.range.count)
    leave({part.range.first + elements_run, part.range.count - elements_run});
  if (!pace_.narrows) return 1;
  // A narrow part takes as long as a whole group.
  const std::uint64_t effort = saturating_mul(work, divide_up(pace_.granule, part.range.count));
  return std::max(static_cast<double>(effort) / static_cast<double>(pace_.slice_ops), least_share_of_slice);
}

void Dealer::leave(backend::Range rest) {
  elements_left_ += rest.count;
  const auto place = std::ranges::lower_bound(left_, rest.first, std::greater(), &backend::Range::first);
  if (place != left_.begin() && std::prev(place)->first == rest.first + rest.count) {
    *std::prev(place) = {rest.first, rest.count + std::prev(place)->count};
  } else {
    left_.insert(place, rest);
  }
}

unsigned Dealer::useful_threads() const {
  if (saturating_add(counted_, held_back_) > budget_) return out_;
  const std::uint64_t parts = saturating_add(out_, divide_up(elements_left_, part_elements_));
  return static_cast<unsigned>(std::min<std::uint64_t>(threads_, parts));
}

}  // namespace bridle::schedule
