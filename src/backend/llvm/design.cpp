#include "backend/llvm/design.hpp"

#include "analysis/uniformity.hpp"
#include "backend/llvm/flush.hpp"

#include <algorithm>

namespace bridle::cpu {
namespace {

using ir::Instruction;
using ir::Op;

// Enough for a stencil of 5 by 5.
constexpr std::size_t unrolling_growth = 1000;

// A short map waits only for memory, which likes its loads and stores a line at a time. Gives 0 for any other
// kernel; and for AVX2, whose narrower vectors leave even a short map waiting for its arithmetic.
unsigned vectors_of_light_map(const Blueprint& blueprint) {
  constexpr std::size_t most_weight = 32;
  const ir::Region& body = blueprint.function.body;
  if (weight(body) > most_weight || blueprint.shape.extension == Extension::avx2) return 0;
  std::uint64_t least_bytes = cache_line;
  for (const Instruction& each : body.code) {
    if (each.op == Op::load_own || each.op == Op::store) {
      const auto& buffers = each.op == Op::store ? blueprint.kernel.outputs : blueprint.kernel.inputs;
      least_bytes = std::min(least_bytes,
                             buffers[each.immediate].stride() * std::uint64_t{blueprint.shape.vector_lanes});
    } else if (each.op != Op::count && each.op != Op::element && each.op != Op::opaque &&
               !is_computed(each.op)) {
      return 0;
    }
  }
  return std::min<unsigned>(cache_line / least_bytes, 4);
}

// Whether four vectors would overflow 16 registers in each of a loop's short turns: with the values that it
// carries, or with the masks of lanes that leave one by one.
bool is_crowded(const Instruction& loop, const std::vector<analysis::Spread>& spreads) {
  constexpr std::size_t short_turn = 64;
  constexpr std::size_t short_even_turn = 96;
  constexpr std::ptrdiff_t most_carried = 2;
  const ir::Region& turn = loop.regions[0];
  if (analysis::diverges(loop, spreads)) return weight(turn) <= short_turn;
  const auto is_vector = [&](ir::Value param) { return spreads[param.id] != analysis::Spread::uniform; };
  return std::ranges::count_if(turn.params, is_vector) > most_carried && weight(turn) <= short_even_turn;
}

// More vectors hide more latency. But they multiply the code, and LLVM's time with it.
unsigned choose_vectors(const Blueprint& blueprint) {
  constexpr std::size_t most_for_four = 500;
  constexpr std::size_t most_for_two = 1200;
  // A group's locals should fit the second cache.
  constexpr std::uint64_t most_local_bytes = std::uint64_t{256} << 10;
  if (const unsigned vectors = vectors_of_light_map(blueprint)) return vectors;
  const ir::Function& function = blueprint.function;
  const std::vector<analysis::Spread> spreads = analysis::find_spreads(function);

  std::size_t size = 0;
  const bool is_avx2 = blueprint.shape.extension == Extension::avx2;
  std::size_t own_registers = 0;
  bool has_crowded_loop = false;
  ir::for_each_instruction(function.body, [&](const Instruction& each) {
    const bool is_scalar = is_pure(each.op) && spreads[each.result().id] == analysis::Spread::uniform;
    size += is_scalar ? 0 : weight(each);
    if (each.op == Op::load_own) own_registers += is_avx2 ? width(each.result().type) / 32 : 1;
    has_crowded_loop |= each.op == Op::loop && is_crowded(each, spreads);
  });
  const bool has_32_registers = blueprint.shape.mask_registers;
  unsigned vectors = size > most_for_two                                               ? 1
                     : size > most_for_four || (has_crowded_loop && !has_32_registers) ? 2
                                                                                       : 4;
  // An element with many values has independent work of its own, and they would not fit the registers.
  while (vectors > 1 && own_registers * vectors > (is_avx2 ? 16U : 32U)) vectors /= 2;
  while (vectors > 1 &&
         std::uint64_t{4} * blueprint.kernel.local_words * blueprint.shape.vector_lanes * vectors >
             most_local_bytes)
    vectors /= 2;
  return vectors;
}

// Counts each emitter's `emit`s, and one in a loop as several.
void count_emits(const ir::Region& region, bool in_loop, std::vector<std::uint64_t>& counts) {
  for (const Instruction& each : region.code) {
    if (each.op == Op::emit) counts[each.immediate] += in_loop ? 2 : 1;
    for (const ir::Region& inner : each.regions) count_emits(inner, in_loop || each.op == Op::loop, counts);
  }
}

}  // namespace

passes::Target target_for(const ir::Kernel& kernel, passes::Target processor) {
  processor.flushes_f32 = processor.flushes_f32 && !may_meet_f64_subnormal(kernel);
  processor.unrolling_growth = unrolling_growth;
  processor.keeps_choices = true;
  return processor;
}

Blueprint design(const ir::Kernel& kernel, const backend::Variant& variant, passes::Target target,
                 GroupShape shape) {
  target = target_for(kernel, target);
  Blueprint blueprint{.kernel = kernel,
                      .function = passes::prepare(kernel, variant.covered, target),
                      .shape = shape,
                      .flushes = target.flushes_f32,
                      .long_elements = variant.long_elements,
                      .slow_elements = variant.slow_elements || variant.long_elements,
                      .small_tables = variant.small_tables};
  blueprint.uniforms = ir::uniforms(blueprint.function);
  for (const ir::Collector& reduction : kernel.reductions)
    blueprint.combines.push_back(passes::prepare_combine(reduction, target));
  if (shape.vectors == 0) blueprint.shape.vectors = choose_vectors(blueprint);

  std::vector<std::uint64_t> emits(kernel.emitters.size());
  count_emits(blueprint.function.body, false, emits);
  for (const std::uint64_t count : emits) blueprint.in_order.push_back(count <= 1);

  std::vector<bool> is_own(kernel.inputs.size());
  ir::for_each_instruction(blueprint.function.body, [&](const Instruction& each) {
    if (each.op != Op::load_own || is_own[each.immediate]) return;
    is_own[each.immediate] = true;
    blueprint.own_inputs.push_back(each.immediate);
  });
  return blueprint;
}

}  // namespace bridle::cpu
