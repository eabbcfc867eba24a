#include "native/harness.hpp"

#include "backend/interp/interpreter.hpp"
#include "lang/compile.hpp"
#include "runtime/staged_job.hpp"
#include "schedule/dealer.hpp"
#include "schedule/share_loop.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace bridle::test {
namespace {

class Borrowed final : public backend::Program {
 public:
  explicit Borrowed(const backend::Program& program) : program_(program) {}
  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override {
    return program_.launch(job);
  }

 private:
  const backend::Program& program_;
};

struct Pool {
  explicit Pool(unsigned threads)
      : scheduler(std::make_shared<schedule::Scheduler>(threads, nullptr)),
        workers([this, threads](std::uint64_t count, const auto& task) {
          share_loop(*scheduler, Priority::normal, threads, count, task);
        }) {}
  ~Pool() { scheduler->close(); }

  std::shared_ptr<schedule::Scheduler> scheduler;
  collect::Workers workers;
};

backend::Tally run_parts(backend::Launch& launch, const backend::Job& job, const collect::Workers& workers,
                         unsigned threads) {
  schedule::Dealer dealer(launch.pace(), job.elements, job.element_worst_case, saturated, threads);
  std::mutex mutex;
  backend::Tally total;
  workers(threads, [&](std::uint64_t /*thread*/) {
    std::unique_lock lock(mutex);
    while (const auto part = dealer.deal()) {
      lock.unlock();
      backend::Tally tally = launch.run(part->range, part->allowance);
      lock.lock();
      dealer.take_back(*part, tally.work, tally.elements);
      total.merge(std::move(tally));
    }
  });
  return total;
}

}  // namespace

std::unique_ptr<backend::Program> on_interpreter(const ir::Kernel& kernel,
                                                 const backend::Variant& /*variant*/) {
  return interp::interpret(kernel, kernel.entry);
}

MakeProgram on_cpu(const cpu::Tuning& tuning) {
  using Programs = std::map<backend::Variant, std::unique_ptr<backend::Program>>;
  return [tuning, programs = std::make_shared<Programs>()](const ir::Kernel& kernel,
                                                           const backend::Variant& variant) {
    std::unique_ptr<backend::Program>& program = (*programs)[variant];
    if (!program) program = cpu::Cpu(tuning).compile(kernel, variant);
    return std::make_unique<Borrowed>(*program);
  };
}

Subject::Subject(const std::string& text) : source_("kernel", text), kernel_(lang::compile(source_)) {}

Outcome Subject::run(const Job& job, const MakeProgram& make, const Outcome& like) const {
  Arguments arguments{.params = job.params, .shape = job.shape};
  std::map<std::string, GuardedArray> inputs;
  for (const auto& [name, values] : job.inputs)
    arguments.inputs[name] = inputs.try_emplace(name, values, job.guard).first->second.view();
  std::map<std::string, GuardedArray> outputs;
  for (const ir::Declared& declared : kernel_.declared) {
    if (declared.kind == Declaration::Kind::emit || declared.kind == Declaration::Kind::inout || !job.shape)
      continue;
    for (const Field& field : declared.fields) {
      const auto known = like.outputs.find(field.name);
      if (known == like.outputs.end()) continue;
      arguments.outputs[field.name] =
          outputs.try_emplace(field.name, field.type, known->second.shape, job.guard)
              .first->second.mutable_view();
    }
  }

  const runtime::Binding binding = runtime::bind(kernel_, source_, arguments);
  const unsigned threads = std::max(job.threads, 1U);
  const Pool pool(threads);
  const collect::Workers& workers = pool.workers;
  runtime::StagedJob staged(kernel_, binding, {}, workers);
  backend::Tally tally;
  if (*binding.elements > 0) {
    const std::unique_ptr<backend::Program> program = make(kernel_, binding.variant);
    const std::unique_ptr<backend::Launch> launch = program->launch(staged.job());
    tally = run_parts(*launch, staged.job(), workers, threads);
    launch->hand_in_tables(workers);
    launch->finish(workers);
  }

  Outcome outcome{.work = tally.work};
  if (tally.fault) {
    outcome.facts = {{"element", tally.fault->element},
                     {"site", std::uint64_t{tally.fault->site}},
                     {"detail", tally.fault->detail}};
  }
  for (const auto& [name, array] : staged.deliver(std::move(tally)))
    outcome.outputs[name] = values_in(array.view());
  staged.copy_out(workers);
  for (const auto& [name, array] : outputs) {
    if (!array.surroundings_intact()) throw std::logic_error("the run wrote outside " + name);
    outcome.outputs[name] = values_in(array.view());
  }
  return outcome;
}

}  // namespace bridle::test
