#include "backend/vulkan/program.hpp"

#include "backend/vulkan/launch.hpp"
#include "base/deep_stack.hpp"

#include <utility>

namespace bridle::vulkan {

Program::Program(Workshop& shared, const ir::Kernel& source, ir::Function prepared, backend::Variant variant,
                 spirv::Options options)
    : workshop(shared),
      kernel(source),
      trees(workshop.tree_pipelines, options.target),
      native(std::move(prepared)),
      uniforms(ir::uniforms(native)),
      shader(spirv::translate(kernel, native, variant, options)),
      variant_(std::move(variant)),
      options_(std::move(options)) {
  pipelines_.emplace(options_.windowed, compile(shader, options_));
  shader.words = std::vector<std::uint32_t>();
}

Pipelines Program::compile(const spirv::Shader& runner, spirv::Options options) const {
  const auto build = [&](const spirv::Shader& first) {
    Pipelines built{Pipeline(workshop.device, first)};
    if (!kernel.emitters.empty())
      built.writer.emplace(workshop.device,
                           spirv::translate(kernel, native, variant_, options, spirv::Pass::write));
    return built;
  };
  try {
    return build(runner);
  } catch (const Error& error) {
    if (error.status() != Status::device_error || workshop.device->is_lost()) throw;
  }
  // NVIDIA's optimiser fails on a rare valid shader, and takes it once it cannot follow the values.
  options.hide_results = true;
  return build(spirv::translate(kernel, native, variant_, options));
}

const Pipelines& Program::pipelines(const std::vector<std::uint32_t>& windowed) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = pipelines_.find(windowed); found != pipelines_.end()) return found->second;
  spirv::Options options = options_;
  options.windowed = windowed;
  const auto make = [&] { return compile(spirv::translate(kernel, native, variant_, options), options); };
  return pipelines_.emplace(windowed, DeepStack().run(make)).first->second;
}

std::vector<backend::Form> Program::forms() const {
  const spirv::Layout& layout = shader.layout;
  const std::uint32_t width = layout.width();
  std::vector<backend::Form> all{{width, layout.group}};
  if (width > 1) all.push_back({width / 2, layout.group});
  if (width < layout.most_lanes) all.push_back({width * 2, layout.group});
  if (layout.group / 2 >= options_.subgroup_size) all.push_back({width, layout.group / 2});
  if (layout.group * 2 <= workshop.device->adapter().largest_workgroup)
    all.push_back({width, layout.group * 2});
  return all;
}

std::unique_ptr<backend::Launch> Program::launch(const backend::Job& job) const {
  auto launch = std::make_unique<Launch>(*this, job);
  return launch->move_in() ? std::move(launch) : nullptr;
}

}  // namespace bridle::vulkan
