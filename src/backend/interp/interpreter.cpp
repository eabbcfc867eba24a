#include "backend/interp/interpreter.hpp"

#include "backend/interp/machine.hpp"
#include "ir/evaluate.hpp"

namespace bridle::interp {
namespace {

class Launch final : public backend::Launch {
 public:
  Launch(const ir::Kernel& kernel, const ir::Function& entry, const backend::Job& job)
      : task_{kernel, entry, job, ir::evaluate_prologue(entry, kernel.library, job.arguments)} {}

  backend::Pace pace() const override {
    return {.most_threads = ~0U, .granule = block_lanes, .part = 256 * block_lanes};
  }
  backend::Tally run(backend::Range range, backend::Allowance allowance) override {
    backend::Tally tally = run_range(task_, range, allowance.budget);
    tally.elements = range.count;
    return tally;
  }
  double finish(const collect::Workers& workers) override {
    collect::scan_outputs(task_.kernel, task_.job.outputs, workers);
    return 0;
  }

 private:
  Task task_;
};

class Program final : public backend::Program {
 public:
  Program(const ir::Kernel& kernel, const ir::Function& entry) : kernel_(kernel), entry_(entry) {}

  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override {
    return std::make_unique<Launch>(kernel_, entry_, job);
  }

 private:
  const ir::Kernel& kernel_;
  const ir::Function& entry_;
};

}  // namespace

std::unique_ptr<backend::Program> Interpreter::compile(const ir::Kernel& kernel,
                                                       const backend::Variant& /*variant*/) {
  return interpret(kernel, kernel.entry);
}

std::unique_ptr<backend::Program> interpret(const ir::Kernel& kernel, const ir::Function& entry) {
  return std::make_unique<Program>(kernel, entry);
}

}  // namespace bridle::interp
