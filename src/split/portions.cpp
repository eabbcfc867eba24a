// Judging a job as a whole, and running a portion of it.
#include "split/split.hpp"

#include "analysis/reach.hpp"
#include "runtime/estimate.hpp"
#include "runtime/guarded.hpp"
#include "runtime/internals.hpp"
#include "runtime/sparse_array.hpp"
#include "runtime/verdict.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::split {
namespace {

using runtime::count_of;
using runtime::guarded;
using runtime::Order;

std::unique_ptr<Order> order_for(const Runtime& runtime, const Kernel& kernel, const Arguments& arguments,
                                 RunOptions options, std::optional<backend::Range> portion) {
  if (Internals::state(kernel)->pipeline)
    fail(Status::unsupported, "a pipeline cannot be shared among machines, but each of its stages can");
  const Ledger ledger = runtime.ledger();
  return std::make_unique<Order>(Internals::state(kernel), arguments, std::move(options),
                                 Internals::state(ledger), portion);
}

std::vector<std::uint64_t> input_cells(const ir::Kernel& kernel, const runtime::Binding& binding) {
  std::vector<std::uint64_t> cells(kernel.inputs.size());
  for (std::size_t k = 0; k < cells.size(); ++k) {
    const ir::Buffer& input = kernel.inputs[k];
    cells[k] = input.param ? count_of(kernel.params[*input.param].field.shape, {}) / input.width
                           : input.constant.size() / input.cell_bytes();
  }
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    if (declared.kind == Declaration::Kind::input)
      std::fill_n(&cells[declared.first], declared.fields.size(), count_of(*binding.arrays[k].shape, {}));
  }
  for (const ir::Buffer& output : kernel.outputs) {
    if (output.twin) cells[*output.twin] = *binding.elements;
  }
  return cells;
}

std::vector<ir::Bits> known_arguments(const runtime::Binding& binding) {
  std::vector<ir::Bits> arguments;
  arguments.reserve(binding.arguments.size());
  for (const auto& argument : binding.arguments) arguments.push_back(*argument);
  return arguments;
}

// No one device has run the job.
Error without_device(const Error& error) {
  Error::Facts facts = error.facts();
  facts.erase("device");
  return {error.status(), error.what(), std::move(facts)};
}

}  // namespace

Array sparse_zeros(DataType type, Shape shape) {
  return guarded([&] {
    const std::uint64_t bytes = saturating_mul(count_of(shape, {"the array"}), size_of(type));
    return runtime::SparseArray(bytes).piece(0, type, std::move(shape));
  });
}

struct Outline::State {
  State(const Order& order, const Ledger::Limits& limits)
      : kernel(order.kernel),
        demand(demand_of(order.binding, order.footprint, order.options)),
        terms(terms_for(demand, limits)),
        reach(kernel->checked, known_arguments(order.binding), input_cells(kernel->checked, order.binding)) {}

  std::shared_ptr<const runtime::CompiledKernel> kernel;
  admission::Demand demand;
  admission::Terms terms;
  analysis::Reach reach;
};

Outline::Outline(const Runtime& runtime, const Kernel& kernel, const Arguments& arguments,
                 const RunOptions& options) {
  guarded([&] {
    const std::unique_ptr<Order> order = order_for(runtime, kernel, arguments, options, std::nullopt);
    const Ledger::Limits limits = runtime.ledger().limits();
    state_ = std::make_shared<State>(*order, limits);
    order->require(admission::judge(state_->demand, state_->terms, limits));
    const std::uint64_t limit = state_->terms.work_limit.value_or(saturated);
    judge(std::min(*order->binding.fixed_work, saturating_add(limit, 1)), 0);
  });
}

std::uint64_t Outline::emit_limit() const { return state_->terms.emit_limit; }

bool Outline::can_pass_emit_limit() const { return state_->demand.emitted_bytes > emit_limit(); }

std::map<std::string, std::vector<Interval>> Outline::reads(Interval elements) const {
  return guarded([&] {
    std::map<std::string, std::vector<Interval>> cells;
    const ir::Kernel& kernel = state_->kernel->checked;
    const std::vector<analysis::Intervals> reached =
        elements.first < elements.second ? state_->reach.of({elements.first, elements.second})
                                         : std::vector<analysis::Intervals>(kernel.inputs.size());
    for (const ir::Declared& declared : kernel.declared) {
      if (declared.kind != Declaration::Kind::input) continue;
      for (std::size_t field = 0; field < declared.fields.size(); ++field) {
        std::vector<Interval>& own = cells[declared.fields[field].name];
        for (const auto [first, end] : reached[declared.first + field]) own.emplace_back(first, end);
      }
    }
    return cells;
  });
}

void Outline::judge(std::uint64_t work, std::uint64_t emitted_bytes) const {
  Report report;
  report.work = work;
  const admission::Terms& terms = state_->terms;
  if (terms.work_limit && work > *terms.work_limit)
    throw without_device(runtime::past_budget(report, *terms.work_limit));
  if (emitted_bytes > terms.emit_limit)
    throw without_device(runtime::past_emit_limit(report, terms.emit_limit));
}

JobHandle submit(Runtime& runtime, const Kernel& kernel, Arguments arguments, RunOptions options,
                 Interval elements) {
  return guarded([&] {
    // The resident worker takes only whole jobs.
    options.force["dispatch"] = "compiled_pipeline";
    std::unique_ptr<Order> order =
        order_for(runtime, kernel, arguments, std::move(options),
                  backend::Range{elements.first, elements.second - elements.first});
    order->kept = std::make_unique<Arguments>(std::move(arguments));
    return Internals::submit(runtime, std::move(order));
  });
}

}  // namespace bridle::split
