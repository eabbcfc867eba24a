// The generated code loads and stores whole groups. The odd elements at a range's ends run on padded copies,
// so that it needs no masked memory access and no second version.
#include "backend/llvm/program.hpp"

#include "base/float_mode.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>
#include <vector>

namespace bridle::cpu {
namespace {

// An output this large would not stay in the cache, so reading its old bytes in only halves the bandwidth.
constexpr std::uint64_t least_streamed_bytes = std::uint64_t{16} << 20;
constexpr std::uint64_t cache_line = 64;
constexpr std::uint64_t most_part_elements = std::uint64_t{1} << 17;

constexpr std::uint64_t stand_in_for_empty_input = 0;

std::uint64_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

class Launch final : public backend::Launch {
 public:
  Launch(const Blueprint& blueprint, Entry entry, const std::vector<std::size_t>& own_inputs,
         const backend::Job& job)
      : kernel_(blueprint.kernel),
        layout_(blueprint.layout()),
        lanes_(blueprint.shape.lanes()),
        entry_(entry),
        own_inputs_(own_inputs),
        job_(job),
        slots_(layout_.size()) {
    const std::vector<ir::Bits> statics =
        ir::evaluate_prologue(blueprint.function, kernel_.library, job.arguments);
    std::ranges::transform(blueprint.uniforms, slots_.begin(),
                           [&](ir::Value value) { return statics[value.id]; });
    for (std::size_t k = 0; k < job.inputs.size(); ++k) {
      slots_[layout_.input(k)] =
          job.inputs[k].empty() ? address(&stand_in_for_empty_input) : address(job.inputs[k].data());
      slots_[layout_.input_length(k)] = job.inputs[k].size() / kernel_.inputs[k].stride();
    }
    // Outputs can be streamed if all reach the start of a cache line at the same element.
    streams_ = !job.outputs.empty() && std::ranges::all_of(job.outputs, [&](std::span<std::byte> output) {
      return output.size() >= least_streamed_bytes && output.size() == job.outputs[0].size() &&
             address(output.data()) % cache_line == address(job.outputs[0].data()) % cache_line;
    });
  }

  backend::Pace pace() const override { return {.granule = lanes_, .part = most_part_elements}; }

  backend::Tally run(backend::Range range, std::uint64_t allowance) override {
    const FloatMode mode(FloatMode::Subnormals::flushed);
    Progress progress{slots_, range.first, allowance};
    const std::uint64_t end = range.first + range.count;
    if (streams_) {
      const std::uint64_t stride = kernel_.outputs[0].stride();
      const std::uint64_t to_line =
          -(address(job_.outputs[0].data()) + range.first * stride) % cache_line / stride;
      run_until(std::min(range.first + to_line, end), false, progress);
    }
    run_until(end, streams_, progress);
    // Streamed stores are not ordered with others.
    if (streams_) std::atomic_thread_fence(std::memory_order_seq_cst);

    backend::Tally tally{progress.work};
    const auto [element, site, detail] = progress.fault;
    if (element != FaultRecord::none) tally.fault = {element, site, detail};
    return tally;
  }

 private:
  struct Progress {
    std::vector<std::uint64_t> slots;
    std::uint64_t next;
    std::uint64_t allowance;
    std::uint64_t work = 0;
    FaultRecord fault;
  };

  const std::byte* own_input(std::size_t k, std::uint64_t element) const {
    return job_.inputs[k].data() + element * kernel_.inputs[k].stride();
  }
  std::byte* output(std::size_t k, std::uint64_t element) const {
    return job_.outputs[k].data() + element * kernel_.outputs[k].stride();
  }

  void call(std::uint64_t groups, std::uint64_t live_lanes, bool streams, Progress& progress) const {
    if (progress.work <= progress.allowance) {
      progress.work += entry_(progress.slots.data(), progress.next, groups, live_lanes, streams ? 1 : 0,
                              progress.allowance - progress.work, &progress.fault);
    }
    progress.next += groups * live_lanes;
  }

  void run_until(std::uint64_t end, bool streams, Progress& progress) const {
    if (const std::uint64_t groups = (end - progress.next) / lanes_; groups > 0) {
      for (const std::size_t k : own_inputs_)
        progress.slots[layout_.own_input(k)] = address(own_input(k, progress.next));
      for (std::size_t k = 0; k < layout_.outputs; ++k)
        progress.slots[layout_.output(k)] = address(output(k, progress.next));
      call(groups, lanes_, streams, progress);
    }
    if (progress.next < end) run_padded(end - progress.next, progress);
  }

  void run_padded(std::uint64_t elements, Progress& progress) const {
    std::vector<std::uint64_t> padding((layout_.inputs + layout_.outputs) * lanes_);
    const auto copy_of = [&](std::size_t array) { return &padding[array * lanes_]; };
    const std::uint64_t first = progress.next;
    for (const std::size_t k : own_inputs_) {
      std::memcpy(copy_of(k), own_input(k, first), elements * kernel_.inputs[k].stride());
      progress.slots[layout_.own_input(k)] = address(copy_of(k));
    }
    for (std::size_t k = 0; k < layout_.outputs; ++k)
      progress.slots[layout_.output(k)] = address(copy_of(layout_.inputs + k));
    call(1, elements, false, progress);
    for (std::size_t k = 0; k < layout_.outputs; ++k) {
      std::memcpy(output(k, first), copy_of(layout_.inputs + k), elements * kernel_.outputs[k].stride());
    }
  }

  const ir::Kernel& kernel_;
  SlotLayout layout_;
  std::uint64_t lanes_;
  Entry entry_;
  const std::vector<std::size_t>& own_inputs_;
  const backend::Job& job_;
  std::vector<std::uint64_t> slots_;
  bool streams_ = false;
};

class Program final : public backend::Program {
 public:
  Program(Blueprint blueprint, LinkedCode code) : blueprint_(std::move(blueprint)), code_(std::move(code)) {
    ir::for_each_instruction(blueprint_.function.body, [&](const ir::Instruction& instruction) {
      if (instruction.op == ir::Op::load_own) own_inputs_.push_back(instruction.immediate);
    });
  }

  std::unique_ptr<backend::Launch> launch(const backend::Job& job) const override {
    return std::make_unique<Launch>(blueprint_, code_.entry, own_inputs_, job);
  }

 private:
  Blueprint blueprint_;
  LinkedCode code_;
  std::vector<std::size_t> own_inputs_;
};

}  // namespace

std::unique_ptr<backend::Program> make_program(Blueprint blueprint, LinkedCode code) {
  return std::make_unique<Program>(std::move(blueprint), std::move(code));
}

}  // namespace bridle::cpu
