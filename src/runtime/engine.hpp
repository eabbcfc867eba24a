// What a runtime's jobs share. Thread-safe.
#pragma once

#include "cache/store.hpp"
#include "runtime/assignment.hpp"
#include "runtime/devices.hpp"
#include "schedule/scheduler.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace bridle::runtime {

class Engine {
 public:
  explicit Engine(const RuntimeOptions& options);
  /// No job may be live.
  ~Engine();

  std::shared_ptr<Dossier> dossier(CompiledKernel& kernel, const backend::Variant& variant,
                                   Origin origin) const;
  std::shared_ptr<Dossier> dossier(const Assignment& job) const {
    return dossier(*job.kernel, job.binding.variant, job.options.origin);
  }
  /// Has the dossier's `cpu` make its program on another thread, unless that has been asked for before.
  void compile_meanwhile(std::shared_ptr<CompiledKernel> kernel, std::shared_ptr<Dossier> dossier,
                         Priority priority);

  /// From this runtime's last probe of the device, or else the cache's.
  std::optional<Probe> speeds_of(const DeviceInfo& device);
  void keep_speeds(const DeviceInfo& device, const Probe& probe);

  /// How many may work on a job at once. Unless the host fixed their number, a job may ask for more than
  /// there are cores.
  unsigned threads_for(const RunOptions& options) const;

  /// For work that belongs to no job. It may outlive this.
  collect::Workers workers() const;

  const cache::Store store;
  Devices devices;
  std::shared_ptr<schedule::Scheduler> scheduler;

 private:
  std::mutex mutex_;
  std::map<std::string, std::optional<Probe>> speeds_;
  const unsigned fixed_threads_;
  const unsigned threads_;
  const std::shared_ptr<const void> identity_ = std::make_shared<char>();
};

}  // namespace bridle::runtime
