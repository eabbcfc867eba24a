#include "backend/vulkan/timed_passes.hpp"

#include "backend/spirv/interface.hpp"
#include "backend/vulkan/device_buffer.hpp"
#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>

namespace bridle::vulkan {
namespace {

std::vector<std::uint64_t> addresses_of(const std::vector<backend::DeviceBuffer*>& buffers) {
  std::vector<std::uint64_t> addresses;
  addresses.reserve(buffers.size());
  for (const backend::DeviceBuffer* buffer : buffers)
    addresses.push_back(static_cast<const DeviceBuffer*>(buffer)->start().address);
  return addresses;
}

void record_pass(VkCommandBuffer commands, const Program& program, const backend::Job& job, Place ledger) {
  const spirv::Layout& layout = program.shader.layout;
  const Capacity& capacity = program.workshop.capacity;
  const std::uint64_t slice = largest_slice(capacity, program.kernel, layout, job);
  const std::vector<ir::Bits> prologue =
      ir::evaluate_prologue(program.native, program.kernel.library, job.arguments);
  for (std::uint64_t first = 0; first < job.elements; first += slice) {
    const std::uint64_t count = std::min(slice, job.elements - first);
    const std::uint32_t rounds = rounds_for(capacity, layout, job, count);
    const std::vector<std::uint32_t> parameters =
        spirv::Packer({first, saturated, ledger.address, static_cast<std::uint32_t>(count), rounds})
            .add({.inputs = addresses_of(job.gpu.inputs), .outputs = addresses_of(job.gpu.outputs)})
            .add(program.uniforms, prologue)
            .words();
    ensure(parameters.size() == spirv::pushed_words, "a timed kernel has parameters that are not pushed");
    program.pipelines({}).runner.dispatch(commands, parameters,
                                          divide_up(count, std::uint64_t{rounds} * layout.tile()));
  }
}

}  // namespace

backend::Timings time_passes(const Program& program, const backend::Job& job, unsigned passes) {
  Workshop& workshop = program.workshop;
  const std::uint64_t ledger_bytes = MemoryPool::size_for(sizeof(spirv::Ledger));
  const MemoryPool::Claim claim = workshop.memory->claim_lasting(ledger_bytes);
  const MemoryPool::Loan ledger =
      workshop.memory->take(Buffer::Use::shaders, ledger_bytes, saturated, "counters");
  const StreamPool::Loan stream = workshop.borrow_stream();
  stream->begin(0, Stream::Runs::repeatedly);
  stream->zero(ledger->start(), sizeof(spirv::Ledger));
  stream->compute([&](VkCommandBuffer commands) { record_pass(commands, program, job, ledger->start()); });

  // Each pass is a submission of its own, so that a display gets its turns between them.
  const double worst_seconds =
      static_cast<double>(job.elements * job.element_worst_case) / workshop.capacity.least_ops_per_second;
  backend::Timings timings{{stream->finish(worst_seconds).compute},
                           workshop.device->adapter().timestamp_bits != 0};
  while (timings.seconds.size() < passes) timings.seconds.push_back(stream->repeat(worst_seconds).compute);
  return timings;
}

}  // namespace bridle::vulkan
