#include "runtime/host_registry.hpp"

#include "base/failure.hpp"
#include "ir/host.hpp"
#include "lang/compile.hpp"
#include "lang/read/host_names.hpp"
#include "lang/suggest.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {
namespace {

using Form = HostType::Form;

// So that a group's count cannot overflow.
constexpr std::uint64_t most_cost = std::uint64_t{1} << 32;

// Null if there is none.
const char* problem_of(HostType type) {
  if (type.type > DataType::f64 || type.form > Form::array) return "is of no known type";
  if (type.form == Form::array)
    return type.type == DataType::boolean || type.type == DataType::f16 ? "is an array of bool or f16"
                                                                        : nullptr;
  if (type.form != Form::scalar) return type.type != DataType::f32 ? "is a vector, but not of f32" : nullptr;
  return type.type != ir::stored_type(ir::read_type(type.type)) ? "has a type that is only for storage"
                                                                : nullptr;
}

void validate(const HostFunction& function) {
  const auto require = [&](bool holds, std::string_view problem) {
    if (!holds) fail(Status::bad_input, "{} cannot be defined: {}", lang::ticked(function.name), problem);
  };
  const HostOptions& options = function.options;
  require(lang::is_dotted_name(function.name),
          "a host function's name is dotted, as in `world.height`, and no part of it is a keyword");
  require(function.call != nullptr, "it has nothing to call");
  require(options.worst_cost >= 1 && options.worst_cost <= most_cost,
          fmt::format("its `worst_cost` is {}, and must be from 1 to {}", options.worst_cost, most_cost));
  for (std::size_t k = 0; k < function.parameters.size(); ++k) {
    if (const char* problem = problem_of(function.parameters[k]))
      require(false, fmt::format("its parameter {} {}", k + 1, problem));
  }
  if (function.result) {
    const char* problem = function.result->form == Form::array ? "is an array" : problem_of(*function.result);
    if (problem != nullptr) require(false, fmt::format("its result {}", problem));
  }
  const auto arrays = std::ranges::count(function.parameters, Form::array, &HostType::form);
  require(std::ssize(options.longest) == arrays,
          fmt::format("`longest` needs one length for each array parameter, which is {}, and has {}", arrays,
                      options.longest.size()));
  require(std::ranges::all_of(options.open_to, [](Origin origin) { return origin <= Origin::livecode; }),
          "it is open to an origin that does not exist");
}

}  // namespace

void HostRegistry::define(HostFunction function) {
  validate(function);
  const bool is_thread_safe = function.options.thread_safe;
  // What it replaces is destroyed after the lock is let go, since that runs the host's code.
  auto host =
      std::make_shared<const ir::Host>(ir::Host{std::move(function), is_thread_safe ? nullptr : turn_});
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::lower_bound(hosts_, host->name, {}, &ir::Host::name);
  if (place != hosts_.end() && (*place)->name == host->name) {
    place->swap(host);
  } else {
    hosts_.insert(place, std::move(host));
  }
}

ir::Kernel HostRegistry::compile(Source& source, const CompileOptions& options) const {
  std::unique_lock lock(mutex_);
  lang::Hosts hosts = hosts_;
  lock.unlock();
  return lang::compile(source, options, {}, std::move(hosts));
}

void require_allowed(const ir::Kernel& kernel, const Source& source, Origin origin) {
  if (origin == Origin::host) return;
  for (const ir::HostCall& call : kernel.host_calls) {
    const ir::Host& host = *call.function;
    if (std::ranges::count(host.options.open_to, origin) > 0) continue;
    throw source.error(
        Status::compile_error,
        {kernel.sites[call.site].span, fmt::format("the host does not let a kernel from `{}` call {}",
                                                   name(origin), lang::ticked(host.name))},
        {{"function", host.name}});
  }
}

}  // namespace bridle::runtime
