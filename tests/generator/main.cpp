// Runs random kernels on the devices under test, and compares them with the interpreter.
#include "generator/compare.hpp"
#include "support/devices.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <span>
#include <stdexcept>
#include <thread>

namespace bridle::test {
namespace {

constexpr const char* usage = R"(usage: random_kernels [options]
  --seed N           the first seed (1)
  --count N          how many kernels (100)
  --devices A,B      what to compare with the interpreter (BRIDLE_TEST_DEVICES, or interp,cpu,gpu)
  --jobs N           kernels at a time, up to 64 (1)
  --allow-declines   a device may say that it cannot run a kernel
  --allow-refusals   a source or its data may be refused
  --reduce           cut each failing kernel down before printing it
  --print            print the first seed's source and jobs, and run nothing
BRIDLE_TEST_VALIDATION=0 runs GPUs without the Vulkan validation layer.
)";

constexpr std::uint64_t most_jobs = 64;

struct Options {
  std::uint64_t seed = 1;
  std::uint64_t count = 100;
  std::uint64_t jobs = 1;
  std::vector<std::string> devices = devices_under_test();
  bool allow_declines = false;
  bool allow_refusals = false;
  bool reduce = false;
  bool print = false;
};

std::uint64_t number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw std::invalid_argument(fmt::format("`{}` is not a number", text));
  }
  return value;
}

Options parse(std::span<char*> words) {
  Options options;
  const std::map<std::string_view, std::uint64_t*> numbers = {
      {"--seed", &options.seed}, {"--count", &options.count}, {"--jobs", &options.jobs}};
  const std::map<std::string_view, bool*> flags = {{"--allow-declines", &options.allow_declines},
                                                   {"--allow-refusals", &options.allow_refusals},
                                                   {"--reduce", &options.reduce},
                                                   {"--print", &options.print}};
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const bool has_value = at + 1 < words.size();
    if (flags.contains(word)) {
      *flags.at(word) = true;
    } else if (numbers.contains(word) && has_value) {
      *numbers.at(word) = number(words[++at]);
    } else if (word == "--devices" && has_value) {
      options.devices = device_list(words[++at]);
    } else {
      throw std::invalid_argument(fmt::format("`{}` is not an option, or lacks its value", word));
    }
  }
  if (options.jobs < 1 || options.jobs > most_jobs) throw std::invalid_argument("--jobs is out of range");
  return options;
}

/// Each job's seed plus one, or zero. Touching a protected page ends the process, and the seed must be known.
std::array<std::atomic<std::uint64_t>, most_jobs> running;

void report_crash(int signal) {
  for (const auto& slot : running) {
    if (slot == 0) continue;
    std::array<char, 64> text{"crashed while running seed "};
    char* end = std::to_chars(std::ranges::find(text, '\0'), &text.back(), slot - 1).ptr;
    *end++ = '\n';
    if (write(STDERR_FILENO, text.data(), static_cast<std::size_t>(end - text.data())) < 0) break;
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

class Campaign {
 public:
  explicit Campaign(Options options) : options_(std::move(options)) {}

  /// Whether every kernel passed.
  bool run() {
    std::vector<std::jthread> jobs;
    jobs.reserve(options_.jobs);
    for (std::size_t job = 0; job < options_.jobs; ++job) {
      jobs.emplace_back([this, job] {
        for (std::uint64_t taken = next_++; taken < options_.count; taken = next_++) {
          running[job] = options_.seed + taken + 1;
          try_seed(options_.seed + taken);
        }
        running[job] = 0;
      });
    }
    jobs.clear();
    print_summary();
    return failed_.empty();
  }

 private:
  bool is_failure(const Finding& finding) const {
    if (finding.kind == Finding::Kind::decline) return !options_.allow_declines;
    return finding.kind == Finding::Kind::difference || !options_.allow_refusals;
  }

  void try_seed(std::uint64_t seed) {
    Sample sample = generate(seed);
    const Comparison comparison = compare(sample, options_.devices);
    std::vector<Finding> failures = comparison.findings;
    std::erase_if(failures, [&](const Finding& finding) { return !is_failure(finding); });
    if (options_.reduce && !failures.empty() && failures[0].kind != Finding::Kind::refusal) {
      sample = reduced(sample, failures[0]);
      failures = compare(sample, options_.devices).findings;
    }

    const std::scoped_lock lock(mutex_);
    for (const Status verdict : comparison.verdicts) ++verdicts_[verdict];
    for (const Finding& finding : comparison.findings) {
      if (finding.kind == Finding::Kind::decline) ++declines_[finding.device];
    }
    if (std::ranges::none_of(comparison.findings, [&](const Finding& found) { return is_failure(found); }))
      return;
    failed_.push_back(seed);
    fmt::print("---- seed {}\n{}", seed, sample.source);
    for (const Finding& failure : failures)
      fmt::print("seed {} on {}: {}\n", seed, failure.device, failure.text);
    std::fflush(stdout);
  }

  void print_summary() {
    fmt::print("{} kernels from seed {} on {}\nverdicts of their runs:", options_.count, options_.seed,
               fmt::join(options_.devices, ", "));
    for (const auto& [verdict, runs] : verdicts_) fmt::print(" {} {}", name(verdict), runs);
    fmt::print("\nkernels declined:");
    for (const std::string& device : options_.devices) fmt::print(" {} {}", device, declines_[device]);
    std::ranges::sort(failed_);
    fmt::print("\nkernels failed: {}\n", failed_.size());
    if (!failed_.empty()) fmt::print("failing seeds: {}\n", fmt::join(failed_, " "));
  }

  const Options options_;
  std::atomic<std::uint64_t> next_ = 0;
  std::mutex mutex_;
  std::map<Status, std::uint64_t> verdicts_;
  std::map<std::string, std::uint64_t> declines_;
  std::vector<std::uint64_t> failed_;
};

int run(const Options& options) {
  if (options.print) {
    const Sample sample = generate(options.seed);
    fmt::print("{}", sample.source);
    for (const Trial& trial : sample.trials) fmt::print("// {}\n", summary(trial.job));
    return EXIT_SUCCESS;
  }
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(signal, report_crash);
  return Campaign(options).run() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace bridle::test

int main(int count, char** words) {
  try {
    return bridle::test::run(bridle::test::parse({words + 1, words + count}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n%s", error.what(), bridle::test::usage);
    return 2;
  }
}
