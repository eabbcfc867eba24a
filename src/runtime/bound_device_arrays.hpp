// The device arrays among a job's arguments. For one thread at a time.
#pragma once

#include "runtime/binding.hpp"
#include "runtime/device_memory.hpp"

#include <optional>
#include <vector>

namespace bridle::runtime {

/// One that a job reads or writes whole, and as it is, can be used on its own GPU. In every other case the
/// job uses the mirror.
class BoundDeviceArrays {
 public:
  /// Before staging, which reads and writes mirrors. What it is given must outlive it.
  BoundDeviceArrays(const ir::Kernel& kernel, const Binding& binding, bool all_or_nothing);

  /// Before each start on a device. `sole` is the one that runs the job, if it is only one. With
  /// `keeps_outputs`, those too bring along what they hold.
  void place(backend::Job& job, const backend::Backend* sole, bool keeps_outputs);
  void bring_outputs_to_host() const;
  bool is_empty() const { return usable_.empty(); }
  /// Whether the job changes an `inout` on its GPU, and so cannot start again.
  bool spends_first_values() const { return spends_first_values_; }

 private:
  struct Usable {
    DeviceMemory* memory;
    std::optional<std::size_t> input;
    std::optional<std::size_t> output;
    bool is_read;
  };

  void add_output(const ir::Kernel& kernel, const ir::Declared& declared, std::size_t field, bool is_in_place,
                  const MutableView& view);

  std::vector<Usable> usable_;
  bool spends_first_values_ = false;
};

}  // namespace bridle::runtime
