// Bridle's C++ API. Expected failures throw bridle::Error. The library has no global state to set up, prints
// nothing, and leaves the caller's floating-point mode as it was.
#pragma once

#include <bridle/array.hpp>
#include <bridle/error.hpp>

#include <cstdint>
#include <functional>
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

/// A name that a kernel declares.
struct Declaration {
  enum class Kind : std::uint8_t { input, param, output };
  std::string name;
  Kind kind;
  DataType type;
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

/// A param's value. It is converted to the param's type as an array's values are.
using Scalar = std::variant<bool, std::int64_t, double>;

/// What a run is given, by the kernel's names. It holds views, not copies.
struct Arguments {
  std::map<std::string, ArrayView, std::less<>> inputs;
  std::map<std::string, Scalar, std::less<>> params;
  /// Bridle allocates the outputs that are not here. After a failed run these hold unspecified values.
  std::map<std::string, MutableView, std::less<>> outputs;
  /// The domain. Without it: the shape of the first bound output, or else of the first input.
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

  Arguments& param(const std::string& name, Scalar value) {
    params[name] = value;
    return *this;
  }

 private:
  template <class View, class Range>
  static View view_of(Range& values) {
    return {std::ranges::data(values),
            data_type_of<std::ranges::range_value_t<Range>>(),
            {static_cast<std::int64_t>(std::ranges::size(values))}};
  }
};

/// No option changes a run's bits, work or verdict, but for the budget.
struct RunOptions {
  std::string device = "auto";          ///< `auto`, `interp`, `cpu`, `gpu` or `gpu:N`.
  unsigned threads = 0;                 ///< 0: the cores that the process may use.
  std::optional<std::uint64_t> budget;  ///< In ops. A run that counts more fails with `over_budget`.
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
  std::map<std::string, Array, std::less<>> results;  ///< The outputs that the caller did not bind.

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
  Kernel compile(std::string_view source, std::string_view name = "kernel") const;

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
