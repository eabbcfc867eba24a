#include "backend/interp/interpreter.hpp"

#include "backend/interp/machine.hpp"
#include "backend/threads.hpp"

namespace bridle::interp {
namespace {

class Launch final : public backend::Launch {
 public:
  Launch(const ir::Kernel& kernel, const ir::Function& entry, const backend::Job& job)
      : task_(kernel, entry, job) {}

  backend::Pace pace() const override {
    return {.most_threads = backend::threads_that_fit(task_.job, task_.thread_bytes),
            .granule = task_.width,
            .part = std::uint64_t{1} << 15,
            .narrows = true,
            .slice_ops = std::uint64_t{1} << 17};
  }
  backend::Tally run(backend::Range range, backend::Allowance allowance) override {
    return idle_.run(task_, range, allowance);
  }
  void hand_in_tables(const collect::Workers& /*workers*/) override {
    idle_.for_each([](Machine& machine) { machine.merge_tables(); });
    idle_.clear();
  }
  double finish(const collect::Workers& workers) override {
    collect::scan_outputs(task_.kernel, task_.job.outputs, workers);
    return 0;
  }

 private:
  const Task task_;
  backend::Idle<Machine> idle_;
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
