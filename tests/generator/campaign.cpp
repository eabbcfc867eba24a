#include "generator/campaign.hpp"

#include "generator/reduce.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <ctime>
#include <map>
#include <memory>
#include <ranges>
#include <span>
#include <system_error>
#include <thread>

namespace bridle::test {
namespace {

using Clock = std::chrono::steady_clock;

/// How a kernel fared on a device. It is untried if it was refused, if another device crashed or hung, or
/// after an interrupt.
enum class Fate : std::uint8_t { untried, agreed, declined, refused, differed, crashed, hung };
constexpr std::array fate_names = {"untried", "agreed", "declined", "refused", "differed", "crashed", "hung"};

/// Memory that forked processes share.
template <class T>
class Shared : public std::span<T> {
 public:
  explicit Shared(std::size_t count) : std::span<T>(mapped(count), count) {
    std::uninitialized_value_construct(this->begin(), this->end());
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { munmap(this->data(), this->size_bytes()); }

 private:
  static T* mapped(std::size_t count) {
    void* start = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    return static_cast<T*>(start);
  }
};

/// What a worker is doing.
struct Post {
  std::atomic<std::uint64_t> kernel;  ///< Counted from the first seed.
  std::atomic<std::size_t> device;
  std::atomic<Clock::time_point> since;
};

struct Counters {
  std::atomic<std::uint64_t> next_kernel;
  std::array<std::atomic<std::uint64_t>, 256> verdicts;
};

volatile std::sig_atomic_t is_interrupted = 0;

void on_interrupt(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
}

pid_t fork_to(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child > 0) return child;
  on_interrupt(SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  [&]() noexcept { work(); }();
  std::_Exit(EXIT_SUCCESS);
}

class Supervisor {
 public:
  Supervisor(const Campaign& campaign, std::FILE* log)
      : campaign_(campaign),
        log_(log),
        names_(campaign.devices),
        posts_(campaign.jobs),
        counters_(1),
        clocks_(campaign.devices.size() + 1),
        fates_(campaign.count * clocks_.size()) {
    names_.insert(names_.begin(), reference_name);
  }

  bool run() {
    std::map<pid_t, Post*> workers;
    const auto start = [&](Post& post) {
      post.kernel = counters_[0].next_kernel++;
      post.device = 0;
      post.since = Clock::now();
      if (post.kernel < campaign_.count) workers[fork_to([&] { serve(post); })] = &post;
    };
    for (Post& post : posts_) start(post);
    on_interrupt([](int) { is_interrupted = 1; });
    while (!workers.empty() && !is_interrupted) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      for (const auto& [worker, post] : std::map(workers)) {
        const bool hung = Clock::now() - post->since.load() > campaign_.patience;
        if (hung) kill(worker, SIGKILL);
        int status = 0;
        if (waitpid(worker, &status, hung ? 0 : WNOHANG) != worker) continue;
        workers.erase(worker);
        if (post->kernel >= campaign_.count || is_interrupted) continue;
        report_death(*post, hung, status);
        start(*post);
      }
    }
    on_interrupt(SIG_DFL);
    for (const auto& [worker, post] : workers) {
      kill(worker, SIGKILL);
      waitpid(worker, nullptr, 0);
    }
    if (!is_interrupted) return summarise();
    const auto kernel_of = [](const Post& post) { return post.kernel.load(); };
    fmt::print(log_, "interrupted: go on from seed {}\n",
               campaign_.seed + std::ranges::min(posts_ | std::views::transform(kernel_of)));
    summarise();
    return false;
  }

 private:
  Fate& fate(std::uint64_t kernel, std::size_t device) { return fates_[kernel * names_.size() + device]; }
  std::size_t number_of(const std::string& device) const {
    return static_cast<std::size_t>(std::ranges::find(names_, device) - names_.begin()) % names_.size();
  }
  bool fails(Fate fate) const { return fate > (campaign_.allow_declines ? Fate::declined : Fate::agreed); }

  void serve(Post& post) {
    std::clock_t charged = std::clock();
    const auto turn_to = [&](std::size_t device) {
      const std::clock_t now = std::clock();
      clocks_[post.device.exchange(device)] += now - std::exchange(charged, now);
      post.since = Clock::now();
    };
    const Runner watched = [&](const Kernel& kernel, const Job& job, const std::string& device) {
      turn_to(number_of(device));
      Outcome outcome = campaign_.runner(kernel, job, device);
      turn_to(0);
      return outcome;
    };
    for (; post.kernel < campaign_.count; post.kernel = counters_[0].next_kernel++) {
      try_kernel(post, watched);
      turn_to(0);
    }
  }

  void try_kernel(Post& post, const Runner& runner) {
    const std::uint64_t seed = campaign_.seed + post.kernel;
    Sample sample = campaign_.sample_of(seed);
    const Comparison comparison = compare(sample, campaign_.devices, runner);
    for (const Status verdict : comparison.verdicts)
      ++counters_[0].verdicts.at(static_cast<std::size_t>(verdict));

    const bool sound = std::ranges::count(comparison.findings, reference_name, &Finding::device) == 0;
    for (std::size_t device = 0; sound && device < names_.size(); ++device)
      fate(post.kernel, device) = Fate::agreed;
    std::vector<Finding> failures;
    for (const Finding& finding : comparison.findings) {
      Fate& found = fate(post.kernel, number_of(finding.device));
      found = finding.kind == Finding::Kind::decline   ? Fate::declined
              : finding.kind == Finding::Kind::refusal ? Fate::refused
                                                       : Fate::differed;
      if (fails(found)) failures.push_back(finding);
    }
    if (failures.empty()) return;
    if (campaign_.reduce) {
      const StillFails still_fails = shows(failures[0], runner);
      sample = reduced(sample, [&](const Sample& candidate) {
        post.since = Clock::now();
        return still_fails(candidate);
      });
      failures = compare(sample, campaign_.devices, runner).findings;
    }
    std::string text;
    for (const Finding& failure : failures)
      text += fmt::format("seed {} on {}: {}\n", seed, failure.device, failure.text);
    report(seed, sample, text);
  }

  void report_death(const Post& post, bool hung, int status) {
    fate(post.kernel, post.device) = hung ? Fate::hung : Fate::crashed;
    const std::uint64_t seed = campaign_.seed + post.kernel;
    const std::string& device = names_[post.device];
    const std::string what = hung ? "it hung"
                             : WIFSIGNALED(status)
                                 ? fmt::format("it crashed: {}", strsignal(WTERMSIG(status)))
                                 : fmt::format("it exited with {}", WEXITSTATUS(status));
    Sample sample = campaign_.sample_of(seed);
    if (campaign_.reduce && !hung) {
      sample =
          reduced(sample, [&](const Sample& candidate) { return ending_of(candidate, device) == status; });
    }
    report(seed, sample, fmt::format("seed {} on {}: {}\n", seed, device, what));
  }

  int ending_of(const Sample& sample, const std::string& device) const {
    const pid_t child = fork_to([&] {
      alarm(static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(campaign_.patience).count()));
      compare(sample, device == reference_name ? std::vector<std::string>{} : std::vector{device},
              campaign_.runner);
    });
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }

  // In one write, so that the workers' reports do not mingle.
  void report(std::uint64_t seed, const Sample& sample, const std::string& findings) const {
    const std::string text = fmt::format("---- seed {}\n{}{}", seed, sample.source, findings);
    if (write(fileno(log_), text.data(), text.size()) < 0) std::perror("write");
  }

  bool summarise() {
    fmt::print(log_, "{} kernels from seed {}\nverdicts of their runs:", campaign_.count, campaign_.seed);
    for (std::size_t verdict = 0; verdict < counters_[0].verdicts.size(); ++verdict) {
      const std::uint64_t runs = counters_[0].verdicts[verdict];
      if (runs > 0) fmt::print(log_, " {} {}", name(static_cast<Status>(verdict)), runs);
    }
    fmt::print(log_, "\n{:10}{:>9}  CPU seconds a kernel\n", "device", fmt::join(fate_names, ""));
    for (std::size_t device = 0; device < names_.size(); ++device) {
      std::array<std::uint64_t, fate_names.size()> kernels{};
      for (std::uint64_t k = 0; k < campaign_.count; ++k)
        ++kernels.at(static_cast<std::size_t>(fate(k, device)));
      const double seconds = static_cast<double>(clocks_[device]) / CLOCKS_PER_SEC;
      fmt::print(log_, "{:10}{:9}  {:.3f}\n", names_[device], fmt::join(kernels, ""),
                 seconds / static_cast<double>(campaign_.count));
    }
    std::vector<std::uint64_t> failed;
    for (std::uint64_t k = 0; k < campaign_.count; ++k) {
      const auto fates = fates_.subspan(k * names_.size(), names_.size());
      if (std::ranges::any_of(fates, [&](Fate met) { return fails(met); }))
        failed.push_back(campaign_.seed + k);
    }
    fmt::print(log_, "kernels failed: {}\n", failed.size());
    if (!failed.empty()) fmt::print(log_, "failing seeds: {}\n", fmt::join(failed, " "));
    return failed.empty();
  }

  const Campaign& campaign_;
  std::FILE* log_;
  std::vector<std::string> names_;  ///< The reference, then the devices.
  Shared<Post> posts_;
  Shared<Counters> counters_;
  Shared<std::atomic<std::clock_t>> clocks_;
  Shared<Fate> fates_;  ///< By kernel, then device.
};

}  // namespace

bool run_campaign(const Campaign& campaign, std::FILE* log) { return Supervisor(campaign, log).run(); }

}  // namespace bridle::test
