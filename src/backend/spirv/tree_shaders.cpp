#include "backend/spirv/tree_shaders.hpp"

#include "backend/spirv/array.hpp"
#include "backend/spirv/combiner.hpp"
#include "backend/spirv/interface.hpp"

namespace bridle::spirv {
namespace {

using enum spv::Op;
using ir::Type;
using Parts = std::vector<Words>;

static_assert(sheaf_cells <= spare_cells);

class TreeTranslator {
 public:
  TreeTranslator(const ir::Collector& collector, const passes::Target& target)
      : combiner_(parameters_, collector, target),
        part_words_(part_words(collector)),
        stride_(ir::width(collector.type) / 8),
        has_one_part_(collector.width == part_words_) {}

  Shader run(TreeStep step) {
    const Number invocation(module_, spv::BuiltIn::GlobalInvocationId);
    module_.branch(invocation < parameters_.count(), [&] {
      const Number task = parameters_.first() + invocation;
      const Number item = has_one_part_ ? task : task / parts_;
      part_ = task - item * parts_;
      if (step == TreeStep::fold) store(totals_, item, {combiner_.fold(load_present(item))});
      if (step == TreeStep::climb) climb(item);
      if (step == TreeStep::spread) spread(item);
    });
    return {.words = module_.finish(workgroup_size), .uses_f64 = module_.has(spv::Capability::Float64)};
  }

 private:
  // The task's part of `cells` cells, in as few runs as hold them.
  std::vector<Run> runs(Number array, Number first, std::uint32_t cells) const {
    const Array parts(array, stride_, part_words_);
    if (has_one_part_) return {parts.run(first, cells)};
    std::vector<Run> each;
    each.reserve(cells);
    for (std::uint32_t k = 0; k < cells; ++k) each.push_back(parts.run((first + k) * parts_ + part_));
    return each;
  }

  Parts load(Number array, Number first, std::uint32_t cells = 1) const {
    std::vector<Run> from = runs(array, first, cells);
    const std::uint32_t run_length = part_words_ * cells / word(from.size());
    Parts parts(cells);
    for (std::uint32_t k = 0; k < cells * part_words_; ++k) {
      parts[k / part_words_].push_back(combiner_.from_bits(from[k / run_length].load(k % run_length)));
    }
    return parts;
  }

  void store(Number array, Number first, const Parts& parts) const {
    const std::vector<Run> to = runs(array, first, word(parts.size()));
    std::vector<Words> bits(to.size());
    for (std::size_t k = 0; k < parts.size(); ++k) {
      for (const Id value : parts[k]) bits[k % to.size()].push_back(combiner_.to_bits(value));
    }
    for (std::size_t k = 0; k < to.size(); ++k) to[k].store(bits[k]);
  }

  // With the identity past the last leaf.
  Parts load_present(Number sheaf) {
    const Number first = sheaf * sheaf_cells;
    const Number left = leaf_count_ - first;
    const Number present = left.only_if(left < sheaf_cells, sheaf_cells).low();
    const Id identity = combiner_.identity();
    Parts leaves = load(leaves_, first, sheaf_cells);
    for (std::uint32_t k = 1; k < sheaf_cells; ++k) {
      for (Id& value : leaves[k]) {
        value = module_.emit(OpSelect, combiner_.type(), {present >= k + 1, value, identity});
      }
    }
    return leaves;
  }

  void climb(Number pair) {
    const Number last = (pair + 1) * span_ * 2 - 1;
    const Words earlier = load(totals_, last - span_)[0];
    store(totals_, last, {combiner_.combine(earlier, load(totals_, last)[0])});
  }

  // A scan's parts are single words.
  void spread(Number sheaf) {
    Parts values = load(leaves_, sheaf * sheaf_cells, sheaf_cells);
    for (std::uint32_t half = 1; half < sheaf_cells; half *= 2) {
      for (std::uint32_t k = 0; k < sheaf_cells; ++k) {
        if ((k & half) != 0) values[k] = combiner_.combine(values[k / half * half - 1], values[k]);
      }
    }

    std::vector<Variable> running;
    for (const Words& value : values)
      module_.set(running.emplace_back(module_.variable(combiner_.type())), value[0]);
    // Each set bit of the sheaf's number stands for a block before it, the lowest for the nearest.
    const Variable before = module_.variable(Type::u64);
    module_.set(before, sheaf.id());
    module_.loop([&] {
      const Number end(module_, before);
      module_.exit_if(end.equals(0));
      const Words total = load(totals_, end - 1)[0];
      for (const Variable value : running)
        module_.set(value, combiner_.combine(total, {module_.get(value)})[0]);
      module_.set(before, (end & (end - 1)).id());
    });

    for (std::uint32_t k = 0; k < sheaf_cells; ++k) values[k] = {canonical(module_.get(running[k]))};
    store(leaves_, sheaf * sheaf_cells, values);
  }

  // A float is a sum, whose zero is +0. Done on its bits, which no driver has rules about.
  Id canonical(Id value) {
    const Type type = combiner_.type();
    if (!ir::is_float(type)) return value;
    const Number bits(module_, type, combiner_.to_bits(value));
    const Number size = bits & (ir::sign_bit(type) - 1);
    const ir::Bits infinity = type == Type::f32 ? 0x7F800000 : 0x7FF0000000000000;
    return combiner_.from_bits(
        bits.only_if(size.differs_from(0)).only_if(size < infinity + 1, ir::canonical_nan(type)).id());
  }

  Module module_;
  Parameters parameters_{module_};
  // In the TreeJob's order.
  Number leaves_ = parameters_.next_u64();
  Number totals_ = parameters_.next_u64();
  Number leaf_count_ = parameters_.next_u64();
  Number span_ = parameters_.next_u32();
  Number parts_ = parameters_.next_u32();

  Number part_ = parts_.constant(0);  ///< The task's.
  Combiner combiner_;
  std::uint32_t part_words_;
  std::uint32_t stride_;
  bool has_one_part_;
};

}  // namespace

std::vector<std::uint32_t> pack(const TreeJob& job, std::uint64_t first, std::uint32_t count) {
  Packer packer({.first = first, .count = count});
  packer.add(Type::u64, job.leaves).add(Type::u64, job.totals).add(Type::u64, job.leaf_count);
  return packer.add(Type::u32, job.span).add(Type::u32, job.parts).words();
}

Shader tree_shader(TreeStep step, const ir::Collector& collector, const passes::Target& target) {
  return TreeTranslator(collector, target).run(step);
}

}  // namespace bridle::spirv
