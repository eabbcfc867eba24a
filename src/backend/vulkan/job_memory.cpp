#include "backend/vulkan/job_memory.hpp"

#include "backend/vulkan/trees.hpp"
#include "base/failure.hpp"
#include "base/rounding.hpp"

#include <algorithm>

namespace bridle::vulkan {
namespace {

// Notes what is needed, and where to say what was given.
class Order {
 public:
  void add(Place& place, std::string purpose, std::uint64_t bytes, std::uint64_t cell_bytes = 0) {
    places_.push_back(&place);
    requests_.push_back({std::move(purpose), bytes + spirv::spare_cells * cell_bytes});
  }

  void add(JobMemory::Tree& tree, const std::string& purpose, const ir::Collector& collector,
           std::uint64_t cells) {
    add(tree.leaves, purpose, cells * cell_bytes(collector), cell_bytes(collector));
    add(tree.scratch, purpose, Trees::scratch_bytes(collector, cells));
  }

  Arena fill(const Device& device) const {
    Arena arena(device, requests_);
    for (std::size_t k = 0; k < places_.size(); ++k) *places_[k] = arena[k];
    return arena;
  }

 private:
  std::vector<Place*> places_;
  std::vector<Arena::Request> requests_;
};

std::string label(std::string_view kind, const std::string& name) {
  return fmt::format("{} `{}`", kind, name);
}

}  // namespace

ir::Collector count_collector() { return {.combine = ir::Combine::add, .type = ir::Type::u64}; }

std::uint64_t zero_bytes(const ir::Buffer& input) { return round_up(input.cell_bytes(), 256); }

JobMemory::JobMemory(const Device& device, const ir::Kernel& kernel, const spirv::Layout& layout,
                     const backend::Job& job, std::uint64_t slice_elements, std::size_t uniforms)
    : inputs(kernel.inputs.size()),
      outputs(kernel.outputs.size()),
      reductions(kernel.reductions.size()),
      tables(kernel.tables.size()),
      emitters(kernel.emitters.size()) {
  const bool runs_twice = !emitters.empty();
  const auto shares_twin = [&](const ir::Buffer& output) { return output.twin && !runs_twice; };
  const std::uint64_t bundles = divide_up(std::min(slice_elements, job.elements), layout.bundle);
  Order order;
  if (layout.outside_local_bytes != 0) {
    const std::uint64_t invocations = round_up(std::min(slice_elements, job.elements), layout.tile());
    order.add(locals.emplace(), "local arrays", invocations * layout.outside_local_bytes);
  }
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const ir::Buffer& input = kernel.inputs[k];
    order.add(inputs[k], label("input", input.name), zero_bytes(input) + job.inputs[k].size(),
              input.cell_bytes());
  }
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const ir::Buffer& output = kernel.outputs[k];
    const std::string purpose = label("output", output.name);
    if (!shares_twin(output))
      order.add(outputs[k].place, purpose, job.outputs[k].size(), output.cell_bytes());
    if (output.scan) order.add(outputs[k].scratch, purpose, Trees::scratch_bytes(*output.scan, job.elements));
    if (runs_twice && layout.fetched[k]) {
      order.add(outputs[k].replica.emplace(), purpose, job.outputs[k].size(), output.cell_bytes());
    }
  }
  for (std::size_t k = 0; k < tables.size(); ++k) {
    order.add(tables[k], label("scatter", kernel.tables[k].name), job.tables[k].size());
  }
  for (std::size_t k = 0; k < reductions.size(); ++k) {
    order.add(reductions[k], label("reduce", kernel.reductions[k].name), kernel.reductions[k], bundles);
  }
  for (std::size_t k = 0; k < emitters.size(); ++k) {
    const std::string purpose = "counting what is emitted";
    order.add(emitters[k].starts, purpose, bundles * (layout.bundle / layout.lanes) * layout.start_bytes[k]);
    order.add(emitters[k].counts, purpose, count_collector(), bundles);
  }
  const std::size_t words = spirv::Packer({}).add(bindings(kernel, job, spirv::Pass::run)).words().size();
  order.add(ledger, "the job's counters", sizeof(spirv::Ledger) + words * 4 + uniforms * sizeof(ir::Bits));
  arena_ = order.fill(device);

  for (std::size_t k = 0; k < inputs.size(); ++k) inputs[k] = inputs[k] + zero_bytes(kernel.inputs[k]);
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    if (shares_twin(kernel.outputs[k])) outputs[k].place = inputs[*kernel.outputs[k].twin];
  }
}

spirv::Bindings JobMemory::bindings(const ir::Kernel& kernel, const backend::Job& job,
                                    spirv::Pass pass) const {
  spirv::Bindings all;
  if (locals) all.locals = locals->address;
  for (const Place& input : inputs) all.inputs.push_back(input.address);
  for (const Output& output : outputs) {
    all.outputs.push_back(
        (pass == spirv::Pass::write ? output.replica.value_or(Place{}) : output.place).address);
  }
  for (const Tree& reduction : reductions) all.totals.push_back(reduction.leaves.address);
  for (std::size_t k = 0; k < tables.size(); ++k) {
    const std::uint64_t words = job.tables[k].size() / (ir::width(kernel.tables[k].type) / 8);
    all.tables.push_back({tables[k].address, static_cast<std::uint32_t>(words)});
  }
  for (std::size_t k = 0; k < emitters.size(); ++k) {
    all.emitters.push_back({.starts = emitters[k].starts.address,
                            .counts = emitters[k].counts.leaves.address,
                            .columns = std::vector<std::uint64_t>(kernel.emitters[k].size())});
  }
  return all;
}

}  // namespace bridle::vulkan
