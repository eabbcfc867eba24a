#include "backend/llvm/program.hpp"

#include "backend/llvm/bins.hpp"
#include "backend/llvm/runner.hpp"
#include "backend/threads.hpp"

#include <utility>
#include <vector>

namespace bridle::cpu {
namespace {

class Launch final : public backend::Launch {
 public:
  Launch(const Blueprint& blueprint, Entry entry, const backend::Job& job) : setup_(blueprint, entry, job) {}

  backend::Pace pace() const override {
    const Blueprint& blueprint = setup_.blueprint;
    return {.most_threads = backend::threads_that_fit(
                setup_.job, scratch_of_thread(blueprint, setup_.job, setup_.copies)),
            .granule = blueprint.shape.lanes(),
            .part = setup_.part,
            .narrows = true,
            .slice_ops = std::uint64_t{1} << 23,
            .least_part_ops = std::uint64_t{1} << 20};
  }

  backend::Tally run(backend::Range range, backend::Allowance allowance) override {
    return idle_.run(setup_, range, allowance);
  }

  void hand_in_tables(const collect::Workers& workers) override {
    const ir::Kernel& kernel = setup_.blueprint.kernel;
    for (std::size_t k = 0; k < kernel.tables.size(); ++k) {
      std::vector<const std::byte*> copies;
      idle_.for_each(
          [&](const Runner& runner) { std::ranges::copy(runner.bins(k), std::back_inserter(copies)); });
      merge_bins(kernel.tables[k], setup_.job.tables[k], copies, workers);
    }
    idle_.clear();
  }

  double finish(const collect::Workers& workers) override {
    collect::scan_outputs(setup_.blueprint.kernel, setup_.job.outputs, workers);
    return 0;
  }

 private:
  const Setup setup_;
  backend::Idle<Runner> idle_;
};

class Program final : public backend::Program {
 public:
  Program(Blueprint blueprint, LinkedCode code) : blueprint_(std::move(blueprint)), code_(std::move(code)) {}

  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override {
    return std::make_unique<Launch>(blueprint_, code_.entry, job);
  }

  std::vector<backend::Form> forms() const override {
    const unsigned own = blueprint_.shape.vectors;
    std::vector<backend::Form> all{{own}};
    // Much more than was chosen would take too long to compile.
    constexpr std::size_t most_widened_weight = 2400;
    const unsigned most = weight(blueprint_.function.body) <= most_widened_weight ? 2 * own : own;
    for (const unsigned vectors : {1U, 2U, 4U}) {
      if (vectors != own && vectors <= most) all.push_back({vectors});
    }
    return all;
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
