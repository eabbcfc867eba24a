// One job on a device.
#pragma once

#include "backend/spirv/interface.hpp"
#include "backend/vulkan/job_memory.hpp"
#include "backend/vulkan/program.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace bridle::vulkan {

class Launch final : public backend::Launch {
 public:
  /// Uploads the job's arrays.
  Launch(const Program& program, const backend::Job& job);

  backend::Pace pace() const override;
  backend::Tally run(backend::Range range, backend::Allowance allowance) override;
  double finish(const collect::Workers& workers) override;

 private:
  using Commands = std::function<void(VkCommandBuffer)>;

  void upload_first_values(std::size_t output, Place place);
  /// Runs one of the kernel's shaders on a slice, and `afterwards`. The Ledger comes with the stream's
  /// `finish`.
  void dispatch(const Pipeline& pipeline, const spirv::Bindings& bindings, backend::Range range,
                std::uint64_t allowance, const Commands& afterwards = {});
  void require_whole_loops() const;
  bool take_room();
  void write_emitted(backend::Range range, backend::Tally& tally);
  void write_window(backend::Range range, std::span<const backend::Range> values, backend::Tally& tally);

  const Program& program_;
  const ir::Kernel& kernel_;
  const backend::Job& job_;
  Workshop& workshop_;
  Slicing slicing_;
  std::vector<ir::Bits> prologue_;

  // What comes down from the device for a slice.
  spirv::Ledger counted_{};
  std::vector<std::vector<std::byte>> totals_;  ///< By reduction.
  std::vector<std::uint64_t> emitted_;          ///< How many values, by emitter.

  JobMemory memory_;
  std::vector<Arena::Request> window_sizes_;  ///< Of each emitter's columns.
  std::optional<Arena> windows_;
  StreamPool::Loan stream_;  ///< After the memory, so that it has stopped using it when that is freed.
};

}  // namespace bridle::vulkan
