#include "backend/vulkan/program.hpp"

#include "backend/vulkan/launch.hpp"
#include "base/deep_stack.hpp"

#include <utility>

namespace bridle::vulkan {
namespace {

spirv::Driver driver_of(const Adapter& adapter) {
  return adapter.kind == Adapter::Kind::software ? spirv::Driver::software : spirv::Driver::hardware;
}

std::vector<std::uint32_t> gathered_inputs(const spirv::Shader& shader) {
  std::vector<std::uint32_t> inputs;
  for (std::uint32_t k = 0; k < shader.layout.gathered.size(); ++k) {
    if (shader.layout.gathered[k]) inputs.push_back(k);
  }
  return inputs;
}

}  // namespace

Program::Program(Workshop& shared, const ir::Kernel& source, ir::Function prepared, backend::Variant variant,
                 spirv::Options options)
    : workshop(shared),
      kernel(source),
      trees(workshop.tree_pipelines, options.target),
      native(std::move(prepared)),
      uniforms(ir::uniforms(native)),
      variant_(std::move(variant)),
      options_(std::move(options)),
      limits_(spirv::limits_for(driver_of(workshop.device->adapter()), variant_.is_untrusted)) {
  // Any other form is one that `forms` offered, and to decline it would fail a job that is under way.
  const bool is_own_form = variant_.form == backend::Form();
  Shaders shaders = translate(options_);
  Shaders largest = with_every_window(shaders);
  // Each element of an invocation has a copy of the code.
  while (is_own_form && effort_of(largest) > limits_.effort && shaders[0].layout.width() > 1) {
    variant_.form.width = shaders[0].layout.width() / 2;
    shaders = translate(options_);
    largest = with_every_window(shaders);
  }
  if (is_own_form) require_small(largest, limits_);
  fits_twice_ = 2 * effort_of(largest) <= limits_.effort;
  // A large one is not compiled until it is known which windows the job needs, so as not to take twice as
  // long.
  if (fits_twice_ || gathered_inputs(shaders[0]).empty())
    pipelines_.emplace(options_.windowed, compile(shaders, options_));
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

Program::Shaders Program::with_every_window(const Shaders& plain) const {
  spirv::Options options = options_;
  options.windowed = gathered_inputs(plain[0]);
  return options.windowed.empty() ? plain : translate(options);
}

Pipelines Program::compile(const Shaders& shaders, spirv::Options options) const {
  const auto build = [&](const Shaders& passes) {
    Pipelines built{Pipeline(workshop.device, passes[0])};
    if (passes.size() > 1) built.writer.emplace(workshop.device, passes[1]);
    return built;
  };
  try {
    return build(shaders);
  } catch (const Error& error) {
    if (error.status() != Status::device_error || workshop.device->is_lost()) throw;
    // NVIDIA's optimiser fails on a rare valid shader, and takes it once it cannot follow the values.
    options.hide_results = true;
    const Shaders hidden = translate(options);
    if (effort_of(hidden) > limits_.effort) throw;
    return build(hidden);
  }
}

const Pipelines& Program::pipelines(const std::vector<std::uint32_t>& windowed) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = pipelines_.find(windowed); found != pipelines_.end()) return found->second;
  spirv::Options options = options_;
  options.windowed = windowed;
  const auto make = [&] { return compile(translate(options), options); };
  return pipelines_.emplace(windowed, DeepStack().run(make)).first->second;
}

std::vector<backend::Form> Program::forms() const {
  const spirv::Layout& layout = shader.layout;
  const std::uint32_t width = layout.width();
  std::vector<backend::Form> all{{width, layout.group}};
  if (width > 1) all.push_back({width / 2, layout.group});
  if (width < layout.most_lanes && fits_twice_) all.push_back({width * 2, layout.group});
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
