#include "values.hpp"

#include "boundary.hpp"
#include "handles.hpp"

#include <fmt/core.h>

namespace bridle::capi {
namespace {

// NumPy's limit. A rank that was never set should not be followed through memory.
constexpr std::uint32_t max_rank = 64;

static_assert(c_type(DataType::f64) == BRIDLE_F64);
static_assert(static_cast<int>(Origin::livecode) == BRIDLE_ORIGIN_LIVECODE);
static_assert(static_cast<int>(Priority::urgent) == BRIDLE_PRIORITY_URGENT - BRIDLE_PRIORITY_LOW);

}  // namespace

void require_in_range(std::int32_t value, std::int32_t first, std::int32_t last, std::string_view type) {
  if (value < first || value > last)
    throw Error(Status::bad_input, fmt::format("{} is not a {}", value, type));
}

void require_known_flags(std::uint64_t flags, std::uint64_t known, std::string_view name) {
  if ((flags & ~known) == 0) return;
  throw Error(Status::unsupported, fmt::format("the {} has flags that Bridle {} does not know: {:#x}", name,
                                               version(), flags & ~known));
}

DataType read_type(bridle_type type) {
  return read_enum<DataType>(type, BRIDLE_BOOL, BRIDLE_F64, "bridle_type");
}

Origin read_origin(bridle_origin origin) {
  return read_enum<Origin>(origin, BRIDLE_ORIGIN_HOST, BRIDLE_ORIGIN_LIVECODE, "bridle_origin");
}

Listing read_stage(std::string_view stage) {
  if (stage == "ir") return Listing::ir;
  if (stage == "llvm") return Listing::llvm;
  if (stage == "asm") return Listing::assembly;
  if (stage == "spirv") return Listing::spirv;
  throw Error(Status::bad_input, fmt::format("there is no stage named `{}`", stage),
              {{"fix", "use `ir`, `llvm`, `asm` or `spirv`"}});
}

Shape read_shape(std::uint32_t rank, const std::int64_t* shape) {
  if (rank == 0) return {};
  if (rank > max_rank)
    throw Error(Status::bad_input, fmt::format("the rank is {}, and the most allowed is {}", rank, max_rank));
  return {&required(shape, "shape"), shape + rank};
}

ArrayView read_view(const bridle_view* view) {
  const bridle_view& given = required(view, "view");
  require_known_flags(given.flags, BRIDLE_BYTE_SWAPPED, "bridle_view");
  return {given.data, read_type(given.type), read_shape(given.rank, given.shape),
          given.strides != nullptr ? read_shape(given.rank, given.strides) : Shape(),
          (given.flags & BRIDLE_BYTE_SWAPPED) != 0};
}

Runtime& runtime_of(const bridle_runtime* runtime) { return *required(runtime, "runtime").runtime; }
const Kernel& kernel_of(const bridle_kernel* kernel) { return required(kernel, "kernel").kernel; }

const Arguments& read_arguments(const bridle_arguments* arguments) {
  static const Arguments none;
  return arguments != nullptr ? arguments->arguments : none;
}

RuntimeOptions read_options(const bridle_runtime_options* options) {
  const bridle_runtime_options given = read_sized(options, "bridle_runtime_options");
  require_known_flags(given.flags, BRIDLE_VALIDATE_VULKAN | BRIDLE_NO_CACHE, "bridle_runtime_options");
  RuntimeOptions read;
  read.validate_vulkan = (given.flags & BRIDLE_VALIDATE_VULKAN) != 0;
  read.threads = given.threads;
  read.use_cache = (given.flags & BRIDLE_NO_CACHE) == 0;
  if (given.device_memory != 0) read.device_memory = given.device_memory;
  if (given.ledger != nullptr) read.ledger = given.ledger->ledger;
  if (given.executor != nullptr) {
    read.executor = [given](std::function<void()> task, Priority priority) {
      given.executor(given.executor_context, new bridle_task{std::move(task)},
                     static_cast<bridle_priority>(priority) + BRIDLE_PRIORITY_LOW);
    };
  }
  return read;
}

RunOptions read_options(const bridle_run_options* options) {
  const bridle_run_options given = read_sized(options, "bridle_run_options");
  require_known_flags(given.flags,
                      BRIDLE_ALL_OR_NOTHING | BRIDLE_REFUSE_WHEN_BUSY | BRIDLE_FALLBACK | BRIDLE_VERIFY,
                      "bridle_run_options");
  RunOptions read;
  if (given.device != nullptr) read.device = given.device;
  read.threads = given.threads;
  read.all_or_nothing = (given.flags & BRIDLE_ALL_OR_NOTHING) != 0;
  if ((given.flags & BRIDLE_REFUSE_WHEN_BUSY) != 0) read.when_busy = WhenBusy::refuse;
  read.fallback = (given.flags & BRIDLE_FALLBACK) != 0;
  if (given.device_memory != 0) read.device_memory = given.device_memory;
  read.origin = read_origin(given.origin);
  read.priority =
      read_enum<Priority>(given.priority, BRIDLE_PRIORITY_LOW, BRIDLE_PRIORITY_URGENT, "bridle_priority");
  if (given.budget != nullptr) read.budget = *given.budget;
  if (given.emit_limit != nullptr) read.emit_limit = *given.emit_limit;
  if (given.cancel != nullptr) read.cancel = given.cancel->source.get_token();
  read.verify = (given.flags & BRIDLE_VERIFY) != 0;
  if (given.trace != nullptr) read.trace = *given.trace;
  if (given.force_count > 0) required(given.force, "force");
  for (const bridle_pair& each : std::span(given.force, given.force_count))
    read.force[std::string(required_text(each.name, "force[].name"))] =
        required_text(each.value, "force[].value");
  return read;
}

}  // namespace bridle::capi
