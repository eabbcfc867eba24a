#include "runtime/batch_log.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {

void BatchLog::add(Batch batch) {
  if (batches_.size() >= most_) join_neighbours();
  batches_.push_back(std::move(batch));
}

void BatchLog::sort() {
  if (!std::ranges::is_sorted(batches_, {}, &Batch::first))
    std::ranges::stable_sort(batches_, {}, &Batch::first);
}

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

void BatchLog::add_stretch(const Batch& stretch, const std::vector<backend::Range>& ranges) {
  std::uint64_t elements = 0;
  for (const backend::Range range : ranges) elements += range.count;
  double start = stretch.start;
  for (const backend::Range range : ranges) {
    const double seconds =
        stretch.seconds.compute * static_cast<double>(range.count) / static_cast<double>(elements);
    batches_.push_back({range.first,
                        range.count,
                        stretch.bytes,
                        stretch.device,
                        {},
                        std::exchange(start, start + seconds),
                        {.compute = seconds}});
  }
}

std::vector<Batch> BatchLog::take(const Batch& rest) {
  if (batches_.empty()) return rest.elements == 0 ? std::vector<Batch>() : std::vector{rest};
  sort();
  std::vector<backend::Range> gaps;
  std::uint64_t next = rest.first;
  for (const Batch& batch : batches_) {
    if (!batch.error.empty()) continue;
    if (batch.first > next) gaps.push_back({next, batch.first - next});
    next = batch.first + batch.elements;
  }
  if (const std::uint64_t end = rest.first + rest.elements; end > next) gaps.push_back({next, end - next});
  add_stretch(rest, gaps);
  if (!gaps.empty()) sort();
  return std::move(batches_);
}

}  // namespace bridle::runtime
