#include "runtime/probe.hpp"

#include "base/bulk_copy.hpp"
#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "base/stopwatch.hpp"
#include "runtime/device_memory.hpp"
#include "runtime/internals.hpp"
#include "runtime/views.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <span>

namespace bridle::runtime {
namespace {

constexpr unsigned warm_up_passes = 4;
constexpr unsigned timed_passes = 32;
constexpr unsigned timed_copies = 3;
constexpr unsigned timed_launches = 101;
constexpr std::uint64_t least_buffer_bytes = std::uint64_t{64} << 20;
constexpr std::uint64_t least_budget = std::uint64_t{200} << 20;
constexpr std::uint64_t most_buffer_bytes = std::uint64_t{1} << 30;
// Long enough for a launch to be lost in it.
constexpr double arithmetic_seconds = 0.02;

constexpr std::string_view triad_source = R"(let a = input(f32)
let b = input(f32)
let c = output(f32)
fn element(i) { c[i] = a[i] + 2.0 * b[i] })";

constexpr std::string_view arithmetic_source = R"(let gain = param(f32)
let most = reduce(f32, max)
fn element(i: i64) {
  let x = vec4(1.0, 2.0, 3.0, 4.0) + f32(i32(i))
  for k in 0..256 { x = (x * gain + gain) * gain + gain }
  most.add(x.x + x.y + x.z + x.w)
})";

// All their sums are exact.
float first_input(std::uint64_t i) { return static_cast<float>(i % 1021); }
float second_input(std::uint64_t i) { return static_cast<float>(i % 61) + 1; }

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class Call>
std::vector<double> times_of(unsigned count, const Call& call) {
  std::vector<double> seconds(count);
  Stopwatch watch;
  for (double& each : seconds) {
    call();
    each = watch.lap();
  }
  return seconds;
}

bool has_room(const DeviceInfo& device) { return !device.gpu || device.gpu->memory_budget >= least_budget; }

std::uint64_t buffer_bytes_for(const DeviceInfo& device) {
  const auto ask = [](int name) { return static_cast<std::uint64_t>(std::max(sysconf(name), 0L)); };
  std::uint64_t wanted = device.kind == "discrete" ? most_buffer_bytes
                         : device.kind == "cpu"
                             ? std::max(4 * least_buffer_bytes, 2 * ask(_SC_LEVEL3_CACHE_SIZE))
                         : device.kind == "software" || device.kind == "interpreter" ? 0
                                                                                     : 2 * least_buffer_bytes;
  wanted = std::min(wanted, ask(_SC_PHYS_PAGES) * ask(_SC_PAGESIZE) / 16);
  if (device.gpu) wanted = std::min(wanted, device.gpu->memory_budget / 4);
  return std::clamp(std::bit_floor(wanted), least_buffer_bytes, most_buffer_bytes);
}

class Prober {
 public:
  Prober(Runtime& runtime, Engine& engine, const OpenDevice& device, const DeviceInfo& info)
      : runtime_(runtime),
        engine_(engine),
        device_(device),
        is_gpu_(info.gpu),
        options_{.device = device.name,
                 .force = {{"dispatch", "compiled_pipeline"},
                           {"accuracy", "direct"},
                           {"autotune", "declared_shape"}}},
        probe_{.device = device.name, .buffer_bytes = buffer_bytes_for(info)},
        shape_{static_cast<std::int64_t>(probe_.buffer_bytes / sizeof(float))} {}

  Probe run() {
    note_passes(is_gpu_ ? triad_on_gpu() : triad_on_host());
    time_launches();
    time_arithmetic();
    return probe_;
  }

 private:
  // Calls `visit` with pieces of an array's indices, on all threads.
  template <class Visit>
  void in_pieces(const Visit& visit) const {
    constexpr std::uint64_t piece = 1 << 18;
    engine_.workers()(static_cast<std::uint64_t>(shape_[0]) / piece,
                      [&](std::uint64_t k) { visit(k * piece, piece); });
  }

  void fill(const Array& array, float (*value)(std::uint64_t)) const {
    const std::span<float> values = array.values<float>();
    in_pieces([&](std::uint64_t first, std::uint64_t count) {
      for (std::uint64_t i = first; i < first + count; ++i) values[i] = value(i);
    });
  }

  void check(const Array& triad) const {
    const std::span<float> values = triad.values<float>();
    in_pieces([&](std::uint64_t first, std::uint64_t count) {
      for (std::uint64_t i = first; i < first + count; ++i) {
        if (values[i] != first_input(i) + 2 * second_input(i))
          fail(Status::device_error, "{} got element {} of the probe's triad wrong", device_.name, i);
      }
    });
  }

  template <class Copy>
  double copy_rate(const Copy& copy) const {
    return static_cast<double>(probe_.buffer_bytes) / median(times_of(timed_copies, copy));
  }

  backend::Timings triad_on_gpu() {
    const collect::Workers workers = engine_.workers();
    const auto make = [&] { return Devices::allocate(device_, probe_.buffer_bytes); };
    const auto a = make(), b = make(), c = make();
    const Array host(DataType::f32, shape_);
    fill(host, first_input);
    a->upload(bytes_of(host), workers);
    fill(host, second_input);
    probe_.upload_bytes_per_second = copy_rate([&] { b->upload(bytes_of(host), workers); });

    CompiledKernel& kernel = *Internals::state(triad_);
    const Arguments arguments{.inputs = {{"a", host.view()}, {"b", host.view()}}};
    const Binding binding = kernel.bind(arguments);
    backend::Job job{.elements = *binding.elements,
                     .element_worst_case = *binding.counted_worst_case,
                     .gpu = {.inputs = {a.get(), b.get()}, .outputs = {c.get()}}};
    for (const auto& argument : binding.arguments) job.arguments.push_back(*argument);
    backend::Timings timings = Devices::time_passes(engine_.dossier(kernel, binding.variant, Origin::host)
                                                        ->on_gpu(*device_.backend)
                                                        .program(*device_.backend),
                                                    job, warm_up_passes + timed_passes);

    probe_.download_bytes_per_second = copy_rate([&] { c->download(bytes_of(host), 0, workers); });
    check(host);
    return timings;
  }

  backend::Timings triad_on_host() {
    const Array a(DataType::f32, shape_), b(DataType::f32, shape_), c(DataType::f32, shape_);
    fill(a, first_input);
    fill(b, second_input);
    const Arguments arguments{.inputs = {{"a", a.view()}, {"b", b.view()}},
                              .outputs = {{"c", {c.data(), c.type(), c.shape()}}}};
    backend::Timings timings{
        times_of(warm_up_passes + timed_passes, [&] { runtime_.run(triad_, arguments, options_); })};
    check(c);
    probe_.upload_bytes_per_second = probe_.download_bytes_per_second = copy_rate([&] {
      in_pieces([&](std::uint64_t first, std::uint64_t count) {
        bulk_copy(&bytes_of(c)[first * sizeof(float)],
                  std::as_bytes(a.values<float>().subspan(first, count)));
      });
    });
    return timings;
  }

  void note_passes(backend::Timings timings) {
    timings.seconds.erase(timings.seconds.begin(), timings.seconds.begin() + warm_up_passes);
    const double usual = median(timings.seconds);
    if (usual <= 0) fail(Status::device_error, "the clock of {} does not advance", device_.name);
    const auto [fastest, slowest] = std::ranges::minmax(timings.seconds);
    probe_.clock = timings.by_device_clock ? "device" : "host";
    probe_.write_bytes_per_second = static_cast<double>(probe_.buffer_bytes) / usual;
    probe_.read_bytes_per_second = 2 * probe_.write_bytes_per_second;
    probe_.spread = (slowest - fastest) / usual;
  }

  void time_launches() {
    const std::vector<float> one{1};
    const Arguments arguments = Arguments().input("a", one).input("b", one);
    probe_.launch_seconds =
        median(times_of(timed_launches, [&] { runtime_.run(triad_, arguments, options_); }));
  }

  void time_arithmetic() {
    const Kernel kernel = runtime_.compile(arithmetic_source, "probe");
    std::vector<double> rates;
    for (std::int64_t elements = 1 << 10; rates.size() < 3;) {
      const Report report =
          runtime_.run(kernel, {.params = {{"gain", 0.5}}, .shape = Shape{elements}}, options_);
      if (report.seconds.run < arithmetic_seconds) {
        elements *= 2;
      } else {
        rates.push_back(static_cast<double>(report.work) / report.seconds.run);
      }
    }
    probe_.ops_per_second = median(rates);
  }

  Runtime& runtime_;
  Engine& engine_;
  const OpenDevice& device_;
  const bool is_gpu_;
  const RunOptions options_;
  const Kernel triad_ = runtime_.compile(triad_source, "probe");
  Probe probe_;
  const Shape shape_;
};

std::vector<OpenDevice> usable_devices(Engine& engine) {
  std::vector<DeviceInfo> all = engine.devices.describe(engine.workers());
  const auto rank = [](const DeviceInfo& info) { return info.kind == "software" ? 2 : info.gpu ? 0 : 1; };
  std::erase_if(all, [](const DeviceInfo& info) { return !info.problem.empty() || !has_room(info); });
  if (all.size() > 1) all.erase(all.begin());  // The interpreter.
  std::ranges::stable_sort(all, {}, rank);
  std::vector<OpenDevice> opened;
  opened.reserve(all.size());
  for (const DeviceInfo& info : all)
    opened.push_back(engine.devices.open(plan::parse_device(info.device).value(), collect::in_turn)[0]);
  return opened;
}

}  // namespace

std::vector<Probe> probe(Runtime& runtime, Engine& engine, std::string_view devices) {
  const std::optional<plan::Device> named = plan::parse_device(devices);
  std::vector<Probe> probes;
  for (const OpenDevice& device :
       named ? engine.devices.open(*named, engine.workers()) : usable_devices(engine)) {
    const DeviceInfo info = engine.devices.describe(device.name);
    if (!has_room(info)) {
      fail(Status::device_error, "the probe needs {} bytes of {}, whose budget is {}", least_budget,
           device.name, info.gpu->memory_budget);
    }
    engine.keep_speeds(info, probes.emplace_back(Prober(runtime, engine, device, info).run()));
  }
  return probes;
}

}  // namespace bridle::runtime
