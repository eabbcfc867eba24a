#include "admission/account.hpp"

#include <utility>

namespace bridle::admission {
namespace {

constexpr Ledger::Usage one_job{.jobs = 1};

}  // namespace

Ledger::Limits Account::limits() const {
  const std::lock_guard lock(mutex_);
  return limits_;
}

Ledger::Stats Account::stats() const {
  const std::lock_guard lock(mutex_);
  return live_;
}

void Account::set_limits(const Ledger::Limits& limits) {
  std::unique_lock lock(mutex_);
  limits_ = limits;
  Wakes wakes;
  const auto is_refused = [&](Share* share) {
    share->terms_ = terms_for(share->demand_, limits_);
    share->late_refusal_ = judge(share->demand_, share->terms_, limits_);
    if (share->late_refusal_) end_wait(*share, wakes);
    return share->late_refusal_.has_value();
  };
  trusted_.erase_if(is_refused);
  untrusted_.erase_if(is_refused);
  grant_and_wake(std::move(lock), std::move(wakes));
}

FairQueue<Account::Share*>& Account::queue_of(const Share& share) {
  return share.demand_.trusted ? trusted_ : untrusted_;
}

// A trusted job's bytes have no limit, so their sum may wrap. It wraps back as they leave.
void Account::count(const Share& share, const Ledger::Usage& usage, bool adds) {
  const auto change = [&](Ledger::Usage& total) {
    total.jobs += adds ? usage.jobs : -usage.jobs;
    total.ops += adds ? usage.ops : -usage.ops;
    total.bytes += adds ? usage.bytes : -usage.bytes;
  };
  change(live_.all);
  if (!share.demand_.trusted) change(live_.untrusted);
}

// For a job that has been counted already.
Ledger::Stats Account::live_charges() const {
  Ledger::Stats charges = live_;
  charges.all.jobs = charges.untrusted.jobs = 0;
  return charges;
}

void Account::end_wait(Share& share, Wakes& wakes) {
  count(share, one_job, false);
  --live_.waiting;
  share.state_ = Share::State::out;
  wakes.splice(wakes.end(), share.wake_);
}

// Only the job whose turn it is may go, so that small ones cannot keep a large one out for ever.
bool Account::grant_next(FairQueue<Share*>& queue, Wakes& wakes) {
  const std::optional<Priority> turn = queue.next();
  if (!turn) return false;
  Share& share = *queue.front(*turn);
  if (judge(share.demand_, share.terms_, limits_, live_charges())) return false;
  queue.pop(*turn);
  end_wait(share, wakes);
  count(share, share.terms_.charge, true);
  share.state_ = Share::State::held;
  return true;
}

// The host's jobs never wait for untrusted ones that wait, and those pass them only by a higher priority.
void Account::grant_and_wake(std::unique_lock<std::mutex> lock, Wakes wakes) {
  const auto grant = [&] {
    if (untrusted_.next() > trusted_.next() && grant_next(untrusted_, wakes)) return true;
    return grant_next(trusted_, wakes);
  };
  while (live_.waiting > 0 && grant()) continue;
  lock.unlock();
  for (const std::function<void()>& wake : wakes) wake();
}

std::optional<Refusal> Account::Share::take() {
  Account& account = *account_;
  const std::lock_guard lock(account.mutex_);
  terms_ = terms_for(demand_, account.limits_);
  if (auto refusal = judge(demand_, terms_, account.limits_, account.live_)) return refusal;
  account.count(*this, terms_.charge, true);
  state_ = State::held;
  return std::nullopt;
}

std::optional<Refusal> Account::Share::take_in_turn(Priority priority, std::function<void()> wake) {
  Account& account = *account_;
  std::unique_lock lock(account.mutex_);
  terms_ = terms_for(demand_, account.limits_);
  if (auto refusal = judge(demand_, terms_, account.limits_)) return refusal;
  if (auto refusal = judge_count(demand_, account.limits_, account.live_)) return refusal;
  wake_.push_back(std::move(wake));
  priority_ = priority;
  place_ = account.queue_of(*this).push(priority, this);
  state_ = State::waiting;
  account.count(*this, one_job, true);
  ++account.live_.waiting;
  account.grant_and_wake(std::move(lock));
  return std::nullopt;
}

void Account::Share::release() noexcept {
  Account& account = *account_;
  Wakes unwanted;
  std::unique_lock lock(account.mutex_);
  if (state_ == State::out) return;
  if (state_ == State::waiting) {
    account.queue_of(*this).erase(priority_, place_);
    account.end_wait(*this, unwanted);
  } else {
    account.count(*this, terms_.charge, false);
    state_ = State::out;
  }
  account.grant_and_wake(std::move(lock));
}

}  // namespace bridle::admission
