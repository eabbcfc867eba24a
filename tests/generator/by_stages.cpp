#include "generator/by_stages.hpp"

namespace bridle::test {
namespace {

using Kind = Declaration::Kind;
using Arrays = std::map<std::string, Values>;

Job job_of_stage(const Kernel& stage, const Job& whole, const Arrays& arrays) {
  Job job{.shape = whole.shape, .threads = 1};
  for (const Declaration& declared : stage.declarations()) {
    if (declared.kind != Kind::input && declared.kind != Kind::param &&
        whole.result_shapes.contains(declared.name))
      job.result_shapes[declared.name] = whole.result_shapes.at(declared.name);
    for (const Field& field : declared.fields) {
      const std::string& name = field.name;
      if (declared.kind == Kind::input || declared.kind == Kind::inout) job.inputs[name] = arrays.at(name);
      if (declared.kind == Kind::param && arrays.contains(name))
        job.params.emplace(name, param_of(arrays.at(name)));
      if (declared.kind == Kind::param && whole.params.contains(name))
        job.params.emplace(name, whole.params.at(name));
    }
  }
  return job;
}

void feed(const PipelineOptions::Feed& feed, Arrays& arrays) {
  for (const auto& [name, values] : Arrays(arrays)) {
    if (name.substr(0, name.find('.')) == feed.result)
      arrays[feed.input + name.substr(feed.result.size())] = values;
  }
}

}  // namespace

Outcome run_by_stages(const Kernel& pipeline, const std::vector<Kernel>& stages,
                      const PipelineOptions& options, const Job& job) {
  Outcome all;
  Arrays arrays = job.inputs;
  for (std::uint64_t step = 1; step <= options.repeat; ++step) {
    for (std::size_t k = 0; k < options.feeds.size() && step > 1; ++k) feed(options.feeds[k], arrays);
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      Outcome outcome = run_job(stages[stage], job_of_stage(stages[stage], job, arrays), "interp");
      outcome.facts["stage"] = static_cast<std::int64_t>(stage + 1);
      outcome.facts["step"] = static_cast<std::int64_t>(step);
      if (outcome.status != Status::ok) return outcome;
      all.work += outcome.work;
      for (auto& [name, values] : outcome.outputs) arrays[name] = std::move(values);
    }
  }
  for (const Declaration& declared : pipeline.declarations()) {
    if (declared.kind == Kind::input || declared.kind == Kind::param) continue;
    for (const Field& field : declared.fields) all.outputs[field.name] = arrays.at(field.name);
  }
  return all;
}

}  // namespace bridle::test
