// Bridle's C++ API. Expected failures throw bridle::Error. The library has no global state to set up, prints
// nothing, and leaves the caller's floating-point mode as it was.
#pragma once

#include <bridle/admission.hpp>
#include <bridle/arguments.hpp>
#include <bridle/array.hpp>
#include <bridle/device.hpp>
#include <bridle/device_array.hpp>
#include <bridle/error.hpp>
#include <bridle/host.hpp>
#include <bridle/job.hpp>
#include <bridle/kernel.hpp>
#include <bridle/report.hpp>
#include <bridle/slot.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bridle {

BRIDLE_API std::string_view version();

struct RuntimeOptions {
  /// Runs GPUs under the Vulkan validation layer. A missing layer or a message from it is a `device_error`.
  bool validate_vulkan = false;
  Ledger ledger;
  unsigned threads = 0;  ///< That run jobs at once. 0: the cores that the process may use.
  Executor executor;     ///< If there is one, Bridle starts no thread.
  /// In bytes: the most that it may hold on each GPU, if that is less than the GPU's own budget.
  std::optional<std::uint64_t> device_memory;
  bool use_cache = true;  ///< The one on disk, under XDG_CACHE_HOME.
};

/// Owns the worker threads and the open devices, which it starts when first needed. Every method may be
/// called from any number of threads at once.
class BRIDLE_API Runtime {
 public:
  explicit Runtime(RuntimeOptions options = {});
  Runtime(Runtime&&) noexcept;
  Runtime& operator=(Runtime&&) noexcept;
  /// Cancels the submitted jobs and waits for them. Their handles stay valid.
  ~Runtime();

  Ledger ledger() const;

  /// For the kernels that are compiled from now on. Throws `bad_input`.
  void define(HostFunction function);

  /// Throws `compile_error`. Messages call the source `name`.
  Kernel compile(std::string_view source, std::string_view name = "kernel",
                 const CompileOptions& options = {}) const;

  /// Admits the job and runs it, with this thread as one of its workers.
  Report run(const Kernel& kernel, const Arguments& arguments, const RunOptions& options = {});
  Report run(Ticket ticket);

  /// Returns at once. It throws a wrong call or a refusal, and leaves the rest to the handle. The arrays must
  /// last until the job has ended.
  [[nodiscard]] JobHandle submit(const Kernel& kernel, Arguments arguments, RunOptions options = {});
  [[nodiscard]] JobHandle submit(Ticket ticket);

  /// Takes the job's share of the ledger, or throws the refusal. It never waits, and reads no array.
  [[nodiscard]] Ticket admit(const Kernel& kernel, Arguments arguments, RunOptions options = {});

  /// The worst case with these arguments, of which any may be left out. Reads no array and runs nothing.
  Estimate check(const Kernel& kernel, const Arguments& arguments = {}, const RunOptions& options = {}) const;

  /// The plan that `run` would follow. Arguments may be left out.
  Plan explain(const Kernel& kernel, const Arguments& arguments = {}, const RunOptions& options = {});

  /// A stage as text. Arguments may be left out; `spirv` is for the GPU that `options` names, if it names
  /// one.
  std::string emit(const Kernel& kernel, Listing stage, const Arguments& arguments = {},
                   const RunOptions& options = {});

  /// An array of zeros on one GPU, `gpu` or `gpu:N`. Throws `device_error` if it would pass the GPU's budget.
  DeviceArray device_array(DataType type, Shape shape, std::string_view device = "gpu");
  /// Or a copy of `values`.
  DeviceArray device_array(const ArrayView& values, std::string_view device = "gpu");

  /// Opens every GPU to test it.
  std::vector<DeviceInfo> devices();

  /// Measures each device that is named as in RunOptions, which takes seconds, and caches its figures. `auto`
  /// stands for the real GPUs, `cpu` and the software GPUs, in that order, without those that cannot be used.
  std::vector<Probe> probe(std::string_view device = "auto");

 private:
  friend struct Internals;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bridle
