// C's constants and structs as the C++ API's. What is out of range throws `bad_input`.
#pragma once

#include <bridle/bridle.h>
#include <bridle/bridle.hpp>

#include <cstdint>
#include <iterator>
#include <string_view>

namespace bridle::capi {

struct NamedLimit {
  std::string_view name;
  std::uint64_t Ledger::Limits::* member;
};

inline constexpr NamedLimit named_limits[] = {
    {"element_work", &Ledger::Limits::element_work},
    {"untrusted_worst_case", &Ledger::Limits::untrusted_worst_case},
    {"untrusted_job_work", &Ledger::Limits::untrusted_job_work},
    {"untrusted_job_memory", &Ledger::Limits::untrusted_job_memory},
    {"untrusted_memory", &Ledger::Limits::untrusted_memory},
    {"max_jobs", &Ledger::Limits::max_jobs},
    {"max_untrusted_jobs", &Ledger::Limits::max_untrusted_jobs},
    {"max_in_flight", &Ledger::Limits::max_in_flight},
    {"max_untrusted_in_flight", &Ledger::Limits::max_untrusted_in_flight},
};
static_assert(std::size(named_limits) * sizeof(std::uint64_t) == sizeof(Ledger::Limits),
              "every limit needs a name");

/// C's types start at 1, so that one that was left out is an error.
constexpr bridle_type c_type(DataType type) { return static_cast<bridle_type>(type) + BRIDLE_BOOL; }

void require_in_range(std::int32_t value, std::int32_t first, std::int32_t last, std::string_view type);
/// One that it does not know may be a newer release's, so it throws `unsupported`.
void require_known_flags(std::uint64_t flags, std::uint64_t known, std::string_view name);

/// C's constants from `first` to `last` are in the order of the enum's.
template <class Enum>
Enum read_enum(std::int32_t value, std::int32_t first, std::int32_t last, std::string_view type) {
  require_in_range(value, first, last, type);
  return static_cast<Enum>(value - first);
}

DataType read_type(bridle_type type);
Origin read_origin(bridle_origin origin);
Listing read_stage(std::string_view stage);
Shape read_shape(std::uint32_t rank, const std::int64_t* shape);
ArrayView read_view(const bridle_view* view);
Runtime& runtime_of(const bridle_runtime* runtime);
const Kernel& kernel_of(const bridle_kernel* kernel);
const Arguments& read_arguments(const bridle_arguments* arguments);
RuntimeOptions read_options(const bridle_runtime_options* options);
RunOptions read_options(const bridle_run_options* options);

}  // namespace bridle::capi
