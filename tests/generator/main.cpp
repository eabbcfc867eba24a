// Runs random kernels on the devices under test, and compares them with the interpreter.
#include "generator/campaign.hpp"
#include "generator/widths.hpp"
#include "support/devices.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <charconv>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <span>
#include <stdexcept>

namespace bridle::test {
namespace {

constexpr const char* usage = R"(usage: random_kernels [options]
  --seed N           the first seed (1)
  --count N          how many kernels (100)
  --pipelines        make pipelines, and force random plans on them
  --devices A,B      what to compare with the interpreter (BRIDLE_TEST_DEVICES, or interp,cpu,gpu)
  --jobs N           worker processes (one for each core)
  --timeout N        the seconds after which one run counts as hung (300)
  --allow-declines   a device may say that it cannot run a kernel
  --reduce           cut each failing kernel down before printing it
  --source FILE      run this edited source on the seed's data
  --print            print the seeds' sources and jobs, and run nothing
BRIDLE_TEST_VALIDATION=0 runs GPUs without the Vulkan validation layer.
)";

struct Options {
  Campaign campaign;
  bool print = false;
};

std::uint64_t positive(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value == 0 || value >> 32 != 0) {
    throw std::invalid_argument(fmt::format("`{}` is not a number from 1 to 2^32 - 1", text));
  }
  return value;
}

std::uint64_t cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::string text_of_file(const char* path) {
  std::ifstream file(path);
  if (!file) throw std::invalid_argument(fmt::format("cannot read {}", path));
  return {std::istreambuf_iterator<char>(file), {}};
}

Options parse(std::span<char*> words) {
  Options options{{.jobs = cores(), .devices = devices_under_test(), .runner = run_at_width}};
  Campaign& campaign = options.campaign;
  const std::map<std::string_view, std::uint64_t*> numbers = {
      {"--seed", &campaign.seed}, {"--count", &campaign.count}, {"--jobs", &campaign.jobs}};
  const std::map<std::string_view, bool*> flags = {{"--allow-declines", &campaign.allow_declines},
                                                   {"--reduce", &campaign.reduce},
                                                   {"--print", &options.print}};
  std::optional<std::string> source;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const bool has_value = at + 1 < words.size();
    if (flags.contains(word)) {
      *flags.at(word) = true;
    } else if (numbers.contains(word) && has_value) {
      *numbers.at(word) = positive(words[++at]);
    } else if (word == "--timeout" && has_value) {
      campaign.patience = std::chrono::seconds(positive(words[++at]));
    } else if (word == "--devices" && has_value) {
      campaign.devices = device_list(words[++at]);
    } else if (word == "--pipelines") {
      campaign.sample_of = generate_pipeline;
    } else if (word == "--source" && has_value) {
      source = text_of_file(words[++at]);
    } else {
      throw std::invalid_argument(fmt::format("`{}` is not an option, or lacks its value", word));
    }
  }
  if (source) {
    campaign.sample_of = [source, original = campaign.sample_of](std::uint64_t seed) {
      Sample sample = original(seed);
      sample.source = *source;
      return sample;
    };
  }
  if (std::set(campaign.devices.begin(), campaign.devices.end()).size() != campaign.devices.size()) {
    throw std::invalid_argument("a device is named twice");
  }
  return options;
}

int run(const Options& options) {
  const Campaign& campaign = options.campaign;
  if (!options.print) return run_campaign(campaign, stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
  for (std::uint64_t seed = campaign.seed; seed < campaign.seed + campaign.count; ++seed) {
    const Sample sample = campaign.sample_of(seed);
    fmt::print("// seed {}\n{}", seed, sample.source);
    for (const Trial& trial : sample.trials) fmt::print("// {}\n", summary(trial.job));
  }
  return EXIT_SUCCESS;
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
