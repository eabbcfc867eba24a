#include "formula/call.hpp"

#include "base/failure.hpp"
#include "lang/suggest.hpp"
#include "runtime/convert.hpp"
#include "runtime/device_memory.hpp"
#include "runtime/params.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace bridle::formula {
namespace {

using runtime::count_of;
using runtime::shape_text;

bool is_same_array(const ArrayView& a, const ArrayView& b) {
  return a.data == b.data && a.type == b.type && a.shape == b.shape && a.byte_swapped == b.byte_swapped &&
         (a.strides == b.strides || (runtime::is_plain(a) && runtime::is_plain(b)));
}

// The greatest of the count and the lengths, which is not the count if that is 0.
std::uint64_t reach_of(const Shape& shape) {
  std::uint64_t reach = count_of(shape, {});
  for (const std::int64_t length : shape) reach = std::max<std::uint64_t>(reach, length);
  return reach;
}

class CallMaker {
 public:
  CallMaker(const Source& source, const Syntax& syntax, const Arguments& values)
      : source_(source), syntax_(syntax), values_(values) {}

  Call run() && {
    find_out();
    for (std::size_t k = 0; k < syntax_.names.size(); ++k) find_operand(k);
    if (values_.shape) widen_to(*values_.shape, "the shape that was asked for");
    if (out_ && !syntax_.reduction) widen_to(out_->shape, "the array for the result");
    shape_result();
    bind_out();
    for (std::size_t k = 0; k < views_.size(); ++k) bind_operand(k);
    bind_lengths();
    return std::move(call_);
  }

 private:
  [[noreturn]] void refuse(const Mistake& mistake) const { throw source_.error(Status::bad_input, mistake); }

  void find_out() {
    for (const auto& [name, view] : values_.outputs) {
      if (name != result_name)
        fail(Status::bad_input, "a formula's one output is `{}`, not {}", result_name, lang::ticked(name));
      out_ = runtime::read_only(view);
      runtime::validate(*out_, {"the array for the result"});
    }
  }

  ArrayView look_up(const std::string& name, Span span) const {
    const auto input = values_.inputs.find(name);
    const auto param = values_.params.find(name);
    if (input != values_.inputs.end() && param != values_.params.end())
      refuse({span, fmt::format("{} is given twice, as an array and as a number", lang::ticked(name))});
    if (input != values_.inputs.end()) return input->second;
    if (param == values_.params.end()) {
      std::vector<std::string_view> known;
      known.reserve(values_.inputs.size() + values_.params.size());
      for (const auto& each : values_.inputs) known.push_back(each.first);
      for (const auto& each : values_.params) known.push_back(each.first);
      refuse({span, fmt::format("no value is given for {}", lang::ticked(name)),
              lang::nearest_name_fix(name, known)});
    }
    ArrayView view = runtime::view_of(param->second);
    if (!view.shape.empty())
      refuse({span, fmt::format("{} is an array, so it belongs among the inputs", lang::ticked(name))});
    return view;
  }

  void find_operand(std::size_t k) {
    const std::string& name = syntax_.names[k];
    const ArrayView view = look_up(name, syntax_.name_spans[k]);
    runtime::validate(view, {lang::ticked(name)});
    const std::optional<Shape> whole = broadcast(call_.whole, view.shape);
    if (!whole) {
      const auto other = std::ranges::find_if(
          views_, [&](const ArrayView& each) { return !broadcast(each.shape, view.shape); });
      refuse({syntax_.name_spans[k],
              fmt::format("{} has the shape {}, which does not broadcast with the {} of {}",
                          lang::ticked(name), shape_text(view.shape), shape_text(other->shape),
                          lang::ticked(syntax_.names[other - views_.begin()]))});
    }
    call_.whole = *whole;
    views_.push_back(view);
  }

  void widen_to(const Shape& shape, std::string_view label) {
    count_of(shape, {label});
    if (broadcast(call_.whole, shape) != shape) {
      fail(Status::bad_input, "the formula's values have the shape {}, and {} is {}", shape_text(call_.whole),
           label, shape_text(shape));
    }
    call_.whole = shape;
  }

  void shape_result() {
    const Shape& whole = call_.whole;
    call_.result = whole;
    if (syntax_.reduction) shape_reduction(*syntax_.reduction);
    std::uint64_t reach = std::max(reach_of(whole), reach_of(call_.result));
    if (reach > std::numeric_limits<std::int64_t>::max())
      fail(Status::bad_input, "the formula's values have the shape {}, which is too many", shape_text(whole));
    for (const ArrayView& view : views_) reach = std::max(reach, reach_of(view.shape));
    call_.signature.needs_i64_index = reach > std::numeric_limits<std::int32_t>::max();
    call_.arguments.shape = call_.signature.method == Method::reduce ? whole : call_.result;
  }

  void shape_reduction(const Reduction& reduction) {
    const Shape& whole = call_.whole;
    const std::int64_t rank = std::ssize(whole);
    if (reduction.axis && (*reduction.axis < -rank || *reduction.axis >= rank)) {
      refuse({reduction.axis_span, fmt::format("the values have the shape {}, and so no axis {}",
                                               shape_text(whole), *reduction.axis)});
    }
    if (reduction.axis && rank > 1) {
      const std::int64_t axis = (*reduction.axis + rank) % rank;
      reduced_axis_ = axis;
      call_.signature.method = Method::loop;
      call_.result.erase(call_.result.begin() + axis);
    } else {
      call_.signature.method = Method::reduce;
      call_.result.clear();
    }
    if (reduction.is_extreme() && (reduced_axis_ ? whole[*reduced_axis_] == 0 : count_of(whole, {}) == 0)) {
      refuse(
          {reduction.span, fmt::format("the values have the shape {}, so there are none to take the `{}` of",
                                       shape_text(whole), reduction.name())});
    }
  }

  void bind_out() {
    if (!out_) return;
    MutableView view = values_.outputs.begin()->second;
    if (call_.result.empty() && count_of(view.shape, {}) == 1) view.shape = view.strides = {};
    if (view.shape != call_.result) {
      fail(Status::bad_input, "the formula gives the shape {}, and the array for the result is {}",
           shape_text(call_.result), shape_text(view.shape));
    }
    call_.signature.given_result = view.type;
    call_.arguments.outputs[result_name] = std::move(view);
  }

  void bind_operand(std::size_t k) {
    const ArrayView view = without_repeats(views_[k]);
    // A formula's integers are signed, and none may silently wrap on its way in.
    if (view.type == DataType::u64) {
      bring_to_host(view);
      runtime::require_convertible(view, DataType::i64, {lang::ticked(syntax_.names[k])});
    }
    Operand::Place place = Operand::Place::input;
    if (view.shape.empty()) {
      place = Operand::Place::param;
      call_.arguments.param(operand_name(k), Array::converted(view, view.type));
    } else if (out_ && !syntax_.reduction && is_same_array(view, *out_)) {
      place = Operand::Place::result;
    } else {
      call_.arguments.inputs[operand_name(k)] = view;
    }
    call_.signature.operands.push_back({view.type, place});
    shapes_.push_back(view.shape);
  }

  void bind_lengths() {
    Runs found = find_runs(call_.whole, shapes_, reduced_axis_);
    call_.signature.runs = std::move(found.runs);
    for (std::size_t k = 0; k < found.lengths.size(); ++k)
      call_.arguments.param(run_length_name(k), found.lengths[k]);
  }

  const Source& source_;
  const Syntax& syntax_;
  const Arguments& values_;
  std::optional<ArrayView> out_;
  std::vector<ArrayView> views_;  // For each name.
  std::vector<Shape> shapes_;     // As the kernel sees them.
  std::optional<std::size_t> reduced_axis_;
  Call call_;
};

}  // namespace

Call make_call(const Source& source, const Syntax& syntax, const Arguments& values) {
  return CallMaker(source, syntax, values).run();
}

bool can_scatter(const Syntax& syntax, const Call& call) {
  return call.signature.method == Method::loop && syntax.reduction->kind != Reduction::Kind::prod &&
         call.result.size() <= 2;
}

void use_scatter(Call& call) {
  call.signature.method = Method::scatter;
  call.signature.scatter_rank = call.result.size();
  call.arguments.shape = call.whole;
  for (std::size_t axis = 0; axis < call.result.size(); ++axis)
    call.arguments.param(scatter_length_name(axis), call.result[axis]);
}

}  // namespace bridle::formula
