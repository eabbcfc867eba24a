#include "runtime/order.hpp"

#include "base/failure.hpp"
#include "plan/device.hpp"
#include "runtime/estimate.hpp"

#include <utility>

namespace bridle::runtime {
namespace {

Binding bind_portion(const CompiledKernel& kernel, const Arguments& arguments,
                     std::optional<backend::Range> portion) {
  Binding binding = kernel.bind(arguments);
  require_complete(binding);
  if (portion) confine_to_portion(kernel.checked, kernel.source, *portion, binding);
  return binding;
}

}  // namespace

void validate_threads(unsigned threads) {
  // More would only use up the process's memory for stacks.
  constexpr unsigned most_threads = 1024;
  if (threads > most_threads)
    fail(Status::bad_input, "{} threads were asked for, and the most allowed is {}", threads, most_threads);
}

plan::Forced validate(const RunOptions& options, const Binding& binding) {
  validate_threads(options.threads);
  plan::parse_device(options.device);
  if (options.origin > Origin::livecode) fail(Status::bad_input, "the origin is none that Bridle knows");
  if (options.when_busy > WhenBusy::refuse) fail(Status::bad_input, "`when_busy` is none that Bridle knows");
  if (options.priority > Priority::urgent) fail(Status::bad_input, "the priority is none that Bridle knows");
  if (options.trace && !binding.survey && binding.elements && *options.trace >= *binding.elements)
    fail(Status::bad_input, "element {} cannot be traced, since the job has only {}", *options.trace,
         *binding.elements);
  return plan::parse_forced(options);
}

Order::Order(std::shared_ptr<CompiledKernel> kernel, const Arguments& arguments, RunOptions options,
             std::shared_ptr<admission::Account> account, std::optional<backend::Range> portion)
    : kernel(std::move(kernel)),
      options(std::move(options)),
      binding(bind_portion(*this->kernel, arguments, portion)),
      footprint(footprint_of(this->kernel->checked, binding, this->options.all_or_nothing)),
      share(std::move(account), demand_of(binding, footprint, this->options)) {
  forced = validate(this->options, binding);
  this->kernel->require_allowed(this->options.origin);
}

void Order::require(const std::optional<admission::Refusal>& refusal) const {
  if (refusal) throw error_of(*refusal, *kernel, binding);
}

}  // namespace bridle::runtime
