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
std::optional<Refusal> Account::judge_counted(const Share& share, std::uint64_t ops_of_all) const {
  return judge(share.demand_, share.terms_, limits_,
               {{.ops = ops_of_all}, {.ops = live_.untrusted.ops, .bytes = live_.untrusted.bytes}});
}

void Account::end_wait(Share& share, Wakes& wakes) {
  count(share, one_job, false);
  --live_.waiting;
  share.state_ = Share::State::out;
  wakes.splice(wakes.end(), share.wake_);
}

bool Account::grant(FairQueue<Share*>& queue, Priority priority, Wakes& wakes) {
  if (!queue.has(priority)) return false;
  Share& share = *queue.front(priority);
  if (judge_counted(share, live_.all.ops)) return false;
  queue.pop(priority);
  end_wait(share, wakes);
  count(share, share.terms_.charge, true);
  share.state_ = Share::State::held;
  const bool passes_untrusted = share.demand_.trusted && untrusted_.next();
  untrusted_passed_over_ = passes_untrusted ? untrusted_passed_over_ + 1 : 0;
  return true;
}

// Only the job whose turn it is may go, so that small ones cannot keep a large one out for ever. An untrusted
// job has no turn while its own pool is too full, and an urgent one that fits needs none.
bool Account::grant_next(Wakes& wakes) {
  const std::optional<Priority> host = trusted_.next();
  const std::optional<Priority> other = untrusted_.next();
  const bool is_others_turn = other && !judge_counted(*untrusted_.front(*other), 0) &&
                              (other > host || untrusted_passed_over_ >= FairQueue<Share*>::patience);
  if (is_others_turn ? grant(untrusted_, *other, wakes) : host && grant(trusted_, *host, wakes)) return true;
  return grant(trusted_, Priority::urgent, wakes) || grant(untrusted_, Priority::urgent, wakes);
}

void Account::grant_and_wake(std::unique_lock<std::mutex> lock, Wakes wakes) {
  while (live_.waiting > 0 && grant_next(wakes)) continue;
  lock.unlock();
  for (const std::function<void()>& wake : wakes) wake();
}

std::optional<Refusal> Account::Share::take() {
  const std::lock_guard lock(account_->mutex_);
  return take_under_lock();
}

bool Account::Share::take_unless_busy() {
  const std::lock_guard lock(account_->mutex_);
  return account_->live_.waiting == 0 && !take_under_lock();
}

std::optional<Refusal> Account::Share::take_under_lock() {
  Account& account = *account_;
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
  const Ledger::Stats only_jobs{{.jobs = account.live_.all.jobs}, {.jobs = account.live_.untrusted.jobs}};
  if (auto refusal = judge(demand_, terms_, account.limits_, only_jobs)) return refusal;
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
