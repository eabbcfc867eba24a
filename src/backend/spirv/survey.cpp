#include "backend/spirv/survey.hpp"

#include "backend/spirv/interface.hpp"
#include "base/failure.hpp"
#include "passes/shapes.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace bridle::spirv {
namespace {

using backend::Variant;
using ir::Instruction;
using ir::Op;
using passes::contains;

// A kernel without loops often waits for memory, which is fastest at 16 bytes an access. So it gets several
// lanes, up to this size for all together.
constexpr std::size_t most_instructions = 1600;
// With the arms that are rarely taken; and of a stack, whose elements share much.
constexpr std::size_t most_rare_instructions = 3 * most_instructions;
constexpr std::size_t most_stacked_instructions = 4 * most_instructions;
constexpr std::uint32_t usual_stack = 8;
// In larger lanes, a test for each costs little.
constexpr std::size_t most_copied_instructions = 640;
// At computed places, in all lanes together. Each is the dearer, the further apart neighbours' elements are.
constexpr std::uint64_t most_loads = 32;
// Over which an invocation spreads the cost of working with its subgroup.
constexpr std::uint64_t collecting_lanes = 8;
// A workgroup is worth starting for this many elements an invocation.
constexpr std::uint32_t enough_elements = 4;
constexpr std::uint32_t enough_elements_to_emit = 32;
constexpr std::uint32_t enough_elements_for_bins = 256;
// Drivers keep more than this badly, or refuse to.
constexpr std::uint32_t most_private_words = 1024;
constexpr std::size_t most_values_kept_for_loops = 32;

std::uint64_t all_counts(const ir::Function& native) {
  std::uint64_t total = 0;
  ir::for_each_instruction(native.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::count) total = saturating_add(total, instruction.immediate);
  });
  ensure(total < (1U << 30), "one pass through a kernel could overflow an invocation's counter");
  return total;
}

// The most that it can have of those that are `wanted`. With 0, it wants what suits its arrays.
std::uint32_t choose_lanes(const ir::Kernel& kernel, const ir::Function& native, const Survey& survey,
                           std::uint32_t wanted) {
  const std::uint64_t counts = all_counts(native);
  const std::size_t weight = ir::weight(native.body);
  const std::size_t usual_weight = passes::usual_weight(native.body);
  if (contains(native.body, Op::loop) || kernel.local_words != 0) return 1;

  std::uint64_t lanes = kernel.emitters.empty() && kernel.reductions.empty() ? 1 : collecting_lanes;
  const std::uint64_t loads = passes::count_of(native.body, Op::load);
  std::uint64_t widest = 0;
  const auto suit = [&](const ir::Buffer& buffer) {
    lanes = std::max(lanes, 16 / std::gcd(std::uint64_t{16}, buffer.cell_bytes()));
    widest = std::max(widest, buffer.cell_bytes());
  };
  for (const auto& [input, component] : survey.own_loads) suit(kernel.inputs[input]);
  for (const ir::Buffer& output : kernel.outputs) {
    if (!output.addressed) suit(output);
  }
  if (wanted != 0) lanes = wanted;
  while (lanes > 1 && (lanes * widest > most_run_bytes || lanes * usual_weight > most_instructions ||
                       lanes * weight > most_rare_instructions || lanes * loads > most_loads ||
                       lanes * counts > Variant::short_element_ops)) {
    lanes /= 2;
  }
  static_assert(spare_cells >= 16);
  return static_cast<std::uint32_t>(lanes);
}

std::uint32_t choose_stack(const ir::Function& native, std::uint32_t wanted) {
  const std::uint64_t counts = all_counts(native);
  const std::size_t weight = ir::weight(native.body);
  std::uint32_t height = wanted != 0 ? wanted : usual_stack;
  while (height > 1 &&
         (height * weight > most_stacked_instructions || height * counts > Variant::short_element_ops))
    height /= 2;
  return height;
}

// The most values that an element adds to an emitter, if no loop does it.
std::uint64_t most_emits(const ir::Region& region, std::uint64_t emitter) {
  std::uint64_t most = 0;
  for (const Instruction& instruction : region.code) {
    std::uint64_t here = instruction.op == Op::emit && instruction.immediate == emitter ? 1 : 0;
    for (const ir::Region& inner : instruction.regions) here = std::max(here, most_emits(inner, emitter));
    most = saturating_add(most, instruction.op == Op::loop && here != 0 ? saturated : here);
  }
  return most;
}

std::uint32_t start_bytes(std::uint64_t most_in_bundle, bool long_elements) {
  if (most_in_bundle <= 0xFFFF) return most_in_bundle <= 0xFF ? 1 : 2;
  return long_elements ? 8 : 4;
}

}  // namespace

Survey::Survey(const ir::Kernel& kernel, const ir::Function& native, const Variant& variant,
               const Options& options)
    : only_counted(kernel.tables.size(), !variant.long_elements) {
  layout.read_at_own.resize(kernel.inputs.size());
  layout.gathered.resize(kernel.inputs.size());
  layout.fetched.resize(kernel.outputs.size());
  bool loops_load_own = false;
  ir::for_each_instruction(native.body, [&](const Instruction& instruction) {
    const std::uint64_t k = instruction.immediate;
    if (instruction.op == Op::load_own) own_loads.emplace(k, *native.constant(instruction.operands[0]));
    if (instruction.op == Op::loop) loops_load_own |= contains(instruction.regions[0], Op::load_own);
    if (instruction.op == Op::load_own) layout.read_at_own[k] = true;
    if (instruction.op == Op::load) layout.gathered[k] = true;
    if (instruction.op == Op::fetch) layout.fetched[k] = true;
    if (instruction.op == Op::scatter && native.constant(instruction.operands[3]) != ir::Bits{1}) {
      only_counted[k] = false;
    }
  });

  if (passes::names_rows(native)) {
    layout.stack = choose_stack(native, variant.form.width);
    layout.most_lanes = choose_stack(native, spare_cells);
  } else {
    layout.lanes = choose_lanes(kernel, native, *this, variant.form.width);
    layout.most_lanes = choose_lanes(kernel, native, *this, spare_cells);
  }
  has_untested_copy = layout.lanes > 1 && layout.lanes * ir::weight(native.body) <= most_copied_instructions;
  if (variant.form.group != 0) layout.group = variant.form.group;
  layout.bundle = layout.lanes * options.subgroup_size;
  // Where loops are capped, the elements of all rounds would have to share the cap.
  const bool shares_cap = options.capped_loops && contains(native.body, Op::loop);
  const std::uint32_t enough = !kernel.tables.empty()     ? enough_elements_for_bins
                               : !kernel.emitters.empty() ? enough_elements_to_emit
                                                          : enough_elements;
  layout.most_rounds =
      variant.long_elements || shares_cap || layout.stack != 0 ? 1 : std::max(enough / layout.lanes, 1U);
  if (kernel.local_words > most_private_words)
    layout.outside_local_bytes = std::uint64_t{4} * kernel.local_words;
  loads_early = layout.lanes > 1 || (loops_load_own && own_loads.size() <= most_values_kept_for_loops);
  for (std::size_t k = 0; k < kernel.emitters.size(); ++k) {
    most_emitted.push_back(most_emits(native.body, k));
    layout.start_bytes.push_back(
        start_bytes(saturating_mul(most_emitted[k], layout.bundle), variant.long_elements));
  }
}

}  // namespace bridle::spirv
