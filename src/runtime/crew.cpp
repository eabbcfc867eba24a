#include "runtime/crew.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace bridle::runtime {

using Kind = plan::Device::Kind;

Crew::Crew(Engine& engine, CompiledKernel& kernel, const Binding& binding, const RunOptions& options,
           const collect::Workers& workers, BatchLog& log)
    : engine_(engine),
      kernel_(kernel),
      binding_(binding),
      workers_(workers),
      log_(log),
      may_fall_back_(options.fallback || options.device == "auto") {}

void Crew::note_failure(Member& member, const Error& error, Batch batch) {
  Error::Facts facts = error.facts();
  facts.try_emplace("device", member.name);
  last_failure_.emplace(error.status(), error.what(), std::move(facts));
  if (!may_fall_back_ || kind_ == Kind::interp) throw Error(*last_failure_);
  batch.device = member.name;
  batch.error = error.what();
  log_.add(std::move(batch));
  if (!member.failure) member.failure = error;
}

void Crew::dismiss_failed() {
  std::erase_if(members_, [](const Member& member) { return member.failure.has_value(); });
}

void Crew::dismiss_failed_starters() {
  for (Member& member : members_) {
    if (member.failure) note_failure(member, *member.failure, {.elements = binding_.elements.value_or(0)});
  }
  dismiss_failed();
}

template <class Step>
void Crew::each_in_parallel(const Step& step) {
  const auto take_step = [&](std::uint64_t k) {
    try {
      step(members_[k]);
    } catch (const Error& error) {
      if (!is_device_failure(error)) throw;
      members_[k].failure = error;
    }
  };
  members_.size() == 1 ? take_step(0) : workers_(members_.size(), take_step);
  dismiss_failed_starters();
}

void Crew::open(const plan::Device& device) {
  kind_ = device.kind;
  for (OpenDevice& each : engine_.devices.try_to_open(device, workers_))
    members_.push_back({std::move(each)});
  dismiss_failed_starters();
}

void Crew::replace_if_empty() {
  while (members_.empty())
    open({is_on_gpus() && Devices::cpu_can_run(kernel_.checked) ? Kind::cpu : Kind::interp});
}

void Crew::compile() {
  each_in_parallel(
      [&](Member& member) { member.program = &engine_.program(kernel_, binding_.variant, member); });
}

bool Crew::launch(const backend::Job& job) {
  each_in_parallel([&](Member& member) { member.launch = member.program->launch(job); });
  const auto waits = [](const Member& member) { return !member.launch; };
  if (std::ranges::all_of(members_, waits)) return false;
  std::erase_if(members_, waits);
  return true;
}

void Crew::stop() {
  for (Member& member : members_) member.launch.reset();
}

// Each takes a part whenever it has room for one, so each does as much as its speed allows. Where threads are
// too few for that, equal times have the same effect.
Crew::Member* Crew::next_in_turn(backend::Pace& pace) {
  Member* chosen = nullptr;
  unsigned threads = 0;
  const auto load = [](const Member& member) { return std::pair(member.parts_out, member.busy_seconds); };
  for (Member& member : members_) {
    if (member.failure) continue;
    const backend::Pace own = member.launch->pace();
    threads += std::max(own.most_threads, member.parts_out);
    if (member.parts_out >= own.most_threads || (chosen != nullptr && load(*chosen) <= load(member)))
      continue;
    chosen = &member;
    pace = own;
  }
  pace.most_threads = threads;
  return chosen;
}

std::optional<double> Crew::finish() {
  double seconds = 0;
  for (Member& member : members_) {
    try {
      if (&member == members_.data()) {
        seconds = member.launch->finish(workers_);
      } else {
        member.launch->add_tables(workers_);
      }
    } catch (const Error& error) {
      if (!is_device_failure(error)) throw;
      note_failure(member, error, {.elements = binding_.elements.value_or(0)});
      return std::nullopt;
    }
  }
  return seconds;
}

void Crew::describe(Decision& decision) const {
  decision.choice = members_[0].name;
  for (const Member& other : members_ | std::views::drop(1))
    decision.choice += ',' + other.name.substr(other.name.find(':') + 1);
  if (!last_failure_) return;
  decision.reason =
      fmt::format("{} could not do the job: {}", std::get<std::string>(last_failure_->facts().at("device")),
                  last_failure_->what());
}

bool Crew::holds_results() const {
  return std::ranges::any_of(
      members_, [](const Member& member) { return member.launch && member.launch->holds_results(); });
}

bool Crew::has_lost_results() const {
  return std::ranges::any_of(members_, [](const Member& member) {
    return member.failure && member.launch && member.launch->holds_results();
  });
}

bool Crew::has_all_failed() const {
  return std::ranges::all_of(members_, [](const Member& member) { return member.failure.has_value(); });
}

}  // namespace bridle::runtime
