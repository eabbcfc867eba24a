// What a runtime's jobs share. Thread-safe.
#pragma once

#include "cache/store.hpp"
#include "runtime/compiled_kernel.hpp"
#include "runtime/devices.hpp"
#include "schedule/scheduler.hpp"

#include <memory>

namespace bridle::runtime {

class Engine {
 public:
  explicit Engine(const RuntimeOptions& options);
  /// No job may be live.
  ~Engine();

  plan::Choice choose(CompiledKernel& kernel, const Binding& binding, const RunOptions& options) const;

  /// It is made on first use.
  const backend::Program& program(CompiledKernel& kernel, const backend::Variant& variant,
                                  const OpenDevice& device);

  /// How many may work on a job at once. Unless the host fixed their number, a job may ask for more than
  /// there are cores.
  unsigned threads_for(const RunOptions& options) const;

  /// For work that belongs to no job. It may outlive this.
  collect::Workers workers() const;

  const cache::Store store;
  Devices devices;
  std::shared_ptr<schedule::Scheduler> scheduler;

 private:
  const unsigned fixed_threads_;
  const unsigned threads_;
  const std::shared_ptr<const void> identity_ = std::make_shared<char>();
};

inline Plan public_plan(const plan::Choice& choice) { return {{choice.device.name(), choice.reason}}; }

}  // namespace bridle::runtime
