#include "runtime/fault_error.hpp"

#include "ir/host.hpp"
#include "lang/suggest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace bridle::runtime {
namespace {

Error::Fact index_of(ir::Type type, ir::Bits bits) {
  if (type == ir::Type::i32) return std::int64_t{ir::unpack<std::int32_t>(bits)};
  if (type == ir::Type::u64 && bits >= sign_bit(type)) return bits;
  return ir::unpack<std::int64_t>(bits & all_ones(type));
}

}  // namespace

Error error_of(const backend::Fault& fault, const ir::Kernel& kernel, const Source& source,
               Error::Facts facts) {
  const ir::Site& site = kernel.sites.at(fault.site);
  facts["element"] = static_cast<std::int64_t>(fault.element);
  if (site.kind == ir::Site::Kind::host) {
    const std::string& name =
        std::ranges::find(kernel.host_calls, fault.site, &ir::HostCall::site)->function->name;
    facts["function"] = name;
    return source.error(
        Status::host_function_failed,
        {site.span, fmt::format("in element {}, {} failed{}{}", fault.element, lang::ticked(name),
                                fault.message.empty() ? "" : ": ", fault.message)},
        std::move(facts));
  }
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
                  site.kind == ir::Site::Kind::write ? "writes to" : "reads", lang::ticked(array),
                  std::visit([](const auto& value) { return fmt::format("{}", value); }, index),
                  site.axis ? fmt::format(" on axis {}", *site.axis) : "");
  return source.error(Status::out_of_bounds, {site.span, message}, std::move(facts));
}

}  // namespace bridle::runtime
