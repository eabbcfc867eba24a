#include "runtime/batch_log.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {

void BatchLog::add(Batch batch) {
  if (batches_.size() == most_) join_neighbours();
  batches_.push_back(std::move(batch));
}

void BatchLog::sort() { std::ranges::stable_sort(batches_, {}, &Batch::first); }

void BatchLog::join_neighbours() {
  sort();
  std::vector<Batch> joined;
  bool is_single = false;
  for (Batch& next : batches_) {
    Batch* last = is_single ? &joined.back() : nullptr;
    is_single = last == nullptr || last->first + last->elements != next.first ||
                last->device != next.device || last->error != next.error;
    if (is_single) {
      joined.push_back(std::move(next));
      continue;
    }
    last->elements += next.elements;
    last->bytes = std::max(last->bytes, next.bytes);
    last->start = std::min(last->start, next.start);
    using Phases = Batch::Phases;
    for (double Phases::* phase :
         {&Phases::pack, &Phases::wait, &Phases::upload, &Phases::compute, &Phases::download, &Phases::merge})
      last->seconds.*phase += next.seconds.*phase;
  }
  batches_ = std::move(joined);
  most_ = std::max(most_, batches_.size() / 2 * 3);
}

void BatchLog::write_off(const std::string& error) {
  for (Batch& batch : batches_) {
    if (batch.error.empty()) batch.error = error;
  }
}

std::vector<Batch> BatchLog::take(const Batch& rest) {
  if (batches_.empty()) return rest.elements == 0 ? std::vector<Batch>() : std::vector{rest};
  sort();
  std::vector<Batch> gaps;
  std::uint64_t next = 0;
  std::uint64_t in_gaps = 0;
  const auto fill_up_to = [&](std::uint64_t end) {
    if (end > next) gaps.push_back({next, end - next, rest.bytes, rest.device});
    in_gaps += end - next;
  };
  for (const Batch& batch : batches_) {
    if (!batch.error.empty()) continue;
    fill_up_to(batch.first);
    next = batch.first + batch.elements;
  }
  fill_up_to(rest.elements);

  double start = rest.start;
  for (Batch& gap : gaps) {
    gap.seconds.compute =
        rest.seconds.compute * static_cast<double>(gap.elements) / static_cast<double>(in_gaps);
    gap.start = std::exchange(start, start + gap.seconds.compute);
    batches_.push_back(std::move(gap));
  }
  sort();
  return std::move(batches_);
}

}  // namespace bridle::runtime
