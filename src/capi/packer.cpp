// The C calls for the packer.
#include "boundary.hpp"

#include <bridle/packer.hpp>

#include <algorithm>
#include <span>

using namespace bridle;
using namespace bridle::capi;

namespace {

BatchLimits limits_of(uint64_t budget, const uint64_t* target) {
  return {budget, target != nullptr ? std::optional(*target) : std::nullopt};
}

bridle_batch_span c_span(const BatchSpan& span) { return {span.index, span.first, span.end, span.bytes}; }

}  // namespace

bridle_status bridle_pack_batches(const bridle_item_bytes* items, size_t item_count, uint64_t budget,
                                  const uint64_t* target, bridle_batch_span* spans, size_t* span_count,
                                  bridle_report** error) {
  return attempt(error, [&] {
    required(span_count, "span_count") = 0;
    if (item_count > 0) required(items, "items");
    if (item_count > 0) required(spans, "spans");
    std::vector<ItemBytes> sizes;
    for (const bridle_item_bytes& item : std::span(items, item_count))
      sizes.push_back({item.bytes_in, item.bytes_out});
    const std::vector<BatchSpan> packed = pack_batches(sizes, limits_of(budget, target));
    std::ranges::transform(packed, spans, c_span);
    *span_count = packed.size();
  });
}

bridle_status bridle_pack_uniform_batches(bridle_item_bytes each, uint64_t item_count, uint64_t budget,
                                          const uint64_t* target, uint64_t index, bridle_batch_span* span,
                                          uint64_t* span_count, bridle_report** error) {
  return attempt(error, [&] {
    required(span_count, "span_count") = 0;
    const UniformBatches batches(item_count, {each.bytes_in, each.bytes_out}, limits_of(budget, target));
    *span_count = batches.size();
    if (span != nullptr) *span = c_span(batches[index]);
  });
}

bridle_status bridle_validate_batches(const bridle_batch_span* spans, size_t span_count, uint64_t item_count,
                                      bridle_report** error) {
  return attempt(error, [&] {
    if (span_count > 0) required(spans, "spans");
    std::vector<BatchSpan> given;
    for (const bridle_batch_span& span : std::span(spans, span_count))
      given.push_back({span.index, span.first, span.end, span.bytes});
    validate_batches(given, item_count);
  });
}
