#include "generator/data.hpp"
#include "generator/generate.hpp"
#include "generator/writer.hpp"

#include <algorithm>
#include <set>

namespace bridle::test {
namespace {

using Kind = Declaration::Kind;

void give_own_names(Signature& signature, std::size_t stage) {
  const std::string suffix = "_" + std::to_string(stage);
  for (auto& input : signature.inputs) input.name += suffix;
  for (auto& param : signature.params) param.name += suffix;
  for (auto& result : signature.results) result.name += suffix;
  signature.trace.name += suffix;
}

bool is_plain_array(const Signature::Result& result) {
  return !result.is_collector() && result.sizes.empty();
}

// For a stage that takes its domain from an inout, or that should be fused with one.
void read_only_at_own(Signature& signature) {
  signature.indices_may_fault = false;
  for (auto& input : signature.inputs)
    input = {input.name, input.type, signature.axes(), Fit::exact, "", true};
}

class Wiring {
 public:
  explicit Wiring(Random& random) : random_(random) {}

  void add(Signature stage) {
    give_own_names(stage, stages.size());
    bool takes_inout = false;
    std::vector<Signature::Result> given = stage.results;
    given.push_back(stage.trace);
    for (Signature::Result result : results_) {
      const bool suits_param =
          result.kind == Kind::reduce && (result.operation == "min" || result.operation == "max");
      if (!(suits_param || is_plain_array(result)) || random_.percent(30)) continue;
      if (suits_param) {
        stage.params.push_back({result.name, result.type, false});
      } else if (random_.percent(25)) {
        result.kind = Kind::inout;
        stage.results.push_back(result);
        takes_inout = true;
      } else {
        stage.inputs.push_back({result.name, result.type, stage.axes(), Fit::exact, "", random_.percent(85)});
        if (random_.percent(30)) options.keep.push_back(result.name);
      }
    }
    if (takes_inout || random_.percent(30)) read_only_at_own(stage);
    results_.insert(results_.end(), given.begin(), given.end());
    stages.push_back(std::move(stage));
  }

  void repeat() {
    options.repeat = random_.between(2, 3);
    const Signature::Result result = random_.pick(results_);
    if (!is_plain_array(result)) return;
    stages[0].inputs.push_back({"fed", result.type, stages[0].axes(), Fit::exact, "", random_.percent(50)});
    options.feeds.push_back({result.name, "fed"});
  }

  std::vector<Signature> stages;
  PipelineOptions options;

 private:
  Random& random_;
  std::vector<Signature::Result> results_;
};

Job job_for(Random& random, const Wiring& wiring, int elements) {
  Job all;
  const std::uint64_t seed = random.next();
  std::set<std::string> results;
  for (const Signature& stage : wiring.stages) {
    Random own(seed);  // So that all have one domain and one count.
    Job job = random_job(own, stage, elements);
    const auto is_wired = [&](const auto& entry) {
      return results.contains(entry.first.substr(0, entry.first.find('.')));
    };
    std::erase_if(job.inputs, is_wired);
    std::erase_if(job.params, is_wired);
    job.inputs.merge(all.inputs);
    job.params.merge(all.params);
    job.result_shapes.merge(all.result_shapes);
    all = std::move(job);
    results.insert(stage.trace.name);
    for (const auto& result : stage.results) results.insert(result.name);
  }
  return all;
}

void force_random_plan(Random& random, Job& job) {
  const auto force = [&](const char* key, int percent, const char* choice) {
    if (random.percent(percent)) job.force[key] = choice;
  };
  force("fusion", 20, "isolated");
  force("dispatch", 35, "persistent_runtime");
  force("accuracy", 25, "shadow_reference");
  force("autotune", 8, "measure_variants");
  force("layout", 30, "dynamic");
  force("readback", 30, "full");
  job.verify = random.percent(10);
  if (random.percent(8)) job.trace = random.between(0, 40);
  if (random.percent(10)) job.device_memory = std::uint64_t{1024} * random.between(32, 400);
}

}  // namespace

Sample generate_pipeline(std::uint64_t seed) {
  Random random(~seed);
  Signature first = random_signature(random, {random.pick(typed_forms())});
  first.has_domain = false;
  Wiring wiring(random);
  wiring.add(first);
  for (int left = random.pick({0, 1, 1, 1, 2, 2, 3}); left > 0; --left) wiring.add(sibling_of(random, first));
  if (random.percent(30)) wiring.repeat();

  Sample sample{.pipeline = wiring.options};
  std::int64_t weight = 0;
  for (const Signature& stage : wiring.stages) {
    Writer writer(random, stage);
    sample.source += concat({sample.source.empty() ? "" : stage_break, writer.kernel()});
    weight += writer.weight() + 8 * values_per_element(stage);
  }
  const auto longest = static_cast<int>(std::clamp<std::int64_t>(8'000'000 / weight, 700, 70'000));
  for (const int elements : {random.between(0, 67), random.between(68, 600), random.between(601, longest)}) {
    Trial trial{job_for(random, wiring, elements),
                random.pick({Limit::none, Limit::none, Limit::exact, Limit::exact, Limit::one_short})};
    force_random_plan(random, trial.job);
    sample.trials.push_back(std::move(trial));
  }
  give_random_width(random, sample.trials);
  return sample;
}

}  // namespace bridle::test
