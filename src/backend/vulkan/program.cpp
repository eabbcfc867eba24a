#include "backend/vulkan/program.hpp"

#include "backend/spirv/interface.hpp"
#include "backend/vulkan/memory.hpp"
#include "base/failure.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace bridle::vulkan {
namespace {

constexpr std::uint32_t pushed_bytes = spirv::pushed_words * 4;

// The budget is looked at between slices. A slice's worst case takes some milliseconds, unless it would then
// be too few elements to fill the device.
struct Slice {
  std::uint64_t ops;
  std::uint64_t least_elements;
};

Slice slice_for(Adapter::Kind kind) {
  if (kind == Adapter::Kind::discrete) return {std::uint64_t{1} << 38, 1 << 18};
  if (kind == Adapter::Kind::software) return {std::uint64_t{1} << 28, 1 << 12};
  return {std::uint64_t{1} << 34, 1 << 14};
}

void require_ability(const Adapter& adapter, const spirv::Shader& shader) {
  if (shader.uses_f64 && !adapter.has_f64) {
    fail(Status::unsupported, "{} has no f64, without which it cannot run this kernel exactly", adapter.name);
  }
  if (adapter.deepest_nesting && shader.nesting > *adapter.deepest_nesting) {
    fail(Status::unsupported, "{} runs branches and loops nested at most {} deep, and this kernel needs {}",
         adapter.name, *adapter.deepest_nesting, shader.nesting);
  }
}

}  // namespace

class Program::Launch final : public backend::Launch {
 public:
  Launch(const Program& program, const backend::Job& job)
      : program_(program),
        adapter_(program.device_->adapter()),
        job_(job),
        arena_(*program.device_, requests()),
        stream_(program.streams_.borrow()) {
    std::vector<std::uint64_t> addresses(job.inputs.size() + job.outputs.size());
    for (std::size_t k = 0; k < addresses.size(); ++k) addresses[k] = input(k).address;
    parameters_ = spirv::pack_parameters(
        addresses, program.uniforms_,
        ir::evaluate_prologue(program.native_, program.kernel_.library, job.arguments));

    stream_->upload(ledger() + sizeof(spirv::Ledger),
                    std::as_bytes(std::span(parameters_).subspan(spirv::pushed_words)));
    for (std::size_t k = 0; k < job.inputs.size(); ++k) stream_->upload(input(k), job.inputs[k]);
    stream_->finish();
  }

  backend::Pace pace() const override {
    const Slice slice = slice_for(adapter_.kind);
    const std::uint64_t granule = program_.elements_per_group_;
    const std::uint64_t elements =
        std::max(slice.ops / std::max<std::uint64_t>(job_.element_worst_case, 1), slice.least_elements);
    return {.parallel = false, .granule = granule, .part = elements / granule * granule};
  }

  backend::Tally run(backend::Range range, std::uint64_t allowance) override {
    stream_->zero(ledger(), sizeof counted_);
    stream_->compute([&](VkCommandBuffer commands) { dispatch(commands, range, allowance); });
    stream_->download(std::as_writable_bytes(std::span(&counted_, 1)), ledger());
    const double seconds = stream_->finish();

    backend::Tally tally = counted_.tally();
    tally.merge({.work = saturating_mul(program_.fixed_work_, range.count), .device_seconds = seconds});
    if (counted_.cut_short != 0 && tally.work <= allowance) {
      fail(Status::unsupported, "{} caps the turns of an element's loops, and this job reached the cap",
           adapter_.name);
    }
    return tally;
  }

  void finish() override {
    for (std::size_t k = 0; k < job_.outputs.size(); ++k) stream_->download(job_.outputs[k], output(k));
    stream_->finish();
  }

 private:
  std::vector<Arena::Request> requests() const {
    const ir::Kernel& kernel = program_.kernel_;
    const std::size_t parameters = kernel.inputs.size() + kernel.outputs.size() + program_.uniforms_.size();
    std::vector<Arena::Request> all;
    all.reserve(job_.inputs.size() + job_.outputs.size() + 1);
    for (std::size_t k = 0; k < job_.inputs.size(); ++k) {
      all.push_back({fmt::format("input `{}`", kernel.inputs[k].name), job_.inputs[k].size()});
    }
    for (std::size_t k = 0; k < job_.outputs.size(); ++k) {
      all.push_back({fmt::format("output `{}`", kernel.outputs[k].name), job_.outputs[k].size()});
    }
    all.push_back({"the job's counters", sizeof(spirv::Ledger) + parameters * sizeof(ir::Bits)});
    return all;
  }

  Place input(std::size_t k) const { return arena_[k]; }
  Place output(std::size_t k) const { return arena_[job_.inputs.size() + k]; }
  Place ledger() const { return output(job_.outputs.size()); }

  // As many dispatches as the device's limit on workgroups takes. They share nothing but atomics.
  void dispatch(VkCommandBuffer commands, backend::Range range, std::uint64_t allowance) {
    const DeviceApi& api = program_.device_->api();
    const std::uint64_t group = program_.elements_per_group_;
    const std::uint64_t end = range.first + range.count;
    api.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program_.pipeline_.get());
    for (std::uint64_t first = range.first; first < end; first += adapter_.most_workgroups * group) {
      const spirv::Header header{.first = static_cast<std::uint32_t>(first),
                                 .end = static_cast<std::uint32_t>(end),
                                 .allowance = allowance,
                                 .ledger = ledger().address};
      std::memcpy(parameters_.data(), &header, sizeof header);
      api.CmdPushConstants(commands, program_.layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, pushed_bytes,
                           parameters_.data());
      const auto groups = static_cast<std::uint32_t>((end - first + group - 1) / group);
      api.CmdDispatch(commands, std::min(groups, adapter_.most_workgroups), 1, 1);
    }
  }

  spirv::Ledger counted_{};
  const Program& program_;
  const Adapter& adapter_;
  const backend::Job& job_;
  std::vector<std::uint32_t> parameters_;
  Arena arena_;
  StreamPool::Loan stream_;  ///< After the arena, so that it has stopped using it when that is freed.
};

Program::Program(std::shared_ptr<const Device> device, StreamPool& streams, const ir::Kernel& kernel,
                 ir::Function native, const spirv::Shader& shader)
    : device_(std::move(device)),
      streams_(streams),
      kernel_(kernel),
      native_(std::move(native)),
      uniforms_(ir::uniforms(native_)),
      elements_per_group_(shader.elements_per_group),
      fixed_work_(shader.fixed_work) {
  native_.body = {};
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
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main"},
      .layout = layout_.get()};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(api.CreateComputePipelines(device_->handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "compile the kernel");
  pipeline_ = device_->own(pipeline, api.DestroyPipeline);
  device_->instance().check_validation();
}

std::unique_ptr<backend::Launch> Program::launch(const backend::Job& job) const {
  return std::make_unique<Launch>(*this, job);
}

}  // namespace bridle::vulkan
