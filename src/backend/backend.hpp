// What a device implements. A job is a range of element indices: the runtime cuts it up, hands out the parts
// and merges what they count. Failures are thrown as `unsupported` (with the reason) or `device_error`.
#pragma once

#include "base/saturating.hpp"
#include "collect/emitted.hpp"
#include "collect/tree.hpp"
#include "collect/workers.hpp"
#include "ir/kernel.hpp"

#include <bridle/report.hpp>

#include <algorithm>
#include <atomic>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bridle::backend {

/// How code shares out elements, which changes only its speed. With zeros, the backend chooses.
struct Form {
  /// So any shader can start at a multiple of this.
  static constexpr std::uint32_t most_gpu_width = 16;

  std::uint32_t width = 0;  ///< The vectors side by side on the CPU; the elements of an invocation on a GPU.
  std::uint32_t group = 0;  ///< The invocations of a workgroup.

  auto operator<=>(const Form&) const = default;
};

/// The facts about a run that native code may depend on. Runs with equal variants share their code.
struct Variant {
  /// An element whose worst case is past this is *long*.
  static constexpr std::uint64_t short_element_ops = std::uint64_t{1} << 24;
  /// One whose worst case is past this is *slow*.
  static constexpr std::uint64_t quick_element_ops = std::uint64_t{1} << 13;
  /// A table of up to this many words is *small*: it fits a core's first cache, or a workgroup's memory.
  static constexpr std::uint64_t small_table_words = 2048;

  std::vector<bool> covered;  ///< For passes::prepare.
  std::vector<bool> small_tables;
  /// Long elements must watch the allowance inside their loops. Short ones need not, and can count in 32
  /// bits.
  bool long_elements = false;
  /// On the CPU, slow elements must watch for a cancel inside their loops.
  bool slow_elements = false;
  Form form;
  bool is_resident = false;   ///< For a GPU's resident worker, and so with no pipeline of its own.
  bool is_untrusted = false;  ///< A GPU then takes only what its driver compiles quickly.

  auto operator<=>(const Variant&) const = default;
};

struct Range {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  std::uint64_t end() const { return first + count; }
};

class Backend;

/// An array that lives on a GPU. It may outlive its Backend. Thread-safe, but for its contents.
class DeviceBuffer {
 public:
  /// The bytes that a kernel may touch on each side of it.
  static constexpr std::uint64_t margin = 4096;

  virtual ~DeviceBuffer() = default;
  virtual bool is_on(const Backend& device) const = 0;
  virtual void upload(std::span<const std::byte> from, const collect::Workers& workers) = 0;
  virtual void download(std::span<std::byte> to, std::uint64_t offset,
                        const collect::Workers& workers) const = 0;
};

/// One run. Arrays are the host's: packed, aligned, and no output overlaps another array. The exception is an
/// `inout`, whose output is the very span of its twin. Not a byte past an array's end may be touched.
struct Job {
  std::uint64_t elements = 0;  ///< At least 1, and at most the largest Kernel::index_type.
  std::uint64_t element_worst_case = 0;
  std::vector<ir::Bits> arguments;  ///< For ir::evaluate_prologue.
  std::vector<std::span<const std::byte>> inputs;
  /// An addressed one holds its first values: zeros, unless it is `preloaded`.
  std::vector<std::span<std::byte>> outputs;
  std::vector<std::span<std::byte>> tables;  ///< All zeros, which is the identity of what combines into them.
  collect::Room* room = nullptr;             ///< For what is emitted.
  /// For the locals and the copies of tables of all its threads together. One thread's locals may pass it.
  std::uint64_t scratch_bytes = saturated;
  const std::atomic<bool>* cancel = &never;  ///< Any thread may set it, and none clears it.

  /// For the interpreter alone, if it is not empty: the bytes that each output's span leaves out at its
  /// start.
  std::vector<std::uint64_t> skipped_bytes;

  /// What only a GPU heeds.
  struct ForGpus {
    std::uint64_t device_memory = saturated;
    std::uint64_t element_emitted_bytes = saturated;  ///< In the worst case.
    unsigned sharers = 1;                             ///< The GPUs that share the job.
    /// Other launches run some of its elements. Its device arrays then hold their first values, zeros too.
    bool is_partial = false;
    /// Empty, or for each output the bytes that the host will look at.
    std::vector<Range> wanted;
    /// Either is empty, or has for each array null or a buffer of this GPU, which is used in its place.
    std::vector<DeviceBuffer*> inputs;
    std::vector<DeviceBuffer*> outputs;
    collect::Workers workers = collect::in_turn;
    std::function<void()> wake;  ///< See Program::launch.
  };
  ForGpus gpu;

  static constexpr std::atomic<bool> never = false;
};

/// In ops, for one part.
struct Allowance {
  /// Past this the job has failed, so the part may stop anywhere.
  std::uint64_t budget = saturated;
  /// At least 1. On the CPU, no group starts once this much has been counted.
  std::uint64_t pause = saturated;
};

struct Fault {
  std::uint64_t element = 0;
  std::uint32_t site = 0;
  std::uint64_t detail = 0;  ///< The bits of the index, or the loop's limit.
  std::string message;       ///< A host function's.
};

/// What running some elements came to.
struct Tally {
  std::uint64_t work = 0;
  std::uint64_t elements = 0;  ///< How many ran to their end: for a part, the first so many.
  std::optional<Fault> fault;  ///< The first fault of the lowest element.
  collect::Leaves leaves;      ///< What the elements gave to reductions.
  std::vector<collect::Emitted> emitted;

  // Of one part on a GPU. They are not merged.
  std::uint64_t device_bytes = 0;
  Batch::Phases seconds;
  bool needs_pipeline = false;  ///< The resident worker gave it up, and nothing has changed.

  std::uint64_t emitted_bytes(const ir::Kernel& kernel) const {
    std::uint64_t bytes = 0;
    for (const collect::Emitted& piece : emitted)
      bytes += piece.count * row_bytes(kernel.emitters[piece.emitter]);
    return bytes;
  }

  void merge(Tally part) {
    work = saturating_add(work, part.work);
    elements += part.elements;
    if (part.fault && (!fault || part.fault->element < fault->element)) fault = std::move(part.fault);
    leaves.merge(std::move(part.leaves));
    std::ranges::move(part.emitted, std::back_inserter(emitted));
  }
};

/// How a device wants a job cut. A GPU's answer changes with what it measures.
struct Pace {
  unsigned most_threads = 1;  ///< That may run parts at once.
  /// A power of two: the most elements that run as one group. Every part starts at a multiple of it, and ends
  /// at one or at the job's end, unless it is narrow.
  std::uint64_t granule = 1;
  std::uint64_t part = 1;  ///< The most elements in a part: a multiple of the granule.
  /// Whether the device heeds a pause and takes *narrow* parts: those with fewer elements than the granule, a
  /// power of two of them, from a multiple of that. If not, every part is such a block, cut at the job's end.
  bool narrows = false;
  std::uint64_t slice_ops = saturated;  ///< What one thread does in about a tenth of a millisecond.
  /// A part with a smaller worst case is done before another thread could wake.
  std::uint64_t least_part_ops = std::uint64_t{1} << 17;
};

/// How long each pass over a job took.
struct Timings {
  std::vector<double> seconds;
  bool by_device_clock = false;
};

/// A job that is ready on its device. It must not outlive its Job, its Program or its Backend.
class Launch {
 public:
  virtual ~Launch() = default;
  virtual Pace pace() const = 0;
  /// It may stop early, after a whole number of granules: the tally is then just what a run of those would
  /// give, and nothing of the others has run. It may stop anywhere once its work is past the budget or the
  /// job is cancelled: then only the tally's work and elements have a meaning. A GPU that throws has changed
  /// nothing on the host.
  virtual Tally run(Range range, Allowance allowance) = 0;
  /// Combines what it has scattered into the job's tables. Called once, after its last part.
  virtual void hand_in_tables(const collect::Workers& /*workers*/) {}
  /// Turns the leaves in each scanned output into running values, and brings those that the device holds to
  /// the host. Called for one of a job's launches, once every element has run without a fault. Gives a GPU's
  /// seconds by its own clock.
  virtual double finish(const collect::Workers& workers) = 0;

  /// Whether the parts that it has run leave results on a GPU, which a failure would lose.
  virtual bool holds_results() const { return false; }
};

/// A kernel made ready for one device. Any number of threads may launch it at once. It must not outlive its
/// kernel, but may be destroyed after its Backend.
class Program {
 public:
  virtual ~Program() = default;
  /// Gives null if other jobs hold the GPU memory that it needs, and calls the job's `wake` once some is
  /// free.
  virtual std::unique_ptr<Launch> launch(const Job& job) const = 0;
  /// Only the resident worker ever says no.
  virtual bool takes(const Job& /*job*/) const { return true; }

  /// Its own, as the backend chose it, and then the others that are worth timing.
  virtual std::vector<Form> forms() const { return {}; }
};

/// An open device. Thread-safe. Every call here, and on what it makes, comes in a default FloatMode.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::unique_ptr<Program> compile(const ir::Kernel& kernel, const Variant& variant) = 0;

  /// The device and its driver, as far as results and speed depend on them.
  virtual std::string identity() const { return ""; }
  virtual bool mends(const ir::Kernel& /*kernel*/) const { return false; }
  /// What Bridle may hold there, less its device arrays.
  virtual std::uint64_t room_for_jobs() const { return 0; }
};

/// The resident worker takes some memory for good, so it is used only where a job has this much room.
inline constexpr std::uint64_t least_room_for_worker = std::uint64_t{16} << 20;

}  // namespace bridle::backend
