#include "runtime/tracer.hpp"

#include "backend/interp/interpreter.hpp"
#include "ir/evaluate.hpp"
#include "passes/instrument.hpp"

#include <algorithm>
#include <span>

namespace bridle::runtime {
namespace {

using ir::Bits;
using ir::Instruction;
using ir::Op;
using ir::Type;

// A step has at most two.
constexpr std::uint32_t most_records = 2 * Trace::most_steps + 2;

decltype(Trace::Step::value) value_of(Type type, Bits bits) {
  switch (type) {
    case Type::boolean: return bits != 0;
    case Type::i32: return std::int64_t{ir::unpack<std::int32_t>(bits)};
    case Type::i64: return ir::unpack<std::int64_t>(bits);
    case Type::f32: return ir::unpack<float>(bits);
    case Type::f64: return ir::unpack<double>(bits);
    case Type::u32:
    case Type::u64: break;
  }
  return bits;
}

// Walks the kernel's code the way that the recorded values lead.
class Replay {
 public:
  Replay(const ir::Kernel& kernel, const Source& source, const backend::Job& job,
         std::span<const Bits> records, std::uint64_t work)
      : kernel_(kernel),
        source_(source),
        records_(records),
        values_(evaluate_prologue(kernel.entry, kernel.library, job.arguments)),
        work_(work) {}

  Trace run() {
    walk(kernel_.entry.body, nullptr);
    if (!trace_.steps.empty()) add_step(trace_.steps.front().line, "end", true);
    return std::move(trace_);
  }

 private:
  using Places = std::vector<std::uint32_t>;

  Bits get(ir::Value value) const { return values_[value.id]; }

  void pass_on(const ir::Values& to, std::span<const ir::Value> from) {
    std::vector<Bits> bits(to.size());
    std::ranges::transform(from, bits.begin(), [&](ir::Value value) { return get(value); });
    for (std::size_t k = 0; k < to.size(); ++k) values_[to[k].id] = bits[k];
  }

  void add_step(int line, std::string operation, const decltype(Trace::Step::value)& value,
                std::uint32_t at = 0) {
    trace_.is_whole = trace_.is_whole && trace_.steps.size() < Trace::most_steps;
    if (trace_.is_whole)
      trace_.steps.push_back({source_.name({at, at}), line, std::move(operation), value, work_});
  }

  void show(const Instruction& instruction, std::string_view operation, ir::Value value) {
    add_step(source_.line({instruction.at, instruction.at}), std::string(operation),
             value_of(value.type, get(value)), instruction.at);
  }

  // A `count` stands after the operations that it is for. These are its prices, the earliest last.
  Places prices_of_next_count(std::span<const Instruction> code) const {
    const auto count = std::ranges::find(code, Op::count, &Instruction::op);
    Places places;
    for (auto place = count == code.end() ? std::nullopt : count->last_price; place;
         place = kernel_.entry.prices[*place].before)
      places.push_back(*place);
    return places;
  }

  // Tells whether the element goes on in `loop`.
  bool walk(const ir::Region& region, const Instruction* loop) {
    Places unpaid = prices_of_next_count(region.code);
    std::uint64_t paid = 0;
    for (std::size_t k = 0; k < region.code.size() && trace_.is_whole; ++k) {
      const Instruction& instruction = region.code[k];
      if (instruction.op == Op::count) {
        work_ += get(instruction.operands[0]) * instruction.immediate - std::exchange(paid, 0);
        unpaid = prices_of_next_count(std::span(region.code).subspan(k + 1));
        continue;
      }
      for (; !unpaid.empty() && unpaid.back() < instruction.prices_before && instruction.op != Op::exit_if;
           unpaid.pop_back()) {
        paid += kernel_.entry.prices[unpaid.back()].ops;
        work_ += kernel_.entry.prices[unpaid.back()].ops;
      }
      if (instruction.op != Op::exit_if) {
        perform(instruction);
      } else if (get(instruction.operands[0]) != 0) {
        pass_on(loop->results, std::span(instruction.operands).subspan(1));
        return false;
      }
    }
    return trace_.is_whole;
  }

  void perform(const Instruction& instruction) {
    const Op op = instruction.op;
    const ir::Values& operands = instruction.operands;
    if (op == Op::branch) {
      const ir::Region& arm = instruction.regions[get(operands[0]) != 0 ? 0 : 1];
      walk(arm, nullptr);
      return pass_on(instruction.results, arm.yields);
    }
    if (op == Op::loop) {
      const ir::Region& turn = instruction.regions[0];
      for (pass_on(turn.params, operands); walk(turn, &instruction);) pass_on(turn.params, turn.yields);
      return;
    }
    for (const ir::Value result : instruction.results) values_[result.id] = records_[read_++];
    if (op == Op::locate) return show_index(instruction);
    if (op == Op::call)
      return show(instruction, kernel_.library[instruction.immediate].name, instruction.result());
    if (!instruction.results.empty()) return show(instruction, info(op).name, instruction.result());
    if (op == Op::turn || (op == Op::fault && get(operands[0]) == 0)) return;
    const bool has_place = op == Op::put || op == Op::scatter || op == Op::set_local || op == Op::fault;
    for (const ir::Value value : std::span(operands).last(has_place ? 1 : operands.size()))
      show(instruction, info(op).name, value);
  }

  void show_index(const Instruction& locate) {
    const bool faults =
        get(locate.results[1]) == 0 && kernel_.sites[locate.immediate].edge == ir::Edge::fault;
    show(locate, faults ? "fault" : "locate", faults ? locate.operands[0] : locate.results[0]);
  }

  const ir::Kernel& kernel_;
  const Source& source_;
  std::span<const Bits> records_;
  std::size_t read_ = 0;
  std::vector<Bits> values_;
  std::uint64_t work_;
  Trace trace_;
};

// A kernel that records each step may be too large for a device that runs it plain.
const backend::Program* native_program(Dossier& dossier, plan::Device::Kind kind,
                                       backend::Backend& device) try {
  if (kind == plan::Device::Kind::interp) return nullptr;
  return &(kind == plan::Device::Kind::cpu ? dossier.cpu : dossier.on_gpu(device)).program(device);
} catch (const Error& error) {
  if (error.status() != Status::unsupported) throw;
  return nullptr;
}

}  // namespace

Tracer::Tracer(const ir::Kernel& kernel, const Source& source)
    : kernel_(kernel), source_(source), instrumented_(passes::instrument(kernel, most_records)) {}

std::optional<Trace> Tracer::run(Engine& engine, const Assignment& job, plan::Device::Kind kind,
                                 backend::Backend& device, const backend::Job& staged) {
  const std::uint64_t element = *job.forced.traced;
  backend::Job own = staged;
  own.elements = 1;
  own.outputs.clear();
  own.tables.clear();
  own.gpu = {
      .device_memory = staged.gpu.device_memory, .workers = staged.gpu.workers, .wake = staged.gpu.wake};
  own.arguments.push_back(element);
  std::vector<std::vector<Bits>> rows;
  for (std::size_t k = 0; k < kernel_.outputs.size(); ++k) {
    if (!kernel_.outputs[k].addressed) continue;
    const std::uint64_t bytes = staged.outputs[k].size() / staged.elements;
    own.arguments.push_back(element * (bytes / kernel_.outputs[k].cell_bytes()));
    own.outputs.push_back(
        std::as_writable_bytes(std::span(rows.emplace_back(bytes / sizeof(Bits) + 1))).first(bytes));
    std::ranges::copy(staged.outputs[k].subspan(element * bytes, bytes), own.outputs.back().begin());
  }
  std::vector<Bits> records(most_records);
  own.outputs.push_back(std::as_writable_bytes(std::span(records)));

  backend::Variant variant = job.binding.variant;
  variant.covered.assign(kernel_.inputs.size(), false);
  variant.small_tables.clear();
  const std::shared_ptr<Dossier> dossier = engine.dossier(instrumented_, variant, job.options.origin);
  interp::Interpreter interpreter;
  const backend::Program* native = native_program(*dossier, kind, device);
  const backend::Program& program = native != nullptr ? *native : dossier->interp.program(interpreter);
  const std::unique_ptr<backend::Launch> launch = program.launch(own);
  if (!launch) return std::nullopt;
  const std::uint64_t budget = job.terms.work_limit.value_or(saturated);
  // An element that passes the budget by itself may stop anywhere.
  if (launch->run({0, 1}, {budget}).work > budget || *staged.cancel) return Trace{.is_whole = false};
  return Replay(kernel_, source_, staged, records,
                *job.binding.element_worst_case - *job.binding.counted_worst_case)
      .run();
}

}  // namespace bridle::runtime
