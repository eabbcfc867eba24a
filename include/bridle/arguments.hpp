// What a run is given. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/array.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace bridle {

/// A member of the caller's own struct.
struct Member {
  std::string name;  ///< As in the kernel's record; `a.b` in a nested one.
  std::size_t offset;
  DataType type;
  Shape shape;  ///< If it is a packed array.
};

/// Places on an array's first axis, from `first` up to, but not including, `end`.
struct Rows {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// A param's value, of its Field's shape. It is converted to the param's type as an array's values are.
using ParamValue = std::variant<bool, std::int64_t, std::uint64_t, double, Array>;

/// What a run is given, by the names of the kernel's Fields. It holds views, not copies. An array for a field
/// that a record does not have is left alone.
struct Arguments {
  /// An `inout` that is given here is not changed: its new values are a result.
  std::map<std::string, ArrayView, std::less<>> inputs;
  std::map<std::string, ParamValue, std::less<>> params;
  /// For any result but an `emit`'s, and for an `inout`. Bridle allocates the results that are not here.
  /// After a failed run these hold unspecified values, unless it was all or nothing.
  std::map<std::string, MutableView, std::less<>> outputs;
  /// The domain, unless the kernel has its own. Without either: the shape of the first bound output or
  /// `inout`, or else of the first input.
  std::optional<Shape> shape;
  /// Of each `output`, `inout` and `scan` that is not in `outputs`, only these come back. All elements still
  /// run.
  std::optional<Rows> rows;

  /// Binds a vector, span or other contiguous range as an array of one axis.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  Arguments& input(const std::string& name, Range&& values) {
    inputs[name] = view_of<ArrayView>(values);
    return *this;
  }

  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  Arguments& output(const std::string& name, Range&& values) {
    outputs[name] = view_of<MutableView>(values);
    return *this;
  }

  /// Binds a contiguous range of the caller's structs to records.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  Arguments& input(const std::string& name, Range&& records, const std::vector<Member>& members) {
    for (const Member& member : members)
      inputs[name + '.' + member.name] = view_of<ArrayView, const char>(records, member);
    return *this;
  }

  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  Arguments& output(const std::string& name, Range&& records, const std::vector<Member>& members) {
    for (const Member& member : members)
      outputs[name + '.' + member.name] = view_of<MutableView, char>(records, member);
    return *this;
  }

  Arguments& param(const std::string& name, ParamValue value) {
    params.insert_or_assign(name, std::move(value));
    return *this;
  }

  /// For a vector, or another array of one axis.
  Arguments& param(const std::string& name, std::initializer_list<double> values) {
    const ArrayView view{values.begin(), DataType::f64, {std::ssize(values)}};
    return param(name, Array::converted(view, DataType::f64));
  }

 private:
  template <class View, class Range>
  static View view_of(Range& values) {
    return {std::ranges::data(values),
            data_type_of<std::ranges::range_value_t<Range>>(),
            {static_cast<std::int64_t>(std::ranges::size(values))}};
  }

  template <class View, class Byte, class Range>
  static View view_of(Range& records, const Member& member) {
    const auto count = static_cast<std::int64_t>(std::ranges::size(records));
    View view{reinterpret_cast<Byte*>(std::ranges::data(records)) + (count > 0 ? member.offset : 0),
              member.type, member.shape, member.shape};
    auto stride = static_cast<std::int64_t>(size_of(member.type));
    for (std::size_t axis = view.shape.size(); axis-- > 0; stride *= view.shape[axis])
      view.strides[axis] = stride;
    view.shape.insert(view.shape.begin(), count);
    view.strides.insert(view.strides.begin(), sizeof(std::ranges::range_value_t<Range>));
    return view;
  }
};

}  // namespace bridle
