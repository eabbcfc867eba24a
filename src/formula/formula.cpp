// The public API: text, syntax, call, kernel.
#include <bridle/formula.hpp>

#include "base/failure.hpp"
#include "formula/call.hpp"
#include "formula/parser.hpp"
#include "runtime/guarded.hpp"
#include "runtime/internals.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

namespace bridle {
namespace {

using formula::Call;
using formula::Signature;

constexpr std::string_view source_name = "formula";
constexpr std::size_t most_kept_kernels = 16;

// A loop along an axis is the quick way, but each result is one element. So it gives way to a scatter if
// there are too few results to fill a vector, or if an element would come near what is admitted by default.
constexpr std::uint64_t fewest_looped_results = 16;
constexpr std::uint64_t longest_short_axis = 256;
constexpr std::uint64_t most_looped_ops = Ledger::Limits{}.element_work;

template <class Step>
auto guarded(const Source& source, const Step& step) {
  try {
    return runtime::guarded(step);
  } catch (const Mistake& mistake) {
    throw source.error(Status::compile_error, mistake);
  }
}

Source checked_source(std::string_view text) {
  if (text.size() <= formula::most_bytes) return {source_name, text};
  throw Error(
      Status::compile_error,
      fmt::format("the formula has {} bytes, and the most allowed is {}", text.size(), formula::most_bytes),
      {{"asked", std::uint64_t{text.size()}}, {"limit", std::uint64_t{formula::most_bytes}}});
}

// The most recently used come first.
class KernelCache {
 public:
  template <class Make>
  Kernel find(const Signature& signature, const Make& make) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(kept_, signature, &Entry::first);
    if (found != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, found);
    } else {
      kept_.emplace_front(signature, make());
      if (kept_.size() > most_kept_kernels) kept_.pop_back();
    }
    return kept_.front().second;
  }

 private:
  using Entry = std::pair<Signature, Kernel>;
  std::mutex mutex_;
  std::list<Entry> kept_;
};

DataType result_type(const Kernel& kernel) {
  return std::ranges::find(kernel.declarations(), formula::result_name, &Declaration::name)->fields[0].type;
}

}  // namespace

struct Formula::State {
  explicit State(std::string_view text)
      : source(checked_source(text)),
        syntax(guarded(source, [&] { return formula::parse(source.text(source.whole())); })) {}

  Kernel kernel_for(const Runtime& runtime, const Call& call) {
    return kernels.find(call.signature, [&] {
      Kernel kernel = runtime.compile(formula::write_kernel(syntax, call.signature), source_name);
      Internals::state(kernel)->is_generated = true;
      return kernel;
    });
  }

  bool should_scatter(const Runtime& runtime, const Call& call) {
    const std::uint64_t results = runtime::count_of(call.result, {});
    if (!can_scatter(syntax, call) || results == 0) return false;
    if (results < fewest_looped_results && runtime::count_of(call.whole, {}) / results > longest_short_axis)
      return true;
    return runtime.check(kernel_for(runtime, call), call.arguments).element_worst_case > most_looped_ops;
  }

  const Source source;
  const formula::Syntax syntax;
  KernelCache kernels;
};

Formula::Formula(std::string_view text) : state_(std::make_shared<State>(text)) {}

const std::vector<std::string>& Formula::names() const noexcept { return state_->syntax.names; }

BoundFormula Formula::bind(const Runtime& runtime, const Arguments& values) const {
  return guarded(state_->source, [&] {
    Call call = make_call(state_->source, state_->syntax, values);
    if (state_->should_scatter(runtime, call)) use_scatter(call);
    const Kernel kernel = state_->kernel_for(runtime, call);
    return BoundFormula{kernel, std::move(call.arguments), result_type(kernel), std::move(call.result)};
  });
}

Report Formula::run(Runtime& runtime, const Arguments& values, const RunOptions& options) const {
  const BoundFormula bound = bind(runtime, values);
  return runtime.run(bound.kernel, bound.arguments, options);
}

Array evaluate(Runtime& runtime, std::string_view formula, const Arguments& values,
               const RunOptions& options) {
  if (!values.outputs.empty())
    fail(Status::bad_input, "`evaluate` makes its own array: to write to one, use `Formula::run`");
  return Formula(formula).run(runtime, values, options)[formula::result_name];
}

}  // namespace bridle
