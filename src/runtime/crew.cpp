#include "runtime/crew.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace bridle::runtime {

Crew::Crew(Engine& engine, const Assignment& job, Dossier& dossier, const collect::Workers& workers,
           BatchLog& log)
    : engine_(engine), job_(job), dossier_(dossier), workers_(workers), log_(log) {}

void Crew::note_failure(Member& member, const Error& error, Batch batch) {
  Error::Facts facts = error.facts();
  facts.try_emplace("device", member.name);
  last_failure_.emplace(error.status(), error.what(), std::move(facts));
  if (is_on_gpus()) dossier_.has_failed_on_gpu = true;
  if (!job_.may_fall_back() || kind_ == plan::Device::Kind::interp) throw Error(*last_failure_);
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
    if (member.failure)
      note_failure(member, *member.failure, {.elements = job_.binding.elements.value_or(0)});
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
  members_.clear();
  for (OpenDevice& each : engine_.devices.try_to_open(device, workers_))
    members_.push_back({std::move(each)});
  dismiss_failed_starters();
  for (Member& member : members_) {
    member.docket = is_on_gpus()                       ? &dossier_.on_gpu(*member.backend)
                    : kind_ == plan::Device::Kind::cpu ? &dossier_.cpu
                                                       : &dossier_.interp;
    if (kind_ != plan::Device::Kind::interp) member.docket->meet(*member.backend, engine_.store);
  }
}

void Crew::replace_if_empty() {
  while (members_.empty())
    open({is_on_gpus() && engine_.devices.has_cpu() && job_.kernel->facts.can_be_native
              ? plan::Device::Kind::cpu
              : plan::Device::Kind::interp});
}

void Crew::compile(std::optional<backend::Form> form, bool is_plain, bool is_resident) {
  each_in_parallel([&](Member& member) {
    const backend::Form usual = is_plain || is_resident ? backend::Form() : member.docket->findings().winner;
    member.program = &member.docket->program(*member.backend, form.value_or(usual), is_resident);
  });
}

void Crew::with_first(const std::function<void(Member&)>& step) {
  each_in_parallel([&](Member& member) {
    if (&member == members_.data()) step(member);
  });
}

bool Crew::launch(const backend::Job& job) {
  each_in_parallel([&](Member& member) {
    member.has_run = false;
    member.launch = member.program->launch(job);
  });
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

template <class Step>
bool Crew::attempt(Member& member, const Step& step) try {
  step();
  return true;
} catch (const Error& error) {
  if (!is_device_failure(error)) throw;
  note_failure(member, error, {.elements = job_.binding.elements.value_or(0)});
  return false;
}

bool Crew::hand_in() {
  return std::ranges::all_of(members_, [&](Member& member) {
    return member.failure || attempt(member, [&] { member.launch->hand_in_tables(workers_); });
  });
}

std::optional<double> Crew::finish() {
  Member& sound = *std::ranges::find_if(members_, [](const Member& member) { return !member.failure; });
  double seconds = 0;
  return attempt(sound, [&] { seconds = sound.launch->finish(workers_); }) ? std::optional(seconds)
                                                                           : std::nullopt;
}

void Crew::describe(plan::Record& record) const {
  record.device = members_[0].name;
  for (const Member& other : members_ | std::views::drop(1))
    record.device += ',' + other.name.substr(other.name.find(':') + 1);
  if (!last_failure_) return;
  record.device_note =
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
