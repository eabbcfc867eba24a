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
      variant_(std::move(variant)),
      options_(std::move(options)),
      limits_(spirv::limits_for(workshop.device->adapter().kind == Adapter::Kind::software
                                    ? spirv::Driver::software
                                    : spirv::Driver::hardware,
                                variant_.is_untrusted)) {
  Shaders shaders = translate(options_);
  // Each element of an invocation has a copy of the code.
  while (effort_of(shaders) > limits_.effort && shaders[0].layout.width() > 1) {
    variant_.form.width = shaders[0].layout.width() / 2;
    shaders = translate(options_);
  }
  effort_ = effort_of(shaders);
  pipelines_.emplace(options_.windowed, compile(shaders, options_, 0));
  shader = std::move(shaders[0]);
  shader.words = std::vector<std::uint32_t>();
}

Program::Shaders Program::translate(const spirv::Options& options) const {
  Shaders shaders;
  shaders.push_back(spirv::translate(kernel, native, variant_, options));
  if (!kernel.emitters.empty())
    shaders.push_back(spirv::translate(kernel, native, variant_, options, spirv::Pass::write));
  return shaders;
}

Pipelines Program::build(const Shaders& shaders, std::uint64_t spent) const {
  spirv::ShaderLimits left = limits_;
  left.effort -= spent;
  require_small(shaders, left);
  Pipelines built{Pipeline(workshop.device, shaders[0])};
  if (shaders.size() > 1) built.writer.emplace(workshop.device, shaders[1]);
  return built;
}

Pipelines Program::compile(const Shaders& shaders, spirv::Options options, std::uint64_t spent) const {
  try {
    return build(shaders, spent);
  } catch (const Error& error) {
    if (error.status() != Status::device_error || workshop.device->is_lost()) throw;
  }
  // NVIDIA's optimiser fails on a rare valid shader, and takes it once it cannot follow the values.
  options.hide_results = true;
  return build(translate(options), spent + effort_of(shaders));
}

const Pipelines& Program::pipelines(const std::vector<std::uint32_t>& windowed) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = pipelines_.find(windowed); found != pipelines_.end()) return found->second;
  spirv::Options options = options_;
  options.windowed = windowed;
  const auto make = [&] { return compile(translate(options), options, effort_); };
  return pipelines_.emplace(windowed, DeepStack().run(make)).first->second;
}

std::vector<backend::Form> Program::forms() const {
  const spirv::Layout& layout = shader.layout;
  const std::uint32_t width = layout.width();
  std::vector<backend::Form> all{{width, layout.group}};
  if (width > 1) all.push_back({width / 2, layout.group});
  if (width < layout.most_lanes && 2 * effort_ <= limits_.effort) all.push_back({width * 2, layout.group});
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
