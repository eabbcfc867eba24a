#include "base/failure.hpp"
#include "plan/facts.hpp"

#include <algorithm>

namespace bridle::plan {
namespace {

struct Switch {
  std::string_view key;
  std::string_view on;
  std::string_view off;
  std::optional<bool> Forced::* member;
};

constexpr Switch switches[] = {{"fusion", "fused", "isolated", &Forced::fused},
                               {"dispatch", "persistent_runtime", "compiled_pipeline", &Forced::resident},
                               {"accuracy", "shadow_reference", "direct", &Forced::shadowed},
                               {"autotune", "measure_variants", "declared_shape", &Forced::tuned},
                               {"provenance", "gpu_trace", "minimal", nullptr},
                               {"layout", "static", "dynamic", &Forced::is_static},
                               {"readback", "trimmed", "full", &Forced::trimmed}};

const Switch& switch_for(std::string_view key) {
  const auto* found = std::ranges::find(switches, key, &Switch::key);
  if (found != std::end(switches)) return *found;
  if (key == "device") fail(Status::bad_input, "the device is chosen with the option `device`");
  fail(Status::bad_input,
       "a plan has no key `{}`: there are fusion, dispatch, accuracy, autotune, provenance, layout and "
       "readback",
       key);
}

}  // namespace

Forced parse_forced(const RunOptions& options) {
  Forced forced{.traced = options.trace, .verifies = options.verify};
  for (const auto& [key, choice] : options.force) {
    const Switch& known = switch_for(key);
    if (key == "layout" && choice == "empty") continue;  // The job alone decides that.
    if (choice != known.on && choice != known.off)
      fail(Status::bad_input, "the choices for `{}` are {} and {}, not `{}`", key, known.on, known.off,
           choice);
    if (known.member != nullptr) {
      forced.*known.member = choice == known.on;
    } else if (choice == known.on) {
      forced.traced = options.trace.value_or(0);
    } else if (options.trace) {
      fail(Status::bad_input, "an element cannot be traced while `provenance` is forced to be minimal");
    }
  }
  if (options.verify && forced.shadowed == false)
    fail(Status::bad_input, "a run cannot be verified while `accuracy` is forced to be direct");
  if (options.verify) forced.shadowed = true;
  return forced;
}

}  // namespace bridle::plan
