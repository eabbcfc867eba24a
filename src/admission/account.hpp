// What stands behind a Ledger: its limits, the live jobs' shares, and the jobs that wait for one.
// Thread-safe.
#pragma once

#include "admission/terms.hpp"
#include "base/fair_queue.hpp"

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

namespace bridle::admission {

class Account {
 public:
  class Share;

  explicit Account(const Ledger::Limits& limits) : limits_(limits) {}

  Ledger::Limits limits() const;
  void set_limits(const Ledger::Limits& limits);
  Ledger::Stats stats() const;

 private:
  // A list, so that waking allocates nothing and so cannot fail.
  using Wakes = std::list<std::function<void()>>;

  FairQueue<Share*>& queue_of(const Share& share);
  void count(const Share& share, const Ledger::Usage& usage, bool adds);
  std::optional<Refusal> judge_counted(const Share& share, std::uint64_t ops_of_all) const;
  void end_wait(Share& share, Wakes& wakes);
  bool grant(FairQueue<Share*>& queue, Priority priority, Wakes& wakes);
  bool grant_next(Wakes& wakes);
  void grant_and_wake(std::unique_lock<std::mutex> lock, Wakes wakes = {});

  mutable std::mutex mutex_;
  Ledger::Limits limits_;
  Ledger::Stats live_;
  FairQueue<Share*> trusted_;
  FairQueue<Share*> untrusted_;
  unsigned untrusted_passed_over_ = 0;
};

/// One job's part in an account, which it gives up when destroyed.
class Account::Share {
 public:
  Share(std::shared_ptr<Account> account, const Demand& demand)
      : account_(std::move(account)), demand_(demand) {}
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() { release(); }

  /// Holds the share, or else gives the refusal.
  std::optional<Refusal> take();

  /// Holds it only if there is room and no job waits for any.
  bool take_unless_busy();

  /// Gives a refusal that waiting cannot mend. Otherwise `wake` is called once, on any thread and perhaps
  /// before this returns, when the share is held or new limits refuse it. It may still be called just after
  /// `release`.
  std::optional<Refusal> take_in_turn(Priority priority, std::function<void()> wake);

  /// These two may be read once it is held or has been woken.
  const Terms& terms() const { return terms_; }
  const std::optional<Refusal>& late_refusal() const { return late_refusal_; }

  const Demand& demand() const { return demand_; }
  bool is_in(const Account& account) const { return account_.get() == &account; }

  void release() noexcept;

 private:
  friend class Account;
  enum class State : std::uint8_t { out, waiting, held };

  std::optional<Refusal> take_under_lock();

  const std::shared_ptr<Account> account_;
  const Demand demand_;
  // The account's lock guards the rest.
  State state_ = State::out;
  Terms terms_;
  std::optional<Refusal> late_refusal_;
  Priority priority_ = Priority::normal;
  FairQueue<Share*>::Place place_;
  Wakes wake_;
};

}  // namespace bridle::admission
