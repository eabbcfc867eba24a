// A plan as its reader gets it. A figure keeps its name for ever.
#include "plan/choices.hpp"

#include "base/saturating.hpp"

#include <algorithm>

namespace bridle::plan {
namespace {

constexpr std::uint64_t rules_version = 1;

Decision decided(const Choice& choice, const char* on, const char* off) {
  return {choice.is_on ? on : off, choice.reason};
}

Decision describe_device(const Record& record) {
  const Placement& placement = record.placement;
  Decision device{record.device, record.device_note.empty() ? placement.reason : record.device_note};
  if (record.job.worst_case && !record.job.is_open) device.figures["worst_case"] = *record.job.worst_case;
  for (const auto& [name, seconds] : {std::pair("interp_seconds", placement.interp_seconds),
                                      {"cpu_seconds", placement.cpu_seconds},
                                      {"gpu_seconds", placement.gpu_seconds}}) {
    if (seconds > 0 && record.job.worst_case) device.figures[name] = seconds;
  }
  return device;
}

Decision describe_readback(const Record& record) {
  const JobFacts& job = record.job;
  const std::uint64_t emitted = record.emitted_bytes.value_or(job.most_emitted_bytes);
  Decision readback = decided(record.readback, "trimmed", "full");
  readback.figures = {
      {"visible_bytes", saturating_add(job.visible_bytes, emitted)},
      {"avoided_bytes", saturating_add(record.readback.is_on ? job.unseen_bytes : 0,
                                       job.most_emitted_bytes - std::min(emitted, job.most_emitted_bytes))}};
  return readback;
}

}  // namespace

Plan describe(const Record& record) {
  const JobFacts& job = record.job;
  Plan plan{.device = describe_device(record),
            .fusion = decided(record.fusion, "fused", "isolated"),
            .dispatch = decided(record.dispatch, "persistent_runtime", "compiled_pipeline"),
            .accuracy = decided(record.accuracy, "shadow_reference", "direct"),
            .autotune = decided(record.autotune, "measure_variants", "declared_shape"),
            .provenance = decided(record.provenance, "gpu_trace", "minimal"),
            .layout = decided(record.layout, job.has_arrays ? "static" : "empty", "dynamic"),
            .readback = describe_readback(record)};
  if (!record.fusion_note.empty()) plan.fusion.reason = record.fusion_note;
  plan.fusion.figures = {{"stages", record.stages}, {"kernels", record.kernels}};
  plan.dispatch.figures = {{"operations", job.operations}, {"elements", job.elements}};
  plan.accuracy.figures = {{"checked_elements", record.checked_elements}};
  plan.autotune.figures = {{"variants_timed", record.forms_timed}};
  if (!record.form.empty()) plan.autotune.figures["winner"] = record.form;
  plan.provenance.figures.insert(
      {{"source_hash", *record.source_hash}, {"rules", rules_version}, {"device", record.device}});
  if (record.provenance.is_on) plan.provenance.figures["element"] = record.traced_element;
  if (record.temporary_bytes) plan.layout.figures["temporary_bytes"] = *record.temporary_bytes;
  return plan;
}

}  // namespace bridle::plan
