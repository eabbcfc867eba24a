#pragma once

namespace bridle::cpu {

/// While one lives, a `fork` waits. LLVM has locks that belong to the process, and a host cannot know when a
/// compile is under way in the background.
class ForkGate {
 public:
  ForkGate();
  ~ForkGate();
  ForkGate(const ForkGate&) = delete;
  ForkGate& operator=(const ForkGate&) = delete;
};

}  // namespace bridle::cpu
