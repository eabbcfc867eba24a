#include "runtime/execute.hpp"

#include "base/float_mode.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

namespace bridle::runtime {
namespace {

// A part with a smaller worst case is done before another thread could wake.
constexpr std::uint64_t least_part_ops = std::uint64_t{1} << 17;
// Elements may differ greatly in cost, so each thread gets many parts.
constexpr std::uint64_t parts_per_thread = 32;

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

std::uint64_t part_size(const backend::Pace& pace, const backend::Job& job, unsigned threads) {
  if (threads == 1) return pace.part;
  const std::uint64_t balanced = std::max({job.elements / (threads * parts_per_thread),
                                           least_part_ops / job.element_worst_case, std::uint64_t{1}});
  return std::min(divide_up(balanced, pace.granule) * pace.granule, pace.part);
}

}  // namespace

backend::Tally execute(backend::Launch& launch, const backend::Job& job, ThreadPool& pool, unsigned threads) {
  const backend::Pace pace = launch.pace();
  if (!pace.parallel) threads = 1;
  const std::uint64_t part = part_size(pace, job, threads);

  std::mutex mutex;
  std::uint64_t next = 0;
  backend::Tally total;
  pool.run(static_cast<unsigned>(std::min<std::uint64_t>(threads, divide_up(job.elements, part))), [&] {
    const FloatMode mode;
    std::unique_lock lock(mutex);
    while (next < job.elements && total.work <= job.budget) {
      const backend::Range range{next, std::min(part, job.elements - next)};
      const std::uint64_t allowance = job.budget - total.work;
      next += range.count;
      lock.unlock();
      const backend::Tally tally = launch.run(range, allowance);
      lock.lock();
      total.merge(tally);
    }
  });
  return total;
}

void judge(const backend::Tally& tally, const backend::Job& job, const ir::Kernel& kernel,
           const Source& source, const std::string& device) {
  Error::Facts facts{{"work", tally.work}, {"device", device}};
  if (tally.work > job.budget) {
    facts["limit"] = job.budget;
    throw Error(Status::over_budget, fmt::format("the run went past its budget of {} ops", job.budget),
                facts);
  }
  if (!tally.fault) return;

  const auto [element, site_index, detail] = *tally.fault;
  const ir::Site& site = kernel.sites.at(site_index);
  facts["element"] = static_cast<std::int64_t>(element);
  if (site.kind == ir::Site::Kind::loop) {
    facts["limit"] = std::uint64_t{detail};
    throw source.error(
        Status::loop_limit,
        {site.span,
         fmt::format("in element {}, this loop needs more than its limit of {} turns", element, detail),
         site.default_limit ? "name a higher one with `limit`, before the loop's `{`" : ""},
        facts);
  }
  const std::string& buffer = kernel.inputs[site.input].name;
  const std::int64_t index = site.signed_index ? std::int64_t{static_cast<std::int32_t>(detail)} : detail;
  facts["buffer"] = buffer;
  facts["index"] = index;
  if (site.axis) facts["axis"] = std::int64_t{*site.axis};
  const std::string axis = site.axis ? fmt::format(" on axis {}", *site.axis) : "";
  throw source.error(Status::out_of_bounds,
                     {site.span, fmt::format("element {} reads {} at index {}{}, which is outside it",
                                             element, lang::quoted(buffer), index, axis)},
                     facts);
}

}  // namespace bridle::runtime
