#include "backend/vulkan/pipeline.hpp"

#include "backend/spirv/interface.hpp"
#include "base/failure.hpp"

#include <utility>

namespace bridle::vulkan {
namespace {

constexpr std::uint32_t pushed_bytes = spirv::pushed_words * 4;

void require_ability(const Adapter& adapter, const spirv::Shader& shader) {
  if (shader.uses_f64 && !adapter.has_f64) {
    fail(Status::unsupported, "{} has no f64, without which it cannot run this kernel exactly", adapter.name);
  }
  if (adapter.deepest_nesting && shader.nesting > *adapter.deepest_nesting) {
    fail(Status::unsupported, "{} runs branches and loops nested at most {} deep, and this kernel needs {}",
         adapter.name, *adapter.deepest_nesting, shader.nesting);
  }
}

// What the driver made of one shader, kept on disk. Any failure only leaves it unused.
class KeptCode {
 public:
  KeptCode(const Device& device, const spirv::Shader& shader) : device_(device), key_("pipeline") {
    if (!device.store().is_on()) return;
    key_.add(identity_of(device.adapter()))
        .add({reinterpret_cast<const char*>(shader.words.data()), shader.words.size() * 4});
    const std::string kept = device.store().load(key_).value_or("");
    was_kept_ = !kept.empty();
    const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                         .initialDataSize = kept.size(),
                                         .pInitialData = kept.data()};
    VkPipelineCache made = VK_NULL_HANDLE;
    if (device.api().CreatePipelineCache(device.handle(), &info, nullptr, &made) == VK_SUCCESS)
      cache_ = device.own(made, device.api().DestroyPipelineCache);
  }

  VkPipelineCache handle() const { return cache_.get(); }

  void save() const {
    std::size_t size = 0;
    const auto ask = [&](char* data) {
      return device_.api().GetPipelineCacheData(device_.handle(), handle(), &size, data) == VK_SUCCESS;
    };
    if (!cache_ || was_kept_ || !ask(nullptr) || size <= sizeof(VkPipelineCacheHeaderVersionOne)) return;
    std::string code(size, '\0');
    if (ask(code.data())) device_.store().save(key_, {code.data(), size});
  }

 private:
  const Device& device_;
  cache::Key key_;
  Owned<VkPipelineCache> cache_;
  bool was_kept_ = false;
};

}  // namespace

Pipeline::Pipeline(std::shared_ptr<const Device> device, const spirv::Shader& shader)
    : device_(std::move(device)) {
  require_ability(device_->adapter(), shader);

  const DeviceApi& api = device_->api();
  const VkPushConstantRange pushed{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = pushed_bytes};
  layout_ = device_->make(api.CreatePipelineLayout, api.DestroyPipelineLayout,
                          {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                           .pushConstantRangeCount = 1,
                           .pPushConstantRanges = &pushed},
                          "make a pipeline layout");
  const Owned<VkShaderModule> module = device_->make(api.CreateShaderModule, api.DestroyShaderModule,
                                                     {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                      .codeSize = shader.words.size() * 4,
                                                      .pCode = shader.words.data()},
                                                     "load the kernel");
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main"},
      .layout = layout_.get()};
  VkPipeline pipeline = VK_NULL_HANDLE;
  const KeptCode kept(*device_, shader);
  device_->check(api.CreateComputePipelines(device_->handle(), kept.handle(), 1, &info, nullptr, &pipeline),
                 "compile the kernel");
  pipeline_ = device_->own(pipeline, api.DestroyPipeline);
  device_->instance().check_validation();
  kept.save();
}

void Pipeline::dispatch(VkCommandBuffer commands, std::span<const std::uint32_t> parameters,
                        std::uint64_t groups) const {
  ensure(groups <= device_->adapter().most_workgroups,
         "a dispatch has more workgroups than the device takes");
  const DeviceApi& api = device_->api();
  api.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.get());
  api.CmdPushConstants(commands, layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, pushed_bytes,
                       parameters.data());
  api.CmdDispatch(commands, static_cast<std::uint32_t>(groups), 1, 1);
}

}  // namespace bridle::vulkan
