// One job on a device: its memory, what stays there, and the pace of its batches.
#pragma once

#include "backend/vulkan/batch_run.hpp"

#include <list>
#include <mutex>
#include <optional>

namespace bridle::vulkan {

class Launch final : public backend::Launch {
 public:
  /// Throws `unsupported` if the job cannot fit.
  Launch(const Program& program, const backend::Job& job);
  /// Claims the memory, and uploads what stays. Tells whether the memory was free.
  bool move_in();

  backend::Pace pace() const override;
  backend::Tally run(backend::Range range, backend::Allowance allowance) override;
  double finish(const collect::Workers& workers) override;
  bool holds_results() const override;
  void hand_in_tables(const collect::Workers& workers) override;

 private:
  void find_places();
  void upload_inputs();
  void zero_results();
  Bay make_bay() const;
  double scan_on_device();

  Workshop& workshop_;
  const ir::Kernel& kernel_;
  const backend::Job& job_;
  Setting setting_;
  MemoryPool::Claim claim_;
  Arena residents_;

  mutable std::mutex mutex_;
  std::optional<Pacer> pacer_;
  std::list<Bay> idle_bays_;
};

}  // namespace bridle::vulkan
