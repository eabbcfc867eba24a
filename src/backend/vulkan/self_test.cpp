#include "backend/vulkan/self_test.hpp"

#include "base/failure.hpp"
#include "collect/tree.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace bridle::vulkan {
namespace {

using ir::Bits;
using ir::Op;
using ir::Type;

// Far past the one cap that is known, lavapipe's 65,535, and still only milliseconds on a GPU.
constexpr std::uint32_t long_loop_turns = 1 << 20;

// The kernel's output, or nothing if the device declines it.
std::optional<Column> run(const Compiler& compile, const spirv::Options& assumed, const ir::Kernel& kernel,
                          std::span<const Column> inputs) {
  backend::Job job{.elements = inputs[0].size() / kernel.inputs[0].width};
  Column output(job.elements * kernel.outputs[0].width);
  for (const Column& input : inputs) job.inputs.push_back(std::as_bytes(std::span(input)));
  job.outputs.push_back(std::as_writable_bytes(std::span(output)));
  try {
    const auto program = compile(kernel, {.covered = std::vector<bool>(inputs.size(), true)}, assumed);
    const auto launch = program->launch(job);
    const std::uint64_t part = launch->pace().part;
    for (std::uint64_t first = 0; first < job.elements; first += part)
      launch->run({first, std::min(part, job.elements - first)}, {});
    launch->finish(collect::in_turn);
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
    return std::nullopt;
  }
  return output;
}

// A wrong result says the more about its op, the less flushing has to do with it.
enum class Evidence : std::uint8_t { none, subnormal_operand, tiny_result, ordinary };
using Mistakes = std::map<Probe, Evidence>;  ///< The strongest against each probe that was wrong.

Evidence weigh(const Probe& probe, std::span<const Bits> operands, Bits expected) {
  if (probe.operand != Type::f32) return Evidence::ordinary;
  const auto is_subnormal = [](Bits bits) {
    return std::fpclassify(ir::unpack<float>(bits)) == FP_SUBNORMAL;
  };
  if (std::ranges::any_of(operands, is_subnormal)) return Evidence::subnormal_operand;
  return std::abs(ir::unpack<float>(expected)) <= 0x1p-126F ? Evidence::tiny_result : Evidence::ordinary;
}

void find_mistakes(const Compiler& compile, const spirv::Options& assumed, std::span<const Probe> probes,
                   const Operands& operands, Mistakes& mistakes) {
  const std::optional<Column> results = run(compile, assumed, probe_kernel(probes), operands);
  if (!results) {
    // Some devices lack f64. The ops that do without it are still of use.
    if (probes.size() == 1) {
      mistakes[probes[0]] = Evidence::ordinary;
      return;
    }
    for (const Probe& probe : probes) find_mistakes(compile, assumed, {&probe, 1}, operands, mistakes);
    return;
  }
  for (std::size_t k = 0; k < results->size(); ++k) {
    const Probe& probe = probes[k % probes.size()];
    const std::array<Bits, 3> given = operands_of(probe, operands, k / probes.size());
    const Bits expected = expected_result(probe, given);
    if ((*results)[k] != expected) mistakes[probe] = std::max(mistakes[probe], weigh(probe, given, expected));
  }
}

passes::Target target_for(const Mistakes& mistakes, passes::Target target) {
  const auto against = [&](Type type, std::initializer_list<Op> ops) {
    Evidence strongest = Evidence::none;
    for (const Op op : ops) {
      const auto found = mistakes.find({op, type, type});
      if (found != mistakes.end()) strongest = std::max(strongest, found->second);
    }
    return strongest;
  };
  // If not even its sums are right, the device has no f64 to mend.
  const auto is_right_in_f64 = [&](std::initializer_list<Op> ops) {
    return against(Type::f64, ops) == Evidence::none || against(Type::f64, {Op::add}) != Evidence::none;
  };
  const std::initializer_list<Op> roundings{Op::floor, Op::ceil, Op::trunc, Op::round};
  const Evidence against_fma = against(Type::f32, {Op::fma});
  const bool flushes = against(Type::f32, {Op::add, Op::sub, Op::mul}) == Evidence::none &&
                       (against_fma == Evidence::ordinary || against_fma == Evidence::none);
  // Once flushing is mended, no op meets a subnormal operand.
  const Evidence harmless = flushes ? Evidence::none : Evidence::subnormal_operand;
  target.flushes_f32 = flushes;
  target.exact_divide = against(Type::f32, {Op::div}) <= harmless;
  target.exact_root = against(Type::f32, {Op::sqrt}) <= harmless;
  target.fused_fma = against_fma != Evidence::ordinary && is_right_in_f64({Op::fma});
  target.exact_rounding = against(Type::f32, roundings) <= harmless && is_right_in_f64(roundings);
  return target;
}

// The shader watches for a cap here, so this also shows that it would notice one.
bool caps_loops(const Compiler& compile, spirv::Options options) {
  const Column turns{long_loop_turns};
  options.capped_loops = true;
  const std::optional<Column> results = run(compile, options, loop_kernel(), {&turns, 1});
  if (results && (*results)[0] != expected_after(long_loop_turns)) {
    fail(Status::unsupported, "the device gets a long loop wrong, in a way that Bridle cannot detect");
  }
  return !results;
}

std::string name_of(const Probe& probe) {
  if (probe.op == Op::convert) return fmt::format("{} to {}", name(probe.operand), name(probe.result));
  return fmt::format("{} {}", name(probe.operand), ir::info(probe.op).name);
}

}  // namespace

Findings self_test(const Compiler& compile, const spirv::Options& advertised) {
  Findings findings{.options = advertised};
  findings.options.capped_loops = caps_loops(compile, advertised);
  const Operands operands = probe_operands();
  Mistakes unmended;
  find_mistakes(compile, findings.options, float_probes(), operands, unmended);
  if (unmended.empty()) return findings;

  findings.options.target = target_for(unmended, advertised.target);
  Mistakes mended;
  find_mistakes(compile, findings.options, float_probes(), operands, mended);
  for (const auto& [probe, evidence] : mended) findings.inexact.insert(probe);
  return findings;
}

std::optional<std::string> Findings::first_inexact(const ir::Kernel& kernel) const {
  std::optional<std::string> found;
  const auto check = [&](const Probe& use) {
    if (!found && inexact.contains(use)) found = name_of(use);
  };
  const auto check_instruction = [&](const ir::Instruction& instruction) {
    if (ir::is_computed(instruction.op))
      check({instruction.op, instruction.operands[0].type, instruction.result().type});
  };
  const auto check_tree = [&](const ir::Collector& collector) {
    if (is_float(collector.type)) check({collect::op_of(collector.combine), collector.type, collector.type});
  };
  ir::for_each_instruction(kernel.entry.body, check_instruction);
  for (const ir::LibraryFunction& called : kernel.library) {
    ir::for_each_instruction(called.function.body, check_instruction);
  }
  for (const ir::Collector& reduction : kernel.reductions) check_tree(reduction);
  for (const ir::Buffer& output : kernel.outputs) {
    if (output.scan) check_tree(*output.scan);
  }
  return found;
}

std::vector<std::string> Findings::describe() const {
  const passes::Target& target = options.target;
  std::vector<std::string> lines{
      target.flushes_f32 ? "f32 subnormals: flushed exactly" : "f32 subnormals: not flushed exactly; mended",
      target.exact_divide ? "f32 divide: exact" : "f32 divide: not exact; mended",
      target.exact_root ? "f32 square root: exact" : "f32 square root: not exact; mended",
      target.fused_fma ? "fma: fused" : "fma: not fused; mended",
      target.exact_rounding ? "floor, ceil, trunc and round: exact"
                            : "floor, ceil, trunc and round: not exact; mended",
      options.capped_loops ? "loops: capped; a job that reaches the cap is declined" : "loops: no cap found",
  };
  for (const Probe& probe : inexact) {
    lines.push_back(fmt::format("{}: cannot be mended; a kernel that uses it is declined", name_of(probe)));
  }
  return lines;
}

}  // namespace bridle::vulkan
