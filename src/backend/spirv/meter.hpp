// Keeps an invocation's work and first fault, and enters them in the Ledger.
//
// The invocation's own counter has 32 bits. A short element cannot fill it; a long one empties it into the
// Ledger as it goes, and learns there whether all elements together have passed the allowance.
#pragma once

#include "backend/spirv/parameters.hpp"
#include "backend/spirv/shader.hpp"

#include <cstdint>

namespace bridle::spirv {

/// The parameters must outlive it. Made at the shader's start. In Pass::write it only watches the cap on
/// loops.
class Meter {
 public:
  Meter(const Parameters& parameters, const Options& options, Pass pass, bool long_elements,
        std::uint32_t lanes);

  void count(Id ops);
  void count_fixed(std::uint64_t ops);
  /// Lanes must run in order, so that the invocation's first fault is that of its lowest element.
  void fault(Id condition, std::uint32_t lane, std::uint32_t site, Number detail);

  /// As Module::loop. If the loop counts work, a long element leaves it once past the allowance.
  void loop(bool counts, const Module::Block& body);

  void start_round();
  /// `offset` is that of the first lane, and each of the others is `step` past the one before.
  void end_round(Number offset, Number::Other step = 1);
  /// At the shader's end, outside any branch and after every loop.
  void finish();

 private:
  void hand_in_early();
  void detect_cut_loops();
  void report_work();

  Module& module_;
  const Parameters& parameters_;
  bool reports_;
  bool capped_loops_;
  bool overwrites_loop_values_;
  bool long_elements_;
  std::uint32_t lanes_;
  std::uint32_t instalment_;

  Variable work_;
  Variable due_;    ///< The work at which to hand it in: an instalment, or 0 once past the allowance.
  Variable fault_;  ///< 0, or 1 + site * lanes + lane.
  Variable detail_low_;
  Variable detail_high_;
  bool counts_ = false;
  bool faults_ = false;
  bool loops_ = false;
};

}  // namespace bridle::spirv
