// One open and tested device, as a backend.
#pragma once

#include "backend/backend.hpp"
#include "backend/vulkan/device.hpp"
#include "backend/vulkan/self_test.hpp"
#include "backend/vulkan/stream.hpp"

#include <memory>
#include <string>

namespace bridle::vulkan {

class Gpu final : public backend::Backend {
 public:
  /// Runs the self-test. Throws `unsupported` and `device_error`.
  explicit Gpu(std::shared_ptr<const Device> device);

  const Findings& findings() const { return findings_; }
  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel,
                                            const backend::Variant& variant) override;
  std::string disassemble(const ir::Kernel& kernel, const backend::Variant& variant) const;

 private:
  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel, const backend::Variant& variant,
                                            const Findings& findings);

  std::shared_ptr<const Device> device_;
  StreamPool streams_;
  Findings findings_;
};

}  // namespace bridle::vulkan
