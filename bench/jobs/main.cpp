// Times admission, a cancel and an urgent job, each beside the plainest code that does the like.
//   jobs_bench [DEVICE]...     where cancels are timed; by default cpu, interp and every GPU that is not
//   software
#include <bridle/bridle.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <random>
#include <thread>
#include <vector>

namespace bridle::bench {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Trial = std::function<double()>;  // Gives microseconds.

constexpr int rounds = 301;

constexpr std::string_view small_source = R"(let a = input(f32)
let gain = param(f32)
let o = output(f32)
fn element(i) { o[i] = gain * sqrt(a[i]) })";

// A turn is 6 ops, which wait for one another.
constexpr std::string_view heavy_source = R"(let turns = param(i64)
let total = reduce(u32, max)
fn element(i: i64) {
  let x = u32(i)
  for k in 0..turns { x = (x ^ (x >> 7)) * 2654435761 + 1 }
  total.add(x)
})";
constexpr std::int64_t most_untrusted_turns = 349'000;

template <class Call>
double microseconds(const Call& call, int repeats = 1) {
  const Clock::time_point start = Clock::now();
  for (int k = 0; k < repeats; ++k) call();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / repeats;
}

// So that a trial does not always meet the same moment of a slice.
void pause_briefly() {
  static std::minstd_rand random;
  std::this_thread::sleep_for(1ms + random() % 2000 * 1us);
}

void compare(std::string_view name, const Trial& own, std::string_view peer_name, const Trial& peer) {
  std::vector<double> owns, peers;
  own();
  for (int round = 0; round < rounds; ++round) {
    owns.push_back(own());
    peers.push_back(peer());
  }
  std::ranges::sort(owns);
  std::ranges::sort(peers);
  fmt::print("{:<44}{:>9.2f}{:>9.2f}{:>9.2f}{:>9.2f}{:>8.2f}  {}\n", name, owns[rounds / 2],
             owns[rounds * 99 / 100], peers[rounds / 2], peers[rounds * 99 / 100],
             owns[rounds / 2] / peers[rounds / 2], peer_name);
  std::fflush(stdout);
}

class Bench {
 public:
  void admission() {
    const auto often = [](auto call) { return [call] { return microseconds(call, 1000); }; };
    const Trial copy = often([&] { const Arguments copied = small_arguments_; });
    compare("admit and drop a small job",
            often([&] { (void)runtime_.admit(small_, small_arguments_, untrusted_); }), "copy its arguments",
            copy);
    compare("admit and run it, 100 elements",
            often([&] { runtime_.run(small_, small_arguments_, untrusted_); }), "the same", copy);
  }

  void cancel(const std::string& device, std::string_view elements, std::int64_t turns) {
    const auto own = [&] {
      const JobHandle job =
          runtime_.submit(heavy_, heavy_arguments(std::int64_t{1} << 50, turns), {.device = device});
      const bool ends_elements = turns <= most_untrusted_turns;
      while (ends_elements && job.progress().elements_done == 0) {
        if (job.wait_for(100us)) job.wait();
      }
      pause_briefly();
      return microseconds([&] {
        job.cancel();
        job.wait_for(1h);
      });
    };
    compare(fmt::format("cancel on {}, {} elements", device, elements), own, "stop and join spinning threads",
            [] {
              std::vector<std::jthread> spinners = spin_on_every_core();
              pause_briefly();
              return microseconds([&] {
                for (std::jthread& spinner : spinners) spinner.request_stop();
                spinners.clear();
              });
            });
  }

  void urgent(std::string_view elements, std::int64_t turns) {
    std::vector<JobHandle> hogs;
    const auto keep_busy = [&] {
      std::erase_if(hogs, [](const JobHandle& hog) { return hog.poll(); });
      while (hogs.size() < 4)
        hogs.push_back(runtime_.submit(heavy_, heavy_arguments(100'000'000'000 / turns, turns), untrusted_));
      pause_briefly();
    };
    runtime_.run(heavy_, heavy_arguments(1, turns), untrusted_);
    const auto own = [&] {
      keep_busy();
      return microseconds([&] {
        runtime_.submit(small_, small_arguments_, {.device = "cpu", .priority = Priority::urgent})
            .wait_for(1h);
      });
    };
    compare(fmt::format("urgent job among {} elements", elements), own, "start and join a thread among them",
            [&] {
              keep_busy();
              return microseconds([] { std::jthread([] {}); });
            });
  }

  std::vector<std::string> real_devices() {
    std::vector<std::string> names;
    for (const DeviceInfo& info : runtime_.devices()) {
      if (info.problem.empty() && info.kind != "software") names.push_back(info.device);
    }
    return names;
  }

 private:
  static Arguments heavy_arguments(std::int64_t elements, std::int64_t turns) {
    return {.params = {{"turns", turns}}, .shape = Shape{elements}};
  }

  static std::vector<std::jthread> spin_on_every_core() {
    std::vector<std::jthread> spinners(std::thread::hardware_concurrency());
    for (std::jthread& spinner : spinners) {
      spinner = std::jthread([](const std::stop_token& stop) {
        while (!stop.stop_requested()) continue;
      });
    }
    return spinners;
  }

  Runtime runtime_;
  const Kernel small_ = runtime_.compile(small_source);
  const Kernel heavy_ = runtime_.compile(heavy_source);
  std::vector<float> a_ = std::vector<float>(100, 2.0F);
  std::vector<float> o_ = std::vector<float>(100);
  const Arguments small_arguments_ = Arguments().input("a", a_).param("gain", 2.0).output("o", o_);
  const RunOptions untrusted_{.device = "cpu", .origin = Origin::ai};
};

}  // namespace
}  // namespace bridle::bench

int main(int count, char** words) try {
  using bridle::bench::most_untrusted_turns;
  bridle::bench::Bench bench;
  std::vector<std::string> devices(words + 1, words + count);
  if (devices.empty()) devices = bench.real_devices();

  fmt::print("{:<44}{:>9}{:>9}{:>9}{:>9}{:>8}  {}\n", "microseconds", "median", "99%", "peer", "99%", "ratio",
             "the peer");
  bench.admission();
  for (const std::string& device : devices) {
    bench.cancel(device, "light", 20);
    if (device != "interp") bench.cancel(device, "2^21-op", most_untrusted_turns);
    // Should a GPU not hear the cancel, its elements must still end.
    if (device.starts_with("gpu")) bench.cancel(device, "2^26-op", 32 * most_untrusted_turns);
    if (!device.starts_with("gpu")) bench.cancel(device, "endless", std::int64_t{1} << 50);
  }
  bench.urgent("light", 200);
  bench.urgent("2^21-op", most_untrusted_turns);
} catch (const bridle::Error& error) {
  fmt::print(stderr, "{}\n", describe(error));
  return 1;
}
