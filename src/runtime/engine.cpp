#include "runtime/engine.hpp"

#include "schedule/share_loop.hpp"

namespace bridle::runtime {

using schedule::Scheduler;

Engine::Engine(const RuntimeOptions& options)
    : store(options.use_cache ? cache::default_folder() : ""),
      devices(options),
      fixed_threads_(options.threads),
      threads_(fixed_threads_ != 0 ? fixed_threads_ : Scheduler::available_cores()) {
  scheduler = std::make_shared<Scheduler>(threads_, options.executor);
}

Engine::~Engine() { scheduler->close(); }

plan::Choice Engine::choose(CompiledKernel& kernel, const Binding& binding, const RunOptions& options) const {
  return plan::choose_device(
      options.device, {.worst_case = binding.worst_case,
                       .kernel_size = kernel.checked.inlined_size,
                       .cpu_can_run = Devices::cpu_can_run(kernel.checked),
                       .cpu_code_ready = kernel.programs.contains({identity_, nullptr, binding.variant})});
}

const backend::Program& Engine::program(CompiledKernel& kernel, const backend::Variant& variant,
                                        const OpenDevice& device) {
  return kernel.programs.find({identity_, device.name == "cpu" ? nullptr : device.backend, variant},
                              [&] { return device.backend->compile(kernel.checked, variant); });
}

collect::Workers Engine::workers() const {
  return [weak = std::weak_ptr(scheduler), threads = threads_](
             std::uint64_t count, const std::function<void(std::uint64_t)>& task) {
    const std::shared_ptr<Scheduler> alive = weak.lock();
    alive ? share_loop(*alive, Priority::normal, threads, count, task) : collect::in_turn(count, task);
  };
}

unsigned Engine::threads_for(const RunOptions& options) const {
  if (options.threads == 0 || (fixed_threads_ != 0 && options.threads > threads_)) return threads_;
  if (options.threads > threads_) scheduler->allow_threads(options.threads);
  return options.threads;
}

}  // namespace bridle::runtime
