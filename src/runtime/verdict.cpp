#include "runtime/verdict.hpp"

#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <utility>

namespace bridle::runtime {
namespace {

Error::Facts facts_of(const Report& report) { return {{"work", report.work}, {"device", report.device}}; }

Error past_limit(Status status, std::string message, const Report& report, std::uint64_t limit) {
  Error::Facts facts = facts_of(report);
  facts["limit"] = limit;
  return {status, std::move(message), std::move(facts)};
}

Error::Fact index_of(ir::Type type, ir::Bits bits) {
  if (type == ir::Type::i32) return std::int64_t{ir::unpack<std::int32_t>(bits)};
  if (type == ir::Type::u64 && bits >= sign_bit(type)) return bits;
  return ir::unpack<std::int64_t>(bits & all_ones(type));
}

Error error_of(const backend::Fault& fault, const ir::Site& site, const Source& source, Error::Facts facts) {
  facts["element"] = static_cast<std::int64_t>(fault.element);
  if (site.kind == ir::Site::Kind::loop) {
    facts["limit"] = fault.detail;
    return source.error(Status::loop_limit,
                        {site.span,
                         fmt::format("in element {}, this loop needs more than its limit of {} turn{}",
                                     fault.element, fault.detail, fault.detail == 1 ? "" : "s"),
                         site.default_limit ? "name a higher one with `limit`, before the loop's `{`" : ""},
                        std::move(facts));
  }
  const std::string_view array = source.text(site.array);
  const Error::Fact index = index_of(site.index_type, fault.detail);
  facts["buffer"] = std::string(array);
  facts["index"] = index;
  if (site.axis) facts["axis"] = std::int64_t{*site.axis};
  const std::string message =
      fmt::format("element {} {} {} at index {}{}, which is outside it", fault.element,
                  site.kind == ir::Site::Kind::write ? "writes to" : "reads", lang::quoted(array),
                  std::visit([](const auto& value) { return fmt::format("{}", value); }, index),
                  site.axis ? fmt::format(" on axis {}", *site.axis) : "");
  return source.error(Status::out_of_bounds, {site.span, message}, std::move(facts));
}

}  // namespace

void judge_work(const Report& report, const RunOptions& options) {
  if (!options.budget || report.work <= *options.budget) return;
  throw past_limit(Status::over_budget,
                   fmt::format("the run went past its budget of {} ops", *options.budget), report,
                   *options.budget);
}

void judge(const Report& report, const RunOptions& options, const collect::Room& room,
           const std::optional<backend::Fault>& fault, const ir::Kernel& kernel, const Source& source) {
  judge_work(report, options);
  if (room.overflowed()) {
    throw past_limit(Status::over_output,
                     fmt::format("the run emitted more than its limit of {} bytes", options.emit_limit),
                     report, options.emit_limit);
  }
  if (fault) throw error_of(*fault, kernel.sites.at(fault->site), source, facts_of(report));
}

}  // namespace bridle::runtime
