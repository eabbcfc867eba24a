#include "interrupts.hpp"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

namespace bridle::cli {
namespace {

/// A job that takes longer to stop is making native code.
constexpr std::chrono::milliseconds time_to_stop{250};

}  // namespace

void Interrupts::watch(std::function<void()> give_up) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, number);  // As under nohup.
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([this, give_up = std::move(give_up), signals] {
    int number = 0;
    sigwait(&signals, &number);
    stop_.request_stop();
    if (has_job_) std::this_thread::sleep_for(time_to_stop);
    give_up();
    // The reply is on the way. A second signal ends even that.
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    for (;;) pause();
  }).detach();
}

Report Interrupts::guard(const std::function<Report(std::stop_token)>& job) {
  has_job_ = true;
  Report report = job(stop_.get_token());
  has_job_ = false;
  if (stop_.stop_requested()) throw failure();  // It came too late for the job, but not for the files.
  return report;
}

}  // namespace bridle::cli
