#include "runtime/task.hpp"

#include "base/spin.hpp"
#include "runtime/guarded.hpp"
#include "runtime/pipeline/sequence.hpp"
#include "runtime/verdict.hpp"

#include <algorithm>
#include <utility>

namespace bridle::runtime {

Task::Task(Engine& engine, std::unique_ptr<Order> order)
    : engine_(engine),
      scheduler_(engine.scheduler),
      priority_(order->options.priority),
      progress_{.elements = order->binding.survey ? order->binding.survey->elements
                                                  : own_elements(order->binding).count},
      order_(std::move(order)) {}

void Task::Canceller::operator()() const noexcept {
  if (const std::shared_ptr<Task> alive = task->weak_from_this().lock()) alive->cancel();
}

std::function<void()> Task::waker() {
  return [weak = weak_from_this()] {
    if (const std::shared_ptr<Task> alive = weak.lock()) alive->wake();
  };
}

// Tells whether it holds its share without a `wake`.
bool Task::ask_ledger() {
  if (order_->options.when_busy == WhenBusy::refuse) {
    order_->require(order_->share.take());
    return true;
  }
  order_->require(order_->share.take_in_turn(priority_, waker()));
  return false;
}

void Task::submit(bool is_admitted) {
  if (order_->options.cancel.stop_possible()) on_stop_.emplace(order_->options.cancel, Canceller{this});
  try {
    is_admitted = is_admitted || ask_ledger();
  } catch (...) {
    Lock lock(mutex_);
    note_failure();
    end(lock);
    throw;
  }
  Lock lock(mutex_);
  phase_ = Phase::waiting;
  if (cancel_) return end(lock);
  if (is_admitted || was_woken_) become_ready(lock);
}

Report Task::run(bool is_admitted) {
  joined_ = 1;  // From the start, so that a small job wakes no other thread.
  submit(is_admitted);
  Lock lock(mutex_);
  work_until_ended(lock);
  return std::move(outcome());
}

void Task::wake() {
  Lock lock(mutex_);
  was_woken_ = true;
  if (phase_ == Phase::waiting) become_ready(lock);
}

void Task::become_ready(Lock& lock) {
  phase_ = Phase::ready;
  const unsigned more = invite(1);
  lock.unlock();
  if (more > 0) scheduler_->request(shared_from_this(), priority_, more);
}

// Gives how many threads the caller must request, once it has let go of the lock.
unsigned Task::invite(unsigned threads) {
  if (joined_ > 0) has_work_.notify_all();
  const unsigned more = threads - std::min(threads, joined_ + requested_);
  requested_ += more;
  return more;
}

// NOLINTNEXTLINE(bugprone-exception-escape): a task that is running has an owner to share.
void Task::cancel() noexcept {
  if (has_ended()) return;
  cancel_ = true;
  Lock lock(mutex_);
  if (phase_ == Phase::waiting || phase_ == Phase::ready) {
    if (!course_) return end(lock);
    phase_ = Phase::running;
  }
  if (phase_ != Phase::running || !course_->needs_review()) return;
  // No thread is in it to notice, and freeing its memory may take too long for this one.
  has_work_.notify_all();
  ++requested_;
  lock.unlock();
  scheduler_->request(shared_from_this(), Priority::urgent);
}

void Task::join() noexcept {
  if (has_ended()) return;
  Lock lock(mutex_);
  ++joined_;
  work_until_ended(lock);
}

void Task::work_until_ended(Lock& lock) {
  while (!has_ended()) {
    if (advance(lock)) continue;
    // The other threads' last parts are about to end.
    if (phase_ == Phase::running && progress_.elements_done > 0) {
      lock.unlock();
      spin_until([&] { return has_ended(); });
      lock_briefly_held(lock);
      if (has_ended() || advance(lock)) continue;
    }
    has_work_.wait(lock);
  }
}

bool Task::wait_for(std::chrono::nanoseconds time) {
  // The clock's own sums would overflow for the longest times.
  constexpr std::chrono::nanoseconds a_century = std::chrono::years(100);
  Lock lock(mutex_);
  return ended_.wait_for(lock, std::clamp(time, {}, a_century), [&] { return has_ended(); });
}

Progress Task::progress() {
  const Lock lock(mutex_);
  return progress_;
}

Report& Task::outcome() {
  if (breakage_) std::rethrow_exception(breakage_);
  if (failure_) throw Error(*failure_);
  return report_;
}

bool Task::step() noexcept {
  Lock lock = lock_briefly_held(mutex_);
  if (!advance(lock) || has_ended()) {
    --requested_;
    return false;
  }
  // The scheduler may be long in coming back.
  if (joined_ > 0) has_work_.notify_all();
  return true;
}

// Tells whether there was anything to do. If not, it has kept the lock all along.
bool Task::advance(Lock& lock) {
  bool worked = phase_ == Phase::ready;
  if (worked) {
    prepare(lock);
  } else if (phase_ == Phase::running) {
    worked = run_slice(lock);
  }
  if (phase_ != Phase::running || (course_ && !course_->needs_review())) return worked;
  review(lock);
  return true;
}

// Calls without the lock.
template <class Call>
void Task::attempt(Lock& lock, const Call& call) {
  lock.unlock();
  try {
    guarded(call);
    lock_briefly_held(lock);
  } catch (...) {
    lock.lock();
    note_failure();
  }
}

// Each caller gets its own copy of an Error.
void Task::note_failure() {
  if (failure_ || breakage_) return;
  try {
    try {
      throw;
    } catch (const Error& error) {
      failure_ = error;
    }
  } catch (...) {
    breakage_ = std::current_exception();
  }
}

void Task::prepare(Lock& lock) {
  phase_ = Phase::preparing;
  progress_.phase = Progress::Phase::running;
  attempt(lock, [&] {
    if (course_) return;  // It has waited for a GPU's memory.
    order_->require(order_->share.late_refusal());
    if (cancel_) return;
    if (order_->kernel->pipeline) {
      course_ = std::make_unique<Sequence>(engine_, order_->assignment(), cancel_);
    } else {
      course_ = std::make_unique<Execution>(engine_, order_->assignment(), cancel_);
    }
  });
  phase_ = Phase::running;
}

void Task::review(Lock& lock) {
  using Next = Course::Next;
  Next next = Next::finish;
  phase_ = Phase::preparing;
  was_woken_ = false;
  if (course_ && !failure_ && !breakage_) attempt(lock, [&] { next = course_->review(waker()); });
  if (next == Next::finish) return end(lock);
  const bool waits = next == Next::wait && !was_woken_ && !cancel_;
  phase_ = waits ? Phase::waiting : Phase::running;
  if (waits) progress_.phase = Progress::Phase::waiting;
}

// Jobs take turns by slices, however small their parts are.
bool Task::run_slice(Lock& lock) {
  double slices = 0;
  while (slices < 1) {
    const std::optional<Course::Part> part = course_->next_part();
    if (!part) break;
    slices += run_part(*part, lock);
  }
  return slices > 0;
}

double Task::run_part(const Course::Part& part, Lock& lock) {
  const unsigned more = invite(course_->useful_threads());
  Course::Outcome outcome;
  attempt(lock, [&] {
    if (more > 0) scheduler_->request(shared_from_this(), priority_, more);
    outcome = course_->run(part);
  });
  double slices = 1;
  try {
    slices = guarded([&] { return course_->take_back(part, std::move(outcome)); });
  } catch (...) {
    note_failure();
  }
  if (failure_ || breakage_) course_->abandon();
  progress_.elements_done = course_->elements_run();
  progress_.elements = std::max(progress_.elements, progress_.elements_done);
  progress_.work = course_->work();
  return slices;
}

void Task::end(Lock& lock) {
  phase_ = Phase::finishing;
  if (!failure_ && !breakage_) {
    attempt(lock, [&] {
      if (!course_) throw cancellation({});
      report_ = course_->finish();
    });
  }
  // The memory goes before the share that stands for it, and both before anyone can see that it has ended.
  attempt(lock, [&] {
    course_.reset();
    order_.reset();
  });
  progress_.phase = Progress::Phase::ended;
  phase_ = Phase::ended;
  has_work_.notify_all();
  ended_.notify_all();
}

}  // namespace bridle::runtime
