// Many threads at one ledger. The `races` preset runs this under ThreadSanitizer.
#include "jobs/helpers.hpp"

#include <atomic>
#include <map>
#include <random>

namespace bridle {
namespace {

constexpr int clients = 16;
constexpr int jobs_each = 100'000 / clients;
constexpr Ledger::Limits tight{.element_work = 500,
                               .untrusted_worst_case = 400'000,
                               .untrusted_job_work = 20'000,
                               .untrusted_job_memory = 6000,
                               .untrusted_memory = 8000,
                               .max_jobs = 40,
                               .max_untrusted_jobs = 24,
                               .max_in_flight = 60'000,
                               .max_untrusted_in_flight = 30'000};

bool is_within(const Ledger::Stats& stats) {
  return stats.all.jobs <= tight.max_jobs && stats.untrusted.jobs <= tight.max_untrusted_jobs &&
         stats.all.ops <= tight.max_in_flight && stats.untrusted.ops <= tight.max_untrusted_in_flight &&
         stats.untrusted.bytes <= tight.untrusted_memory;
}

class Client {
 public:
  Client(Runtime& runtime, const Kernel& kernel, unsigned seed)
      : runtime_(runtime), kernel_(kernel), random_(seed) {}

  void run() {
    for (int k = 0; k < jobs_each; ++k) {
      const Status status = failure_of([&] { start_one(); }).status();
      if (status != Status::ok) ++seen[status];
      if (live_.size() > below(4)) settle_oldest();
      ASSERT_TRUE(is_within(runtime_.ledger().stats()));
    }
    while (!live_.empty()) settle_oldest();
  }

  std::map<Status, int> seen;

 private:
  struct Live {
    JobHandle handle;
    std::stop_source stop;
    std::int64_t turns;
  };

  std::uint32_t below(std::uint32_t bound) { return random_() % bound; }

  void check(const Report& report, std::int64_t turns) {
    ++seen[Status::ok];
    EXPECT_EQ(report.work, report.elements * spin_ops(turns));
    EXPECT_EQ(std::ranges::count(report["o"].values<std::int32_t>(), turns), report.elements);
  }

  void start_one() {
    const std::int64_t turns = below(50) == 0 ? below(300) : below(8);
    const Arguments arguments = spin(below(20) == 0 ? below(3000) : below(200), turns);
    std::stop_source stop;
    const RunOptions options{.device = below(4) == 0 ? "interp" : "auto",
                             .threads = below(4),
                             .budget = below(5) == 0 ? std::optional(below(3000)) : std::nullopt,
                             .origin = static_cast<Origin>(below(2) == 0 ? 0 : below(5)),
                             .priority = static_cast<Priority>(below(4)),
                             .when_busy = below(3) == 0 ? WhenBusy::refuse : WhenBusy::wait,
                             .all_or_nothing = below(2) == 0,
                             .cancel = stop.get_token()};
    switch (below(8)) {
      case 0: return (void)runtime_.admit(kernel_, arguments, options);
      case 1: return check(runtime_.run(kernel_, arguments, options), turns);
      case 2:
        return live_.push_back({runtime_.submit(runtime_.admit(kernel_, arguments, options)), stop, turns});
      default: return live_.push_back({runtime_.submit(kernel_, arguments, options), stop, turns});
    }
  }

  void settle_oldest() {
    const Live job = std::move(live_.front());
    live_.pop_front();
    const std::uint32_t way = below(8);
    if (way == 0) return;
    if (way == 1) job.handle.cancel();
    if (way == 2) job.stop.request_stop();
    if (way == 3) job.handle.wait_for(std::chrono::hours(1));
    if (way == 4) {
      EXPECT_LE(job.handle.progress().elements_done, job.handle.progress().elements);
    }
    const Status status = failure_of([&] { check(job.handle.wait(), job.turns); }).status();
    if (status != Status::ok) ++seen[status];
  }

  Runtime& runtime_;
  const Kernel& kernel_;
  std::mt19937 random_;
  std::deque<Live> live_;
};

TEST(Stress, NoLimitIsEverPassedAndTheLedgerEndsAtZero) {
  Ledger ledger(tight);
  Runtime first({.ledger = ledger, .threads = 3});
  Runtime second({.ledger = ledger});
  const Kernel kernel = first.compile(spin_source);
  // With native code ready, `auto` takes it.
  failure_of([&] { first.run(kernel, spin(1, 1), {.device = "cpu"}); });

  std::deque<Client> all;
  for (unsigned k = 0; k < clients; ++k) all.emplace_back(k % 4 == 0 ? second : first, kernel, k);
  {
    const std::jthread auditor([&](const std::stop_token& stop) {
      Ledger::Limits limits = tight;
      for (int k = 0; !stop.stop_requested(); ++k) {
        ASSERT_TRUE(is_within(ledger.stats()));
        limits.element_work = k % 2 == 0 ? 100 : tight.element_work;
        ledger.set_limits(limits);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    });
    std::vector<std::jthread> threads;
    threads.reserve(clients);
    for (Client& client : all) threads.emplace_back([&client] { client.run(); });
  }
  EXPECT_EQ(ledger.stats(), Ledger::Stats{});

  std::map<std::string_view, int> seen;
  for (const Client& client : all) {
    for (const auto& [status, count] : client.seen) seen[name(status)] += count;
  }
  for (const auto& [status, count] : seen) RecordProperty(std::string(status), count);
  for (const char* status : {"ok", "over_budget", "element_too_heavy", "over_memory"})
    EXPECT_GT(seen[status], 0) << status;
  // Whether these come up depends on timing.
  for (const char* status : {"cancelled", "over_ceiling", "too_many_jobs", "device_busy"}) seen.erase(status);
  EXPECT_EQ(seen.size(), 4) << testing::PrintToString(seen);
}

}  // namespace
}  // namespace bridle
