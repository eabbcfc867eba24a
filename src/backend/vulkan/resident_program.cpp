#include "backend/vulkan/resident_program.hpp"

#include "backend/vulkan/device_buffer.hpp"
#include "base/rounding.hpp"
#include "base/stopwatch.hpp"
#include "collect/tables.hpp"
#include "ir/evaluate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

namespace bridle::vulkan {
namespace {

using namespace spirv::worker;

constexpr std::size_t most_arrays = 64;

// Where a job lies in the worker's memory, in words. It may not fit.
struct Places {
  Places(const ResidentProgram& program, const backend::Job& job) {
    const ir::Kernel& kernel = program.kernel;
    const Bytecode& bytecode = *program.bytecode;
    std::uint64_t next = header_words + 2 * bytecode.constants.size() + bytecode.code.size();
    const auto take = [&](std::uint64_t bytes) {
      array_bytes += bytes;
      return std::exchange(next, next + divide_up(bytes, 8) * 2) * 4;
    };
    next = round_up(next, 2);
    std::array<bool, most_arrays> is_twin{};
    for (const ir::Buffer& output : kernel.outputs) {
      if (output.twin) is_twin[*output.twin] = true;
    }
    for (std::size_t k = 0; k < job.inputs.size(); ++k) {
      const std::optional<Place> array = place_of(job.gpu.inputs, k);
      if (!is_twin[k]) inputs[k] = array ? array->address : take(job.inputs[k].size());
    }
    const auto take_outputs = [&](bool with_first_values) {
      for (std::size_t k = 0; k < job.outputs.size(); ++k) {
        const ir::Buffer& output = kernel.outputs[k];
        if ((output.twin || output.preloaded) != with_first_values) continue;
        const std::optional<Place> array = place_of(job.gpu.outputs, k);
        outputs[k] = array ? array->address : take(job.outputs[k].size());
        if (output.twin) inputs[*output.twin] = outputs[k];
      }
    };
    answer = next;
    take_outputs(true);
    status = std::exchange(next, next + status_words);
    take_outputs(false);
    for (std::size_t k = 0; k < kernel.reductions.size(); ++k)
      leaves[k] = take(job.elements * cell_bytes(kernel.reductions[k]));
    log = next;
    after_log =
        bytecode.longest_record + kernel.local_words * std::min<std::uint64_t>(job.elements, invocations);
  }

  // These three are addresses.
  std::array<std::uint64_t, most_arrays> inputs;
  std::array<std::uint64_t, most_arrays> outputs;
  std::array<std::uint64_t, most_arrays> leaves;
  std::uint64_t answer;
  std::uint64_t status;
  std::uint64_t log;
  std::uint64_t after_log;  // Its length.
  std::uint64_t array_bytes = 0;
};

class Exchange {
 public:
  Exchange(const ResidentProgram& program, const backend::Job& job)
      : program_(program),
        kernel_(program.kernel),
        bytecode_(*program.bytecode),
        job_(job),
        places_(program, job) {}

  backend::Tally run() {
    const std::shared_ptr<Worker> worker = program_.workshop.worker();
    if (!worker) return {.needs_pipeline = true};
    Stopwatch watch;
    pack();
    backend::Tally tally{.device_bytes = places_.array_bytes};
    tally.seconds.pack = watch.lap();
    worker->run(memory_);
    tally.seconds.compute = watch.lap();
    unpack(tally);
    tally.seconds.merge = watch.lap();
    return tally;
  }

 private:
  std::byte* at(std::uint64_t address) { return reinterpret_cast<std::byte*>(memory_.data()) + address; }
  std::uint64_t wide(std::uint64_t place) const {
    return memory_[place] | std::uint64_t{memory_[place + 1]} << 32;
  }

  // Pads it, so that no stale byte of the host's goes along.
  void bring(std::uint64_t address, std::span<const std::byte> bytes) {
    if (address >= least_device_address || bytes.empty()) return;
    std::memset(at(address + (bytes.size() - 1) / 8 * 8), 0, 8);
    std::memcpy(at(address), bytes.data(), bytes.size());
  }

  void pack() {
    const auto start = static_cast<std::uint32_t>(header_words + 2 * bytecode_.constants.size());
    const std::uint64_t end_of_log = memory_words - places_.after_log;
    const std::array<std::uint64_t, header_words> header{places_.status | places_.log << 16,
                                                         job_.elements,
                                                         start,
                                                         places_.answer,
                                                         end_of_log,
                                                         end_of_log + bytecode_.longest_record,
                                                         std::uint64_t{4} * kernel_.local_words};
    std::ranges::copy(header, memory_.begin());
    const std::vector<ir::Bits> statics =
        program_.needs_prologue ? ir::evaluate_prologue(program_.native, kernel_.library, job_.arguments)
                                : std::vector<ir::Bits>();
    std::uint32_t* next = &memory_[header_words];
    for (const auto& [kind, index, added] : bytecode_.constants) {
      using enum Constant::Kind;
      const std::uint64_t bits = added + (kind == literal  ? 0
                                          : kind == value  ? statics[index]
                                          : kind == input  ? places_.inputs[index]
                                          : kind == output ? places_.outputs[index]
                                                           : places_.leaves[index]);
      *next++ = static_cast<std::uint32_t>(bits);
      *next++ = static_cast<std::uint32_t>(bits >> 32);
    }
    *std::ranges::copy(bytecode_.code, next).out = 0;
    for (std::size_t k = 0; k < job_.inputs.size(); ++k) bring(places_.inputs[k], job_.inputs[k]);
    for (std::size_t k = 0; k < job_.outputs.size(); ++k) {
      if (kernel_.outputs[k].preloaded) bring(places_.outputs[k], job_.outputs[k]);
    }
  }

  void unpack(backend::Tally& tally) {
    const std::uint32_t* status = &memory_[places_.status];
    tally.needs_pipeline = status[steps] >= most_steps || status[log_words] > memory_[log_end] - places_.log;
    if (tally.needs_pipeline) return;
    tally.elements = job_.elements;
    tally.work = status[work] + bytecode_.fixed_work * job_.elements;
    if (status[fault_element] != 0)
      tally.fault = {~status[fault_element], status[fault_site], wide(places_.status + fault_detail_low)};
    for (std::size_t k = 0; k < job_.outputs.size(); ++k) {
      if (places_.outputs[k] < least_device_address)
        std::copy_n(at(places_.outputs[k]), job_.outputs[k].size(), job_.outputs[k].begin());
    }
    for (std::size_t k = 0; k < kernel_.reductions.size(); ++k) {
      const ir::Collector& reduction = kernel_.reductions[k];
      tally.leaves.add(
          k, reduction, 0, std::bit_width(job_.elements - 1),
          collect::fold(reduction, {at(places_.leaves[k]), job_.elements * cell_bytes(reduction)}));
    }
    if (status[log_words] != 0) replay_log(places_.log + status[log_words], tally);
  }

  void replay_log(std::uint64_t end, backend::Tally& tally) {
    std::vector<std::vector<std::uint64_t>> records(kernel_.emitters.size());
    for (std::uint64_t record = places_.log; record < end;) {
      const std::uint32_t kind = memory_[record];
      const std::uint64_t values = record + record_header_words;
      if (kind >= scatter_record) {
        const ir::Collector& table = kernel_.tables.at(kind - scatter_record);
        collect::combine_word(table, job_.tables[kind - scatter_record],
                              wide(values) * table.width + wide(values + 2), wide(values + 4));
        record = values + 6;
        continue;
      }
      records.at(kind).push_back(record);
      record = values;
      for (const ir::Buffer& column : kernel_.emitters[kind]) record += std::uint64_t{2} * column.width;
    }
    for (std::size_t k = 0; k < records.size(); ++k) {
      if (!records[k].empty() && job_.room->take(records[k].size() * row_bytes(kernel_.emitters[k])))
        tally.emitted.push_back(gather(k, records[k]));
    }
  }

  // An element's own records are in order already.
  collect::Emitted gather(std::size_t emitter, std::vector<std::uint64_t>& records) {
    std::ranges::stable_sort(records, {}, [&](std::uint64_t record) { return memory_[record + 1]; });
    collect::Emitted piece{emitter, 0, records.size()};
    std::uint64_t offset = std::uint64_t{4} * record_header_words;
    for (const ir::Buffer& column : kernel_.emitters[emitter]) {
      auto* next = static_cast<std::byte*>(
          piece.columns.emplace_back(column.type, Shape{std::ssize(records), column.width}).data());
      for (const std::uint64_t record : records) {
        for (std::uint64_t k = 0; k < column.width; ++k)
          next = std::copy_n(at(4 * record + offset + 8 * k), column.stride(), next);
      }
      offset += std::uint64_t{8} * column.width;
    }
    return piece;
  }

  const ResidentProgram& program_;
  const ir::Kernel& kernel_;
  const Bytecode& bytecode_;
  const backend::Job& job_;
  const Places places_;
  alignas(8) std::array<std::uint32_t, memory_words> memory_;  // Only what is used is ever set.
};

class ResidentLaunch final : public backend::Launch {
 public:
  ResidentLaunch(const ResidentProgram& program, const backend::Job& job) : program_(program), job_(job) {}

  backend::Pace pace() const override {
    return {.granule = std::bit_ceil(job_.elements), .part = std::bit_ceil(job_.elements)};
  }
  backend::Tally run(backend::Range /*all*/, backend::Allowance /*allowance*/) override {
    return Exchange(program_, job_).run();
  }
  double finish(const collect::Workers& workers) override {
    collect::scan_outputs(program_.kernel, job_.outputs, workers);
    return 0;
  }
  bool holds_results() const override {
    return std::ranges::any_of(job_.gpu.outputs,
                               [](const backend::DeviceBuffer* buffer) { return buffer != nullptr; });
  }

 private:
  const ResidentProgram& program_;
  const backend::Job& job_;
};

}  // namespace

ResidentProgram::ResidentProgram(Workshop& shared, const ir::Kernel& source, ir::Function prepared)
    : workshop(shared),
      kernel(source),
      native(std::move(prepared)),
      bytecode(spirv::worker::translate(kernel, native)),
      needs_prologue(bytecode &&
                     std::ranges::count(bytecode->constants, Constant::Kind::value, &Constant::kind) != 0) {}

bool ResidentProgram::takes(const backend::Job& job) const {
  const Adapter& adapter = workshop.device->adapter();
  if (!bytecode || (bytecode->uses_f64 && !adapter.has_f64) || adapter.workgroup_bytes < workgroup_bytes)
    return false;
  if (job.gpu.is_partial || !job.gpu.wanted.empty() ||
      saturating_mul(job.elements, job.element_worst_case) > UINT32_MAX ||
      std::max({job.inputs.size(), job.outputs.size(), kernel.reductions.size()}) > most_arrays)
    return false;
  const std::uint64_t least_steps =
      divide_up(job.elements, invocations) * (bytecode->code.size() / instruction_words);
  if (least_steps >= most_steps) return false;
  const bool may_give_up = bytecode->has_loops || bytecode->longest_record != 0;
  for (std::size_t k = 0; k < job.gpu.outputs.size(); ++k) {
    const ir::Buffer& output = kernel.outputs[k];
    if (job.gpu.outputs[k] != nullptr && (output.addressed || output.scan || (output.twin && may_give_up)))
      return false;
  }
  const Places places(*this, job);
  return places.log + places.after_log <= memory_words;
}

std::unique_ptr<backend::Launch> ResidentProgram::launch(const backend::Job& job) const {
  return std::make_unique<ResidentLaunch>(*this, job);
}

}  // namespace bridle::vulkan
