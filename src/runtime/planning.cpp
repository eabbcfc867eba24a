#include "runtime/planning.hpp"

#include "runtime/device_memory.hpp"
#include "runtime/pipeline/survey.hpp"
#include "runtime/views.hpp"

#include <algorithm>

namespace bridle::runtime {
namespace {

using Kind = Declaration::Kind;

const DeviceMemory* device_array_of(const BoundField& field) {
  if (field.output != nullptr && field.output->on_device != nullptr) return field.output->on_device;
  return field.input != nullptr ? field.input->on_device : nullptr;
}

bool holds_arrays(const std::string& gpu, const Binding& binding) {
  return std::ranges::any_of(binding.arrays, [&](const BoundArray& array) {
    return std::ranges::any_of(array.fields, [&](const BoundField& field) {
      const DeviceMemory* memory = device_array_of(field);
      return memory != nullptr && memory->device == gpu;
    });
  });
}

plan::Placement place(Engine& engine, const Assignment& job, const plan::JobFacts& facts, Dossier& dossier) {
  if (std::optional<plan::Device> named = plan::parse_device(job.options.device)) return {std::move(*named)};
  const std::uint64_t worst_case = facts.worst_case.value_or(0);
  plan::Machine machine{.has_cpu = engine.devices.has_cpu() && dossier.native != Dossier::Native::failed,
                        .interp = dossier.interp.experience(worst_case),
                        .cpu = dossier.cpu.experience(worst_case)};
  const bool are_listed = engine.devices.has_listed_gpus();
  if (job.shuns_gpus || dossier.has_failed_on_gpu || !gpus_are_worth_a_look(facts, machine, are_listed) ||
      !(are_listed || Devices::may_have_real_gpu()))
    return plan::place(facts, machine);

  for (const auto& [index, info, backend] : engine.devices.real_gpus()) {
    machine.gpus.push_back(
        {index, info.kind == "discrete", backend != nullptr, holds_arrays(info.device, job.binding),
         engine.speeds_of(info),
         backend != nullptr ? dossier.on_gpu(*backend).experience(worst_case) : plan::Experience()});
  }
  if (machine.has_cpu && !machine.gpus.empty() && machine.cpu.seconds_per_op == 0)
    machine.cpu_probe = engine.speeds_of(engine.devices.describe("cpu"));
  return plan::place(facts, machine);
}

plan::DeviceFacts device_facts(const Assignment& job, const Crew& crew, const plan::JobFacts& facts) {
  const Crew::Member& first = crew.members().front();
  plan::DeviceFacts device{.kind = crew.kind(), .devices = crew.members().size()};
  if (device.kind == plan::Device::Kind::interp) return device;
  device.experience = first.docket->experience(facts.worst_case.value_or(0));
  for (const Crew::Member& member : crew.members()) device.mends |= member.docket->mends();
  if (!crew.is_on_gpus()) {
    device.run_seconds = cpu_run_seconds(facts, device.experience);
    return device;
  }
  device.has_worker =
      std::min(first.backend->room_for_jobs(), job.options.device_memory.value_or(saturated)) >=
      backend::least_room_for_worker;
  plan::JobFacts computing = facts;
  computing.sent_bytes = computing.fetched_bytes = computing.resident_bytes = 0;
  device.run_seconds =
      gpu_run_seconds(computing, {.experience = device.experience}, device.experience.share_counted);
  return device;
}

void plan_after_dispatch(const Assignment& job, const Crew& crew, plan::DeviceFacts device,
                         plan::Record& record) {
  device.experience.is_checked = std::ranges::all_of(crew.members(), [&](const Crew::Member& member) {
    return member.docket->findings().is_checked[record.dispatch.is_on ? 1 : 0];
  });
  record.accuracy = choose_accuracy(record.job, device, job.forced);
  record.autotune = record.dispatch.is_on ? plan::Choice{false, "the resident worker has no variants"}
                                          : choose_autotune(record.job, device, job.forced);
}

void add_array_facts(const ir::Kernel& kernel, const Binding& binding, plan::JobFacts& facts) {
  for (std::size_t k = 0; k < kernel.declared.size(); ++k) {
    const ir::Declared& declared = kernel.declared[k];
    const BoundArray& array = binding.arrays[k];
    if (!array.shape || declared.kind == Kind::param) continue;
    const std::uint64_t all_cells = count_of(*array.shape, {});
    const std::uint64_t cells = declared.kind == Kind::scatter ? all_cells : own_share(all_cells, binding);
    const std::uint64_t seen_cells =
        is_cut(declared, array, binding) ? count_of(*delivered_shape(declared, array, binding), {}) : cells;
    for (std::size_t field = 0; field < declared.fields.size(); ++field) {
      const std::uint64_t each = value_bytes(declared.fields[field]);
      const std::uint64_t bytes = saturating_mul(cells, each);
      const bool is_resident = device_array_of(array.fields[field]) != nullptr;
      const bool is_read = declared.kind == Kind::input || declared.kind == Kind::inout;
      saturating_grow(facts.touched_bytes, bytes);
      if (is_resident || is_read)
        saturating_grow(is_resident ? facts.resident_bytes : facts.sent_bytes, bytes);
      if (declared.kind == Kind::input) continue;
      const std::uint64_t seen =
          is_resident && has_domain_shape(declared.kind) ? 0 : saturating_mul(seen_cells, each);
      if (has_domain_shape(declared.kind) && facts.elements > 0)
        saturating_grow(facts.element_bytes, bytes / facts.elements);
      saturating_grow(facts.visible_bytes, seen);
      saturating_grow(facts.fetched_bytes, seen);
      saturating_grow(facts.unseen_bytes, bytes - seen);
      if (declared.kind == Kind::scatter && !binding.survey)
        saturating_grow(facts.table_bytes,
                        saturating_mul(cells, cell_bytes(kernel.tables[declared.first + field])));
    }
  }
}

}  // namespace

plan::JobFacts job_facts(const Engine& engine, const Assignment& job) {
  const Binding& binding = job.binding;
  plan::JobFacts facts = job.kernel->facts;
  facts.worst_case = binding.worst_case;
  facts.element_worst_case = binding.element_worst_case.value_or(0);
  facts.elements = own_elements(binding).count;
  facts.threads = engine.threads_for(job.options);
  facts.most_emitted_bytes = saturating_mul(binding.element_emitted_bytes, facts.elements);
  add_array_facts(job.kernel->checked, binding, facts);
  if (binding.survey) binding.survey->add_facts(facts);
  return facts;
}

plan::Record begin_plan(Engine& engine, const Assignment& job, Dossier& dossier) {
  plan::Record record{.job = job_facts(engine, job),
                      .traced_element = job.forced.traced.value_or(0),
                      .source_hash = job.kernel->source_hash};
  record.placement = place(engine, job, record.job, dossier);
  record.provenance = choose_provenance(record.job, job.forced);
  record.layout = choose_layout(record.job, job.forced, job.binding.survey != nullptr);
  record.readback = choose_readback(record.job, job.forced);
  return record;
}

void plan_for_crew(const Assignment& job, const Crew& crew, plan::Record& record) {
  const plan::DeviceFacts device = device_facts(job, crew, record.job);
  record.dispatch = choose_dispatch(record.job, device, job.forced);
  plan_after_dispatch(job, crew, device, record);
  crew.describe(record);
}

void plan_without_worker(const Assignment& job, const Crew& crew, plan::Record& record) {
  record.dispatch = {false,
                     "the job does not fit the resident worker's memory, steps or ways with device arrays"};
  plan_after_dispatch(job, crew, device_facts(job, crew, record.job), record);
}

}  // namespace bridle::runtime
