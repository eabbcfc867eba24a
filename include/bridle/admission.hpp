// Who may run how much. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/array.hpp>
#include <bridle/error.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bridle {

/// Who wrote a kernel. Only `host` is trusted; the others share one pool.
enum class Origin : std::uint8_t { host, ai, store, lan, livecode };

constexpr std::string_view name(Origin origin) {
  constexpr std::string_view names[] = {"host", "ai", "store", "lan", "livecode"};
  return names[static_cast<std::size_t>(origin)];
}

/// The limits on work, and an account of the live jobs. Copies share both, so several runtimes can share one
/// ledger. Thread-safe.
class BRIDLE_API Ledger {
 public:
  /// Each is in ops, bytes or jobs, and a figure that is exactly at its limit passes.
  struct Limits {
    std::uint64_t element_work = std::uint64_t{1} << 21;          ///< An untrusted element's worst case.
    std::uint64_t untrusted_worst_case = std::uint64_t{1} << 40;  ///< An untrusted job's.
    std::uint64_t untrusted_job_work = std::uint64_t{1} << 32;    ///< Caps an untrusted job's budget.
    std::uint64_t untrusted_job_memory = std::uint64_t{1} << 30;  ///< What Bridle allocates for one.
    std::uint64_t untrusted_memory = std::uint64_t{4} << 30;      ///< And for all of them.
    std::uint64_t max_jobs = 4096;                                ///< Those that wait count too.
    std::uint64_t max_untrusted_jobs = 1024;
    std::uint64_t max_in_flight = std::uint64_t{1} << 36;  ///< The live jobs' charges.
    std::uint64_t max_untrusted_in_flight = std::uint64_t{1} << 34;
  };

  struct Usage {
    std::uint64_t jobs = 0;
    std::uint64_t ops = 0;
    std::uint64_t bytes = 0;

    bool operator==(const Usage&) const = default;
  };

  struct Stats {
    Usage all;
    Usage untrusted;            ///< A part of `all`.
    std::uint64_t waiting = 0;  ///< Of the jobs, those that hold no ops or bytes yet.

    bool operator==(const Stats&) const = default;
  };

  Ledger();
  explicit Ledger(const Limits& limits);
  // There is no move, so that none is ever empty.
  Ledger(const Ledger&) = default;
  Ledger& operator=(const Ledger&) = default;
  ~Ledger() = default;

  Limits limits() const;
  /// Jobs that hold a share keep it, and those that wait are judged again.
  void set_limits(const Limits& limits);
  Stats stats() const;

 private:
  friend struct Internals;
  struct State;
  std::shared_ptr<State> state_;
};

/// What is known before a run. A figure is absent if it depends on something that was not given.
struct Estimate {
  struct DefaultLimit {
    int line;
    int column;
    std::uint64_t limit;
  };
  /// A helper's lines count for all its calls.
  struct LineCost {
    std::string source;  ///< The kernel's name, or a module's.
    int line;
    std::uint64_t ops;
  };

  std::optional<Shape> shape;  ///< Of the domain.
  std::optional<std::uint64_t> elements;
  std::optional<std::uint64_t> element_worst_case;  ///< In ops; saturates at 2^64 - 1.
  std::optional<std::uint64_t> worst_case;
  std::optional<std::uint64_t>
      work_limit;                      ///< The budget, as capped for the origin; absent if there is none.
  std::optional<std::uint64_t> bytes;  ///< The most that Bridle would allocate.
  std::map<std::string, Shape, std::less<>> results;  ///< By Field, but for an `emit`'s.
  std::vector<LineCost> lines;                        ///< In order. They add up to `element_worst_case`.
  std::vector<std::string> missing;                   ///< The inputs and params that a run would still need.
  std::vector<DefaultLimit> default_limits;           ///< The loops that need a limit and name none.
  /// What admission would throw even if no other job were live, as far as the known figures tell.
  std::optional<Error> refusal;
};

/// An admitted job that has not started, and its share of the ledger, which it returns when destroyed. It may
/// outlive its runtime. One that was moved from may only be destroyed or assigned.
class BRIDLE_API Ticket {
 public:
  Ticket(Ticket&&) noexcept;
  Ticket& operator=(Ticket&&) noexcept;
  ~Ticket();

  /// The budget, as capped for the origin. Host work with no budget has none.
  std::optional<std::uint64_t> work_limit() const noexcept;
  /// What the ledger holds for it.
  Ledger::Usage charge() const noexcept;
  Estimate estimate() const;

 private:
  friend struct Internals;
  struct State;
  explicit Ticket(std::unique_ptr<State> state) noexcept;
  std::unique_ptr<State> state_;
};

}  // namespace bridle
