#include "backend/vulkan/self_test.hpp"

#include "backend/vulkan/probes.hpp"
#include "base/failure.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace bridle::vulkan {
namespace {

using ir::Op;
using Column = std::vector<std::uint32_t>;

// Far past the one cap that is known, lavapipe's 65,535, and still only milliseconds on a GPU.
constexpr std::uint32_t long_loop_turns = 1 << 20;

// The kernel's outputs, or nothing if the device declines it.
std::optional<std::vector<Column>> run(const Compiler& compile, const Findings& assumed,
                                       const ir::Kernel& kernel, std::span<const Column> inputs) {
  backend::Job job{.elements = inputs[0].size()};
  std::vector<Column> outputs(kernel.outputs.size(), Column(job.elements));
  for (const Column& input : inputs) job.inputs.push_back(std::as_bytes(std::span(input)));
  for (Column& output : outputs) job.outputs.push_back(std::as_writable_bytes(std::span(output)));
  try {
    const auto program = compile(kernel, {.covered = std::vector<bool>(inputs.size(), true)}, assumed);
    const auto launch = program->launch(job);
    launch->run({0, job.elements}, saturated);
    launch->finish();
  } catch (const Error& error) {
    if (error.status() != Status::unsupported) throw;
    return std::nullopt;
  }
  return outputs;
}

// A wrong result says the more about its op, the less flushing has to do with it.
enum class Evidence : std::uint8_t { none, subnormal_operand, tiny_result, ordinary };
using Mistakes = std::map<Op, Evidence>;  ///< The strongest against each op that was wrong.

Evidence weigh(const Operands& operands, std::size_t element, std::uint32_t expected) {
  const auto is_subnormal = [&](const Column& column) {
    return std::fpclassify(ir::unpack<float>(column[element])) == FP_SUBNORMAL;
  };
  if (std::ranges::any_of(operands, is_subnormal)) return Evidence::subnormal_operand;
  return std::abs(ir::unpack<float>(expected)) <= 0x1p-126F ? Evidence::tiny_result : Evidence::ordinary;
}

void find_mistakes(const Compiler& compile, const Findings& assumed, std::span<const Probe> probes,
                   const Operands& operands, Mistakes& mistakes) {
  const auto results = run(compile, assumed, probe_kernel(probes), operands);
  if (!results) {
    // A mend may need f64, which some devices lack. The ops that do without it are still of use.
    if (probes.size() == 1) {
      mistakes[probes[0].op] = Evidence::ordinary;
      return;
    }
    for (const Probe& probe : probes) find_mistakes(compile, assumed, {&probe, 1}, operands, mistakes);
    return;
  }
  for (std::size_t k = 0; k < probes.size(); ++k) {
    for (std::size_t element = 0; element < operands[0].size(); ++element) {
      const std::uint32_t expected = expected_result(probes[k], operands, element);
      if ((*results)[k][element] == expected) continue;
      Evidence& strongest = mistakes[probes[k].op];
      strongest = std::max(strongest, weigh(operands, element, expected));
    }
  }
}

passes::Target target_for(const Mistakes& mistakes) {
  const auto against = [&](std::initializer_list<Op> ops) {
    Evidence strongest = Evidence::none;
    for (const Op op : ops)
      strongest = std::max(strongest, mistakes.contains(op) ? mistakes.at(op) : strongest);
    return strongest;
  };
  const bool fused_fma = against({Op::fma}) != Evidence::ordinary;
  const bool flushes = against({Op::add, Op::sub, Op::mul}) == Evidence::none &&
                       (!fused_fma || against({Op::fma}) == Evidence::none);
  // Once flushing is mended, no op meets a subnormal operand.
  const Evidence harmless = flushes ? Evidence::none : Evidence::subnormal_operand;
  return {.flushes_f32 = flushes,
          .exact_divide = against({Op::div}) <= harmless,
          .exact_root = against({Op::sqrt}) <= harmless,
          .fused_fma = fused_fma,
          .exact_rounding = against({Op::floor, Op::ceil, Op::trunc, Op::round}) <= harmless};
}

// The shader watches for a cap here, so this also shows that it would notice one.
bool caps_loops(const Compiler& compile) {
  const Column turns{long_loop_turns};
  const auto results = run(compile, {.options = {.capped_loops = true}}, loop_kernel(), {&turns, 1});
  if (results && (*results)[0][0] != expected_after(long_loop_turns)) {
    fail(Status::unsupported, "the device gets a long loop wrong, in a way that Bridle cannot detect");
  }
  return !results;
}

}  // namespace

Findings self_test(const Compiler& compile) {
  Findings findings{.options = {.capped_loops = caps_loops(compile)}};
  const Operands operands = probe_operands();
  Mistakes unmended;
  find_mistakes(compile, findings, float_probes(), operands, unmended);
  if (unmended.empty()) return findings;

  findings.target = target_for(unmended);
  Mistakes mended;
  find_mistakes(compile, findings, float_probes(), operands, mended);
  for (const auto& [op, evidence] : mended) findings.inexact.insert(op);
  return findings;
}

std::optional<std::string_view> Findings::first_inexact(const ir::Kernel& kernel) const {
  std::optional<std::string_view> found;
  const auto check = [&](const ir::Instruction& instruction) {
    if (found || !ir::is_computed(instruction.op)) return;
    const ir::Type operand = instruction.operands[0].type;
    const bool on_floats = ir::is_float(operand) || ir::is_float(instruction.result().type);
    // The mend of fma rests on a wider type, so there is none for the widest.
    const bool has_no_mend = instruction.op == Op::fma && operand == ir::Type::f64 && !target.fused_fma;
    if (has_no_mend || (on_floats && inexact.contains(instruction.op))) found = ir::info(instruction.op).name;
  };
  ir::for_each_instruction(kernel.entry.body, check);
  for (const ir::LibraryFunction& called : kernel.library)
    ir::for_each_instruction(called.function.body, check);
  return found;
}

std::vector<std::string> Findings::describe() const {
  std::vector<std::string> lines{
      target.flushes_f32 ? "f32 subnormals: flushed exactly" : "f32 subnormals: not flushed exactly; mended",
      target.exact_divide ? "f32 divide: exact" : "f32 divide: not exact; mended through f64",
      target.exact_root ? "f32 square root: exact" : "f32 square root: not exact; mended through f64",
      target.fused_fma ? "fma: fused" : "fma: not fused; mended through f64",
      target.exact_rounding ? "floor, ceil, trunc and round: exact"
                            : "floor, ceil, trunc and round: not exact; mended",
      options.capped_loops ? "loops: capped; a job that reaches the cap is declined" : "loops: no cap found",
  };
  for (const Op op : inexact) {
    lines.push_back(
        fmt::format("f32 {}: cannot be mended; a kernel that uses it is declined", ir::info(op).name));
  }
  return lines;
}

}  // namespace bridle::vulkan
