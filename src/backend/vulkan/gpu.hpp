// One open and tested device, as a backend.
#pragma once

#include "backend/backend.hpp"
#include "backend/vulkan/device.hpp"
#include "backend/vulkan/program.hpp"
#include "backend/vulkan/self_test.hpp"

#include <memory>
#include <string>

namespace bridle::vulkan {

/// What the adapter says of itself, before any test.
spirv::Options advertised_options(const Adapter& adapter);

/// Each of a kernel's shaders, as text.
std::string disassemble_passes(const ir::Kernel& kernel, const backend::Variant& variant,
                               const spirv::Options& options);

class Gpu final : public backend::Backend {
 public:
  /// Runs the self-test. Throws `unsupported` and `device_error`.
  explicit Gpu(const std::shared_ptr<const Device>& device, std::uint64_t device_memory = saturated);

  Workshop& workshop() const { return *workshop_; }
  std::unique_ptr<backend::DeviceBuffer> allocate(std::uint64_t bytes) const;

  const Findings& findings() const { return findings_; }
  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel,
                                            const backend::Variant& variant) override;
  std::string identity() const override;
  bool mends(const ir::Kernel& kernel) const override;
  std::uint64_t room_for_jobs() const override;

 private:
  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel, const backend::Variant& variant,
                                            const spirv::Options& options);

  std::shared_ptr<Workshop> workshop_;
  Findings findings_;
};

}  // namespace bridle::vulkan
