#include "backend/vulkan/program.hpp"

#include "backend/vulkan/launch.hpp"

#include <utility>

namespace bridle::vulkan {

Program::Program(Workshop& shared, const ir::Kernel& source, ir::Function prepared,
                 const backend::Variant& variant, const spirv::Options& options)
    : workshop(shared),
      kernel(source),
      trees(workshop.tree_pipelines, options.target),
      native(std::move(prepared)),
      uniforms(ir::uniforms(native)),
      shader(spirv::translate(kernel, native, variant, options)),
      runner(workshop.device, shader) {
  if (!kernel.emitters.empty()) {
    writer.emplace(workshop.device, spirv::translate(kernel, native, variant, options, spirv::Pass::write));
  }
  native.body = {};
  shader.words = std::vector<std::uint32_t>();
}

std::unique_ptr<backend::Launch> Program::launch(const backend::Job& job) const {
  return std::make_unique<Launch>(*this, job);
}

}  // namespace bridle::vulkan
