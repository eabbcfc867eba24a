// Bridle's C++ API. Expected failures throw bridle::Error. The library has no global state to set up, prints
// nothing, and leaves the caller's floating-point mode as it was.
#pragma once

#include <bridle/array.hpp>
#include <bridle/error.hpp>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace bridle {

BRIDLE_API std::string_view version();

/// One array or param that a caller gives or gets.
struct Field {
  std::string name;  ///< The declaration's; for a record, with the field's after a dot: `p.pos`.
  DataType type;     ///< For a collector, the result's.
  Shape shape;       ///< The last axes, which hold one value: {3} for a `vec3`, and none for a scalar.
};

/// A name that a kernel declares.
struct Declaration {
  enum class Kind : std::uint8_t { input, param, output, inout, reduce, scatter, scan, emit };
  std::string name;
  Kind kind;
  std::vector<Field> fields;  ///< One, unless its type is a record.
};

/// A member of the caller's own struct.
struct Member {
  std::string name;  ///< As in the kernel's record; `a.b` in a nested one.
  std::size_t offset;
  DataType type;
  Shape shape;  ///< If it is a packed array.
};

struct CompileOptions {
  /// The sources that `use NAME` brings in, besides `std`'s. They are trusted no more than the kernel.
  std::map<std::string, std::string, std::less<>> modules;
};

/// Checked source. Copies share it and the native code made from it. It may be used by any number of threads
/// and runtimes at once, and may outlive them.
class BRIDLE_API Kernel {
 public:
  /// In the order of the source.
  const std::vector<Declaration>& declarations() const noexcept;

 private:
  friend class Runtime;
  struct State;
  explicit Kernel(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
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
  /// After a failed run these hold unspecified values.
  std::map<std::string, MutableView, std::less<>> outputs;
  /// The domain, unless the kernel has its own. Without either: the shape of the first bound output or
  /// `inout`, or else of the first input.
  std::optional<Shape> shape;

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

/// No option changes a run's bits, work or verdict, but for the two limits.
struct RunOptions {
  std::string device = "auto";          ///< `auto`, `interp`, `cpu`, `gpu` or `gpu:N`.
  unsigned threads = 0;                 ///< 0: the cores that the process may use.
  std::optional<std::uint64_t> budget;  ///< In ops. A run that counts more fails with `over_budget`.
  /// In bytes, for all of a run's `emit`s together. A run that emits more fails with `over_output`.
  std::uint64_t emit_limit = std::uint64_t{16} << 30;
};

struct Decision {
  std::string choice;
  std::string reason;
};

/// How a job is run.
struct Plan {
  Decision device;
};

/// A range of elements whose data was on the device together.
struct Batch {
  std::uint64_t first = 0;
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;
};

struct Seconds {
  double open = 0;      ///< Opening the device, on its first use.
  double compile = 0;   ///< Making native code, on a kernel's first run on a device.
  double upload = 0;    ///< Converting inputs and, for a GPU, copying them to it.
  double run = 0;       ///< By the host's clock.
  double device = 0;    ///< The part of `run` in which a GPU was busy, by its own clock; else 0.
  double download = 0;  ///< Copying results to where the caller wants them.
};

/// A run that succeeded.
struct BRIDLE_API Report {
  std::uint64_t work = 0;
  std::uint64_t elements = 0;
  std::string device;  ///< `interp`, `cpu` or `gpu:N`.
  Seconds seconds;
  std::vector<Batch> batches;
  Plan plan;
  std::map<std::string, Array, std::less<>> results;  ///< Those that the caller did not bind, by Field.

  /// Throws `bad_input` if there is no such result.
  const Array& operator[](std::string_view name) const;
};

/// What is known before a run. A figure is absent if it depends on something that was not given.
struct Estimate {
  struct DefaultLimit {
    int line;
    int column;
    std::uint64_t turns;
  };
  std::optional<Shape> shape;  ///< Of the domain.
  std::optional<std::uint64_t> elements;
  std::optional<std::uint64_t> element_worst_case;  ///< In ops; saturates at 2^64 - 1.
  std::optional<std::uint64_t> worst_case;
  std::vector<std::string> missing;          ///< The inputs and params that a run would still need.
  std::vector<DefaultLimit> default_limits;  ///< The loops that need a limit and name none.
};

/// A form that a kernel takes on its way to a device.
enum class Stage : std::uint8_t { ir, llvm, assembly, spirv };

struct DeviceInfo {
  std::string device;   ///< What `RunOptions::device` takes: `interp`, `cpu` or `gpu:N`.
  std::string name;     ///< For people.
  std::string kind;     ///< `interpreter`, `cpu`, `discrete`, `integrated`, `virtual` or `software`.
  std::string driver;   ///< Empty for the interpreter.
  std::string problem;  ///< Why it cannot be used; empty if it can.
  std::vector<std::string> findings;  ///< What a GPU's self-test found, and what Bridle does about it.
};

struct RuntimeOptions {
  /// Runs GPUs under the Vulkan validation layer. A missing layer or a message from it is a `device_error`.
  bool validate_vulkan = false;
};

/// Owns the worker threads and the open devices, which it starts when first needed. Every method may be
/// called from any number of threads at once.
class BRIDLE_API Runtime {
 public:
  explicit Runtime(RuntimeOptions options = {});
  Runtime(Runtime&&) noexcept;
  Runtime& operator=(Runtime&&) noexcept;
  ~Runtime();

  /// Throws `compile_error`. Messages call the source `name`.
  Kernel compile(std::string_view source, std::string_view name = "kernel",
                 const CompileOptions& options = {}) const;

  Report run(const Kernel& kernel, const Arguments& arguments, const RunOptions& options = {});

  /// The worst case with these arguments, of which any may be left out. Reads no array and runs nothing.
  Estimate check(const Kernel& kernel, const Arguments& arguments = {}) const;

  /// The plan that `run` would follow. Arguments may be left out.
  Plan explain(const Kernel& kernel, const Arguments& arguments = {}, const RunOptions& options = {});

  /// A stage as text. Arguments may be left out; `spirv` is for the GPU that `options` names, if it names
  /// one.
  std::string emit(const Kernel& kernel, Stage stage, const Arguments& arguments = {},
                   const RunOptions& options = {});

  /// Opens every GPU to test it.
  std::vector<DeviceInfo> devices();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bridle
