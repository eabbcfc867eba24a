// What a device implements. A job is a range of element indices: the runtime cuts it up, hands out the parts
// and merges what they count. Failures are thrown as `unsupported` (with the reason) or `device_error`.
#pragma once

#include "base/saturating.hpp"
#include "ir/kernel.hpp"

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace bridle::backend {

/// The facts about a run that native code may depend on. Runs with equal variants share their code.
struct Variant {
  /// An element whose worst case is past this is *long*.
  static constexpr std::uint64_t short_element_ops = std::uint64_t{1} << 24;

  std::vector<bool> covered;  ///< For passes::prepare.
  /// Long elements must watch the allowance inside their loops. Short ones need not, and can count in 32
  /// bits.
  bool long_elements = false;

  auto operator<=>(const Variant&) const = default;
};

/// One run. Arrays are the host's: packed, aligned, and no output overlaps another array. An output has a
/// slot for each element. Not a byte past an array's end may be touched.
struct Job {
  std::uint64_t elements = 0;  ///< From 1 to 2^31 - 1.
  std::uint64_t element_worst_case = 0;
  std::uint64_t budget = saturated;
  std::vector<ir::Bits> arguments;  ///< For ir::evaluate_prologue.
  std::vector<std::span<const std::byte>> inputs;
  std::vector<std::span<std::byte>> outputs;
};

struct Range {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

struct Fault {
  std::uint64_t element = 0;
  std::uint32_t site = 0;
  std::uint32_t detail = 0;  ///< The index, or the loop's limit.
};

/// What running some elements came to.
struct Tally {
  std::uint64_t work = 0;
  std::optional<Fault> fault;  ///< The first fault of the lowest element.
  double device_seconds = 0;   ///< By a GPU's own clock.

  void merge(const Tally& part) {
    work = saturating_add(work, part.work);
    if (part.fault && (!fault || part.fault->element < fault->element)) fault = part.fault;
    device_seconds += part.device_seconds;
  }
};

/// How a device wants a job cut.
struct Pace {
  bool parallel = true;       ///< Whether several threads may run parts at once.
  std::uint64_t granule = 1;  ///< Every part starts at a multiple of this.
  std::uint64_t part = 1;     ///< The most elements in a part: a multiple of the granule.
};

/// A job whose inputs are on its device. It must not outlive its Job, its Program or its Backend.
class Launch {
 public:
  virtual ~Launch() = default;
  virtual Pace pace() const = 0;
  /// May stop early, but only with a tally whose work is past `allowance`.
  virtual Tally run(Range range, std::uint64_t allowance) = 0;
  /// Brings the outputs to the host. Called once, and only if every part ran without a fault.
  virtual void finish() {}
};

/// A kernel made ready for one device. Any number of threads may launch it at once. It must not outlive its
/// kernel, but may be destroyed after its Backend.
class Program {
 public:
  virtual ~Program() = default;
  virtual std::unique_ptr<Launch> launch(const Job& job) const = 0;
};

/// An open device. Thread-safe. Every call here, and on what it makes, comes in a default FloatMode.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::unique_ptr<Program> compile(const ir::Kernel& kernel, const Variant& variant) = 0;
};

}  // namespace bridle::backend
