// The code made so far from one kernel, and what its runs have shown. Thread-safe.
#pragma once

#include "backend/backend.hpp"
#include "cache/store.hpp"
#include "plan/facts.hpp"

#include <bridle/error.hpp>

#include <array>
#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace bridle::runtime {

struct Shortcut;

/// Of one variant of the kernel, on one device. The kernel and the variant must outlive it.
class Docket {
 public:
  /// What is kept on disk too.
  struct Findings {
    std::array<bool, 2> is_checked{};  ///< By whether it was the resident worker that ran it.
    bool is_tuned = false;
    backend::Form winner;
  };

  struct Stretch {
    double seconds = 0;
    double computing_seconds = 0;  ///< Without a GPU's copies.
    std::uint64_t worst_case = 0;
    std::uint64_t work = 0;
  };

  Docket(const ir::Kernel& kernel, const backend::Variant& variant) : kernel_(kernel), variant_(variant) {}

  /// Only threads that ask for the same program wait while it is made. A decline is remembered, but no other
  /// failure is.
  const backend::Program& program(backend::Backend& device, backend::Form form = {},
                                  bool is_resident = false);
  bool has_code() const { return has_code_; }

  /// Before `findings`, `mends` or `keep`. Only the first call does anything.
  void meet(const backend::Backend& device, const cache::Store& store);
  bool mends() const { return mends_; }
  Findings findings() const;
  void keep_checked(bool is_resident, const cache::Store& store);
  void keep_winner(backend::Form winner, const cache::Store& store);

  void note(const Stretch& stretch);
  /// With all its copies.
  void note_job(std::uint64_t worst_case, double seconds);
  /// For a pipeline, whose code is its stages'.
  void note_stages(const Stretch& stretch) {
    has_code_ = true;
    note(stretch);
  }
  /// For a job with this worst case.
  plan::Experience experience(std::uint64_t worst_case) const;

 private:
  struct Entry {
    std::mutex making;
    std::unique_ptr<backend::Program> program;
    std::optional<Error> decline;
  };

  void save(const cache::Store& store) const;

  const ir::Kernel& kernel_;
  const backend::Variant& variant_;
  std::atomic<bool> has_code_ = false;
  std::once_flag met_;
  std::optional<cache::Key> key_;
  bool mends_ = false;

  mutable std::mutex mutex_;
  std::map<std::pair<backend::Form, bool>, Entry> entries_;
  Findings findings_;
  double seconds_ = 0;
  Stretch measured_;
  std::uint64_t usual_worst_case_ = 0;  // These three are of the last jobs, which were of about one size.
  double usual_seconds_per_op_ = 0;
  unsigned usual_jobs_ = 0;
};

/// Of one variant, in one runtime.
class Dossier {
 public:
  enum class Native : std::uint8_t { unasked, asked, begun, failed };

  Dossier(const ir::Kernel& kernel, backend::Variant variant) : kernel(kernel), variant(std::move(variant)) {}

  Docket& on_gpu(const backend::Backend& gpu);
  std::shared_ptr<const Shortcut> shortcut();
  void keep(std::shared_ptr<const Shortcut> shortcut);

  const ir::Kernel& kernel;
  const backend::Variant variant;
  Docket interp{kernel, variant};
  Docket cpu{kernel, variant};
  std::atomic<Native> native = Native::unasked;  ///< How its compile in the background stands.
  std::atomic<bool> has_failed_on_gpu = false;   ///< So `auto` does not try again.

 private:
  std::mutex mutex_;
  std::map<const backend::Backend*, Docket> gpus_;
  std::shared_ptr<const Shortcut> shortcut_;
};

class Dossiers {
 public:
  /// One is dropped once its runtime has gone. The kernel must outlive it.
  std::shared_ptr<Dossier> find(const std::shared_ptr<const void>& runtime, const ir::Kernel& kernel,
                                const backend::Variant& variant);

 private:
  struct Kept {
    std::weak_ptr<const void> runtime;
    std::shared_ptr<Dossier> dossier;
  };

  std::mutex mutex_;
  std::list<Kept> kept_;
};

}  // namespace bridle::runtime
