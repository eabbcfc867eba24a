// What the limits allow one job, whatever else is live. Numbers in, numbers out.
#pragma once

#include <bridle/admission.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace bridle::admission {

struct Demand {
  bool trusted = true;
  std::uint64_t element_worst_case = 0;
  std::uint64_t worst_case = 0;
  std::optional<std::uint64_t> budget;
  std::uint64_t bytes = 0;          ///< What it cannot run without.
  std::uint64_t helpful_bytes = 0;  ///< What more threads could use beside that.
  std::uint64_t emitted_bytes = 0;  ///< In the worst case.
  std::uint64_t emit_limit = 0;
  std::uint64_t upkeep = 0;  ///< In ops: what a pipeline's later steps cost beside their counted work.
  bool is_open = false;      ///< It may come to need more than these figures say, and is then judged again.
};

struct Refusal {
  Status status;
  std::uint64_t asked;  ///< With the live jobs' shares, if it is for their sake.
  std::uint64_t limit;
  std::string_view limit_name;  ///< As in Ledger::Limits.
  bool for_load = false;        ///< It would pass if the job were alone.
};

struct Terms {
  std::optional<std::uint64_t> work_limit;
  std::uint64_t emit_limit = 0;
  std::uint64_t helpful_bytes = 0;
  Ledger::Usage charge;
  std::optional<Ledger::Limits> late_limits;  ///< For an untrusted job that is open.
};

Terms terms_for(const Demand& demand, const Ledger::Limits& limits);

/// The first refusal in the documented order, given what is `live`.
std::optional<Refusal> judge(const Demand& demand, const Terms& terms, const Ledger::Limits& limits,
                             const Ledger::Stats& live = {});

}  // namespace bridle::admission
