#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "base/saturating.hpp"
#include "batch/target.hpp"

#include <bridle/packer.hpp>

#include <algorithm>

namespace bridle {
namespace {

std::uint64_t target_of(const BatchLimits& limits) {
  const std::uint64_t target = limits.target.value_or(batch::default_target(limits.budget));
  if (target > limits.budget) {
    throw Error(Status::bad_input,
                fmt::format("the target of {} bytes is past the budget of {}", target, limits.budget),
                {{"asked", target}, {"limit", limits.budget}});
  }
  return target;
}

std::uint64_t size_of(ItemBytes item) { return saturating_add(item.in, item.out); }

void require_room(ItemBytes item, std::size_t index, std::uint64_t budget) {
  if (size_of(item) <= budget) return;
  throw Error(Status::over_memory,
              fmt::format("item {} takes {} bytes ({} in and {} out), and the budget is {}", index,
                          size_of(item), item.in, item.out, budget),
              {{"index", static_cast<std::int64_t>(index)}, {"asked", size_of(item)}, {"limit", budget}});
}

}  // namespace

std::vector<BatchSpan> pack_batches(std::span<const ItemBytes> items, BatchLimits limits) {
  const std::uint64_t target = target_of(limits);
  std::vector<BatchSpan> spans;
  for (std::size_t k = 0; k < items.size(); ++k) {
    require_room(items[k], k, limits.budget);
    const std::uint64_t bytes = size_of(items[k]);
    if (spans.empty() || saturating_add(spans.back().bytes, bytes) > target)
      spans.push_back({.index = spans.size(), .first = k});
    spans.back().end = k + 1;
    spans.back().bytes = saturating_add(spans.back().bytes, bytes);
  }
  return spans;
}

UniformBatches::UniformBatches(std::uint64_t items, ItemBytes each, BatchLimits limits)
    : items_(items), item_bytes_(size_of(each)) {
  const std::uint64_t target = target_of(limits);
  if (items == 0) return;
  require_room(each, 0, limits.budget);
  const bool all_fit = saturating_mul(items, item_bytes_) <= target;
  items_in_batch_ = all_fit ? items : std::max<std::uint64_t>(target / item_bytes_, 1);
}

std::uint64_t UniformBatches::size() const { return divide_up(items_, items_in_batch_); }

BatchSpan UniformBatches::operator[](std::uint64_t index) const {
  if (index >= size())
    fail(Status::bad_input, "there is no batch {}, since their number is {}", index, size());
  const std::uint64_t first = index * items_in_batch_;
  const std::uint64_t count = std::min(items_in_batch_, items_ - first);
  return {index, first, first + count, saturating_mul(count, item_bytes_)};
}

void validate_batches(std::span<const BatchSpan> spans, std::uint64_t items) {
  std::uint64_t next = 0;
  for (std::size_t k = 0; k < spans.size(); ++k) {
    const BatchSpan& span = spans[k];
    if (span.index != k) fail(Status::bad_input, "batch {} has the index {}", k, span.index);
    if (span.first != next)
      fail(Status::bad_input, "batch {} starts at item {}, and should start at {}", k, span.first, next);
    if (span.end <= span.first) fail(Status::bad_input, "batch {} has no items", k);
    next = span.end;
  }
  if (next != items) fail(Status::bad_input, "the batches end at item {}, and should end at {}", next, items);
}

}  // namespace bridle
