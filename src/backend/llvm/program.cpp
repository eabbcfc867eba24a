#include "backend/llvm/program.hpp"

#include "backend/llvm/bins.hpp"
#include "backend/llvm/runner.hpp"

#include <list>
#include <mutex>
#include <utility>
#include <vector>

namespace bridle::cpu {
namespace {

class Launch final : public backend::Launch {
 public:
  Launch(const Blueprint& blueprint, Entry entry, const backend::Job& job) : setup_(blueprint, entry, job) {}

  backend::Pace pace() const override {
    return {.most_threads = ~0U, .granule = setup_.blueprint.shape.lanes(), .part = setup_.part};
  }

  // Runners are kept for later parts, so there are never more of them than threads.
  backend::Tally run(backend::Range range, backend::Allowance allowance) override {
    std::list<Runner> mine;
    std::unique_lock lock(mutex_);
    if (!idle_.empty()) mine.splice(mine.begin(), idle_, idle_.begin());
    lock.unlock();
    if (mine.empty()) mine.emplace_back(setup_);
    backend::Tally tally = mine.front().run(range, allowance.budget);
    tally.elements = range.count;
    lock.lock();
    idle_.splice(idle_.begin(), mine);
    return tally;
  }

  double finish(const collect::Workers& workers) override {
    const ir::Kernel& kernel = setup_.blueprint.kernel;
    for (std::size_t k = 0; k < kernel.tables.size(); ++k) {
      std::vector<const std::byte*> copies;
      for (const Runner& runner : idle_) std::ranges::copy(runner.bins(k), std::back_inserter(copies));
      merge_bins(kernel.tables[k], setup_.job.tables[k], copies, workers);
    }
    idle_.clear();
    collect::scan_outputs(kernel, setup_.job.outputs, workers);
    return 0;
  }

 private:
  const Setup setup_;
  std::mutex mutex_;
  std::list<Runner> idle_;
};

class Program final : public backend::Program {
 public:
  Program(Blueprint blueprint, LinkedCode code) : blueprint_(std::move(blueprint)), code_(std::move(code)) {}

  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override {
    return std::make_unique<Launch>(blueprint_, code_.entry, job);
  }

 private:
  Blueprint blueprint_;
  LinkedCode code_;
};

}  // namespace

std::unique_ptr<backend::Program> make_program(Blueprint blueprint, LinkedCode code) {
  return std::make_unique<Program>(std::move(blueprint), std::move(code));
}

}  // namespace bridle::cpu
