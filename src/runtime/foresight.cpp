#include "runtime/foresight.hpp"

#include "base/deep_stack.hpp"
#include "base/failure.hpp"
#include "runtime/pipeline/fuse.hpp"
#include "runtime/pipeline/survey.hpp"
#include "runtime/planning.hpp"

namespace bridle::runtime {
namespace {

// Calls `visit` with the assignment of each kernel that the job is run as.
template <class Visit>
void for_each_kernel(const Assignment& job, const Grouping& grouping, const Visit& visit) {
  const Survey* const survey = job.binding.survey.get();
  if (survey == nullptr) return visit(job);
  std::size_t first = 0;
  for (const std::size_t end : grouping.ends) {
    const std::shared_ptr<CompiledKernel> kernel = survey->pipeline.kernel_for(first, end);
    std::vector<const Binding*> stages;
    for (; first < end; ++first) stages.push_back(&survey->stages[first]->binding);
    const Binding binding = stages.size() == 1 ? *stages[0] : fuse_bindings(kernel->checked, stages);
    visit(Assignment{kernel, binding, job.options, job.forced});
  }
}

Grouping grouping_of(const Assignment& job) {
  return job.binding.survey ? job.binding.survey->group(job.forced) : Grouping();
}

}  // namespace

plan::Record foresee(Engine& engine, const Assignment& job) {
  plan::Record record = begin_plan(engine, job, *engine.dossier(job));
  const plan::Placement& placement = record.placement;
  const bool ends_on_cpu = placement.compiles_meanwhile && placement.cpu_seconds < placement.interp_seconds;
  const collect::Workers workers = engine.workers();
  const Grouping grouping = grouping_of(job);
  for_each_kernel(job, grouping, [&](const Assignment& part) {
    const std::shared_ptr<Dossier> dossier = engine.dossier(part);
    plan::Record own{.job = job_facts(engine, part), .placement = placement, .provenance = record.provenance};
    BatchLog unused;
    Crew crew(engine, part, *dossier, workers, unused);
    crew.open(ends_on_cpu ? plan::Device{plan::Device::Kind::cpu} : placement.device);
    crew.replace_if_empty();
    plan_for_crew(part, crew, own);
    add_launch(own, record);
  });
  if (!job.binding.survey) return record;
  record_fusion(*job.kernel->pipeline, job.forced, grouping.ends.size(), grouping.first_hazard, record);
  record.temporary_bytes.reset();
  return record;
}

std::string code_of(Engine& engine, const Assignment& job, Listing stage) {
  const plan::Device device = begin_plan(engine, job, *engine.dossier(job)).placement.device;
  std::string code;
  for_each_kernel(job, grouping_of(job), [&](const Assignment& part) {
    const auto emit = [&] {
      return engine.devices.emit(part.kernel->checked, part.binding.variant, stage, device);
    };
    code += (code.empty() ? "" : "\n") + DeepStack().run(emit);
  });
  return code;
}

}  // namespace bridle::runtime
