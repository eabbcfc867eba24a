// A host that draws 60 frames a second from strangers' plug-ins. One is refused, and one runs away after half
// a second: the frames go on without it until its budget ends it.
#include <bridle/bridle.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <list>
#include <optional>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;
using Picture = std::vector<float>;

constexpr std::int64_t side = 256;
constexpr auto frame_time = 16'667us;
constexpr auto time_for_plugins = 8ms;

// A plug-in is the body of this function.
std::string plugin_source(const std::string& body) {
  return "let time = param(f32)\nlet layer = output(f32)\nfn element(row, column) {\n"
         "let x = float(column) / 256.0\nlet y = float(row) / 256.0\n" +
         body + "\n}";
}

struct Plugin {
  std::string name;
  bridle::Kernel kernel;
  Picture layer = Picture(side * side);
  Picture next_layer = layer;  // Its job writes here.
  std::optional<bridle::JobHandle> job;
};

class Host {
 public:
  void load(const std::string& name, const std::string& body) try {
    Plugin plugin{name, runtime_.compile(plugin_source(body), name)};
    // The first run makes the native code, which is better done before the frames start.
    runtime_.run(plugin.kernel, arguments_for(plugin, 0), for_plugins_);
    plugins_.push_back(std::move(plugin));
  } catch (const bridle::Error& error) {
    std::cout << name << " is refused: " << bridle::name(error.status()) << '\n' << describe(error) << '\n';
  }

  void draw(double time, Clock::time_point deadline) {
    for_each_plugin([&](Plugin& plugin) {
      if (!plugin.job) plugin.job = runtime_.submit(plugin.kernel, arguments_for(plugin, time), for_plugins_);
    });
    // A late plug-in keeps its old layer and goes on running.
    for_each_plugin([&](Plugin& plugin) {
      if (!plugin.job->wait_for(deadline - Clock::now())) return;
      plugin.job->wait();
      plugin.job.reset();
      std::swap(plugin.layer, plugin.next_layer);
    });

    std::ranges::fill(screen_, 0.0F);
    for (const Plugin& plugin : plugins_) {
      runtime_.run(blend_, bridle::Arguments().input("layer", plugin.layer).output("screen", screen_),
                   {.device = "cpu", .threads = 1, .priority = bridle::Priority::urgent});
    }
  }

  std::size_t plugins() const { return plugins_.size(); }

 private:
  static bridle::Arguments arguments_for(Plugin& plugin, double time) {
    return {.params = {{"time", time}},
            .outputs = {{"layer", {plugin.next_layer.data(), bridle::DataType::f32, {side, side}}}}};
  }

  // A plug-in may be refused in any frame, since its worst case may depend on the time.
  template <class Call>
  void for_each_plugin(const Call& call) {
    plugins_.remove_if([&](Plugin& plugin) {
      try {
        call(plugin);
        return false;
      } catch (const bridle::Error& error) {
        std::cout << plugin.name << " is unloaded: " << bridle::name(error.status()) << ", " << error.what()
                  << '\n';
        return true;
      }
    });
  }

  bridle::Runtime runtime_;
  const bridle::RunOptions for_plugins_{.device = "cpu", .origin = bridle::Origin::store};
  const bridle::Kernel blend_ = runtime_.compile(
      "let layer = input(f32)\nlet screen = inout(f32)\nfn element(i) { screen[i] += layer[i] }");
  Picture screen_ = Picture(side * side);
  std::list<Plugin> plugins_;
};

}  // namespace

int main() try {
  Host host;
  host.load("waves", "layer[row, column] = sin(20.0 * x + time) * cos(20.0 * y)");
  host.load("rings", "layer[row, column] = sin(40.0 * hypot(x - 0.5, y - 0.5) - 4.0 * time)");
  host.load("greedy", "for k in 0..10000000 { layer[row, column] += x }");
  // From half a second on, this never settles.
  host.load("settle", R"(let height = 1.0 + x * y
    let damping = if time < 0.5 { 0.5 } else { 1.0 }
    while height > 0.1 limit 100000 { height = sqrt(height * height) * damping }
    layer[row, column] = height)");
  host.draw(0, Clock::now() + 1s);

  int frames = 0;
  int late = 0;
  Clock::duration longest{};
  for (Clock::time_point due = Clock::now(); frames < 120 || host.plugins() > 2; ++frames) {
    std::this_thread::sleep_until(due);
    host.draw(frames / 60.0, due + time_for_plugins);
    const Clock::time_point done = Clock::now();
    longest = std::max(longest, done - due);
    due += frame_time;
    late += done > due ? 1 : 0;
    due = std::max(due, done);
  }
  std::cout << frames << " frames, " << late << " late; the longest took " << Milliseconds(longest).count()
            << " of " << Milliseconds(frame_time).count() << " ms. " << host.plugins()
            << " plug-ins are left.\n";
} catch (const bridle::Error& error) {
  std::cerr << describe(error) << '\n';
  return 1;
}
