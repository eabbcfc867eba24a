#include "runtime/engine.hpp"

#include "runtime/guarded.hpp"
#include "schedule/share_loop.hpp"

namespace bridle::runtime {
namespace {

// It owns all that it uses, since a host's executor may run it after the runtime has gone.
class Compiling final : public schedule::Work {
 public:
  Compiling(Devices devices, cache::Store store, std::shared_ptr<CompiledKernel> kernel,
            std::shared_ptr<Dossier> dossier)
      : devices_(std::move(devices)),
        store_(std::move(store)),
        kernel_(std::move(kernel)),
        dossier_(std::move(dossier)) {}

  bool step() noexcept override {
    dossier_->native = Dossier::Native::begun;
    try {
      guarded([&] {
        backend::Backend& cpu = *devices_.open({plan::Device::Kind::cpu}, collect::in_turn)[0].backend;
        dossier_->cpu.meet(cpu, store_);
        dossier_->cpu.program(cpu, dossier_->cpu.findings().winner);
      });
    } catch (...) {
      dossier_->native = Dossier::Native::failed;
    }
    return false;
  }

 private:
  Devices devices_;
  cache::Store store_;
  std::shared_ptr<CompiledKernel> kernel_;
  std::shared_ptr<Dossier> dossier_;
};

constexpr double Probe::* kept_figures[] = {
    &Probe::read_bytes_per_second,     &Probe::write_bytes_per_second, &Probe::upload_bytes_per_second,
    &Probe::download_bytes_per_second, &Probe::launch_seconds,         &Probe::ops_per_second};
using Figures = std::array<double, std::size(kept_figures)>;

cache::Key key_of(const DeviceInfo& device) {
  return cache::Key("probe 1").add(device.name).add(device.driver);
}

}  // namespace

using schedule::Scheduler;

Engine::Engine(const RuntimeOptions& options)
    : store(options.use_cache && !cache::build_id().empty() ? cache::default_folder() : ""),
      devices(options, store),
      fixed_threads_(options.threads),
      threads_(fixed_threads_ != 0 ? fixed_threads_ : Scheduler::available_cores()) {
  scheduler = std::make_shared<Scheduler>(threads_, options.executor);
}

Engine::~Engine() { scheduler->close(); }

std::shared_ptr<Dossier> Engine::dossier(CompiledKernel& kernel, const backend::Variant& variant,
                                         Origin origin) const {
  if (origin == Origin::host) return kernel.dossiers.find(identity_, kernel.checked, variant);
  backend::Variant untrusted = variant;
  untrusted.is_untrusted = true;
  return kernel.dossiers.find(identity_, kernel.checked, untrusted);
}

void Engine::compile_meanwhile(std::shared_ptr<CompiledKernel> kernel, std::shared_ptr<Dossier> dossier,
                               Priority priority) {
  auto unasked = Dossier::Native::unasked;
  if (!dossier->native.compare_exchange_strong(unasked, Dossier::Native::asked)) return;
  // The thread that is kept for urgent jobs must stay free.
  scheduler->request(std::make_shared<Compiling>(devices, store, std::move(kernel), std::move(dossier)),
                     std::min(priority, Priority::high));
}

std::optional<Probe> Engine::speeds_of(const DeviceInfo& device) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = speeds_.try_emplace(device.device);
  const std::optional<Figures> figures = is_new ? store.load_as<Figures>(key_of(device)) : std::nullopt;
  if (figures) entry->second.emplace();
  for (std::size_t k = 0; figures && k < figures->size(); ++k)
    *entry->second.*kept_figures[k] = (*figures)[k];
  return entry->second;
}

void Engine::keep_speeds(const DeviceInfo& device, const Probe& probe) {
  Figures figures{};
  for (std::size_t k = 0; k < figures.size(); ++k) figures[k] = probe.*kept_figures[k];
  store.save_as(key_of(device), figures);
  const std::scoped_lock lock(mutex_);
  speeds_[device.device] = probe;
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
