// The devices that are at work on a job, and those that take their place. For one thread at a time.
#pragma once

#include "plan/choices.hpp"
#include "runtime/assignment.hpp"
#include "runtime/batch_log.hpp"
#include "runtime/engine.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bridle::runtime {

/// Whether another device might do better.
inline bool is_device_failure(const Error& error) {
  return error.status() == Status::device_error || error.status() == Status::unsupported;
}

/// Either one device, or several GPUs. If the job may fall back, a GPU that fails leaves its share to the
/// other GPUs, the last of them to `cpu`, and that to `interp`. Otherwise the failure is thrown.
class Crew {
 public:
  struct Member : OpenDevice {
    Docket* docket = nullptr;
    const backend::Program* program = nullptr;
    std::unique_ptr<backend::Launch> launch;
    unsigned parts_out = 0;
    double busy_seconds = 0;
    bool has_run = false;  ///< A part, since it was launched.
  };

  /// What it is given must outlive it.
  Crew(Engine& engine, const Assignment& job, Dossier& dossier, const collect::Workers& workers,
       BatchLog& log);

  /// These three come in this order. Each dismisses those that fail, which may leave none. `open` replaces
  /// all.
  void open(const plan::Device& device);
  /// Without a form, each has the one that won there, unless `is_plain`.
  void compile(std::optional<backend::Form> form, bool is_plain, bool is_resident);
  /// Tells whether any could have its memory. If so, those that could not are let go.
  bool launch(const backend::Job& job);

  /// Likewise, for something that the first is to do alone.
  void with_first(const std::function<void(Member&)>& step);

  /// While there is none, opens the next kind of device.
  void replace_if_empty();
  /// Drops every launch.
  void stop();
  void dismiss_failed();
  /// `batch` is what it was doing.
  void note_failure(Member& member, const Error& error, Batch batch);

  /// The one that should take the next part, or null if all are busy. Then `pace` is its own, but for the
  /// threads, which are the whole crew's.
  Member* next_in_turn(backend::Pace& pace);
  /// Has those that have not failed hand in their tables. Tells whether they could.
  bool hand_in();
  /// Then does Launch::finish. Gives nothing if that fails.
  std::optional<double> finish();

  bool is_empty() const { return members_.empty(); }
  bool is_on_gpus() const { return kind_ == plan::Device::Kind::gpu; }
  plan::Device::Kind kind() const { return kind_; }
  const std::vector<Member>& members() const { return members_; }
  std::vector<Member>& members() { return members_; }
  bool holds_results() const;
  /// Whether the results of finished batches went with one that failed.
  bool has_lost_results() const;
  bool has_all_failed() const;
  const backend::Backend* sole() const { return members_.size() == 1 ? members_[0].backend : nullptr; }
  /// Names the members, and if they are not the first choice, says why.
  void describe(plan::Record& record) const;
  const std::optional<Error>& last_failure() const { return last_failure_; }

 private:
  template <class Step>
  void each_in_parallel(const Step& step);
  void dismiss_failed_starters();
  template <class Step>
  bool attempt(Member& member, const Step& step);

  Engine& engine_;
  const Assignment& job_;
  Dossier& dossier_;
  const collect::Workers& workers_;
  BatchLog& log_;
  plan::Device::Kind kind_ = plan::Device::Kind::interp;
  std::vector<Member> members_;
  std::optional<Error> last_failure_;
};

}  // namespace bridle::runtime
