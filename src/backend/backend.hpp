// What a device implements. A job is a range of element indices: the runtime cuts it up, hands out the parts
// and merges what they count. Failures are thrown as `unsupported` (with the reason) or `device_error`.
#pragma once

#include "base/saturating.hpp"
#include "collect/emitted.hpp"
#include "collect/tree.hpp"
#include "collect/workers.hpp"
#include "ir/kernel.hpp"

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace bridle::backend {

/// The facts about a run that native code may depend on. Runs with equal variants share their code.
struct Variant {
  /// An element whose worst case is past this is *long*.
  static constexpr std::uint64_t short_element_ops = std::uint64_t{1} << 24;
  /// A table of up to this many words is *small*: it fits a core's first cache, or a workgroup's memory.
  static constexpr std::uint64_t small_table_words = 2048;

  std::vector<bool> covered;  ///< For passes::prepare.
  std::vector<bool> small_tables;
  /// Long elements must watch the allowance inside their loops. Short ones need not, and can count in 32
  /// bits.
  bool long_elements = false;

  auto operator<=>(const Variant&) const = default;
};

/// One run. Arrays are the host's: packed, aligned, and no output overlaps another array. The exception is an
/// `inout`, whose output is the very span of its twin. Not a byte past an array's end may be touched.
struct Job {
  std::uint64_t elements = 0;  ///< At least 1, and at most the largest Kernel::index_type.
  std::uint64_t element_worst_case = 0;
  std::uint64_t budget = saturated;
  std::vector<ir::Bits> arguments;  ///< For ir::evaluate_prologue.
  std::vector<std::span<const std::byte>> inputs;
  /// An addressed one holds its first values: zeros, unless it is `preloaded`.
  std::vector<std::span<std::byte>> outputs;
  std::vector<std::span<std::byte>> tables;  ///< All zeros, which is the identity of what combines into them.
  collect::Room* room = nullptr;             ///< For what is emitted.
};

struct Range {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

struct Fault {
  std::uint64_t element = 0;
  std::uint32_t site = 0;
  std::uint64_t detail = 0;  ///< The bits of the index, or the loop's limit.
};

/// What running some elements came to.
struct Tally {
  std::uint64_t work = 0;
  std::optional<Fault> fault;  ///< The first fault of the lowest element.
  double device_seconds = 0;   ///< By a GPU's own clock.
  collect::Leaves leaves;      ///< What the elements gave to reductions.
  std::vector<collect::Emitted> emitted;

  void merge(Tally part) {
    work = saturating_add(work, part.work);
    if (part.fault && (!fault || part.fault->element < fault->element)) fault = part.fault;
    device_seconds += part.device_seconds;
    leaves.merge(std::move(part.leaves));
    std::ranges::move(part.emitted, std::back_inserter(emitted));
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
  /// Turns the leaves in each scanned output into running values, and brings the outputs and tables to the
  /// host. Called once, and only if every part ran without a fault. Gives a GPU's seconds by its own clock.
  virtual double finish(const collect::Workers& workers) = 0;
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
