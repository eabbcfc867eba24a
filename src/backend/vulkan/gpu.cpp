#include "backend/vulkan/gpu.hpp"

#include "backend/spirv/shader.hpp"
#include "backend/vulkan/program.hpp"
#include "base/failure.hpp"
#include "passes/prepare.hpp"

#include <utility>

namespace bridle::vulkan {

Gpu::Gpu(std::shared_ptr<const Device> device) : device_(std::move(device)), streams_(device_) {
  findings_ = self_test([this](const ir::Kernel& kernel, const backend::Variant& variant,
                               const Findings& assumed) { return compile(kernel, variant, assumed); });
}

std::unique_ptr<backend::Program> Gpu::compile(const ir::Kernel& kernel, const backend::Variant& variant) {
  if (const auto op = findings_.first_inexact(kernel)) {
    fail(Status::unsupported, "{} cannot compute {} exactly", device_->adapter().name, *op);
  }
  try {
    return compile(kernel, variant, findings_);
  } catch (const Error& error) {
    if (error.status() != Status::device_error) throw;
  }
  // NVIDIA's optimiser fails on a rare valid shader, and takes it once it cannot follow the conditions.
  Findings cautious = findings_;
  cautious.options.hide_conditions = true;
  return compile(kernel, variant, cautious);
}

std::unique_ptr<backend::Program> Gpu::compile(const ir::Kernel& kernel, const backend::Variant& variant,
                                               const Findings& findings) {
  ir::Function native = passes::prepare(kernel, variant.covered, findings.target);
  const spirv::Shader shader = spirv::translate(kernel, native, variant, findings.options);
  return std::make_unique<Program>(device_, streams_, kernel, std::move(native), shader);
}

std::string Gpu::disassemble(const ir::Kernel& kernel, const backend::Variant& variant) const {
  const ir::Function native = passes::prepare(kernel, variant.covered, findings_.target);
  return spirv::disassemble(spirv::translate(kernel, native, variant, findings_.options));
}

}  // namespace bridle::vulkan
