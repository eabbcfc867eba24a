#include "backend/spirv/effort.hpp"

#include "base/failure.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp11>

#include <algorithm>
#include <string_view>
#include <vector>

namespace bridle::spirv {
namespace {

using Encoded = std::span<const std::uint32_t>;

// A driver takes about a second over this much of any one kind. Its time grows with the square, or faster.
constexpr std::uint64_t most_untrusted_effort = 1 << 15;
// The host may wait far longer for its own kernels.
constexpr std::uint64_t most_trusted_effort = 1 << 19;
// With more values alive than this, every instruction takes longer in proportion.
constexpr std::uint64_t values_in_registers = 128;

struct Prices {
  std::uint64_t plain, variable, item, memory;
  std::uint64_t wide_product, integer_division, f64_division;
  std::uint64_t branch, loop, enclosing_loop, exchange;
};

// A GPU has no instruction for a division or a wide product, so its driver inlines a routine.
constexpr Prices hardware_prices{.plain = 2,
                                 .variable = 3,
                                 .item = 2,
                                 .memory = 16,
                                 .wide_product = 8,
                                 .integer_division = 40,
                                 .f64_division = 136,
                                 .branch = 34,
                                 .loop = 128,
                                 .enclosing_loop = 18,
                                 .exchange = 40};
// lavapipe makes a loop over the lanes of each access to memory, and of each integer division.
constexpr Prices software_prices{.plain = 3,
                                 .variable = 20,
                                 .item = 96,
                                 .memory = 128,
                                 .wide_product = 3,
                                 .integer_division = 80,
                                 .f64_division = 3,
                                 .branch = 16,
                                 .loop = 1200,
                                 .enclosing_loop = 0,
                                 .exchange = 8};

spv::Op op_of(Encoded instruction) { return static_cast<spv::Op>(instruction[0] & spv::OpCodeMask); }

template <class Visit>
void for_each_instruction(const Shader& shader, const Visit& visit) {
  constexpr std::size_t header_words = 5;
  for (Encoded rest = Encoded(shader.words).subspan(header_words); !rest.empty();) {
    const std::size_t length = rest[0] >> spv::WordCountShift;
    visit(rest.first(length));
    rest = rest.subspan(length);
  }
}

// Is given the instructions of one shader, in order.
class Appraiser {
 public:
  explicit Appraiser(const Prices& prices) : prices_(prices) {}

  std::uint64_t price(Encoded instruction) {
    using enum spv::Op;
    const spv::Op op = op_of(instruction);
    switch (op) {
      case OpTypeInt:
      case OpTypeFloat:
        if (instruction[2] == 64) (op == OpTypeInt ? wide_integer_ : f64_) = instruction[1];
        return 1;
      case OpLabel:
        if (!loop_ends_.empty() && loop_ends_.back() == instruction[1]) loop_ends_.pop_back();
        return 1;
      case OpLoopMerge:
        loop_ends_.push_back(instruction[1]);
        return prices_.loop + prices_.enclosing_loop * (loop_ends_.size() - 1);
      case OpDecorate:
      case OpVariable:
      case OpBitcast:
      case OpBranch:
      case OpBranchConditional: return 1;
      case OpSelectionMerge: return prices_.branch;
      case OpLoad:
      case OpStore: return prices_.variable;
      case OpAccessChain: return prices_.item;
      case OpConvertUToPtr: return prices_.memory;
      case OpIMul: return instruction[1] == wide_integer_ ? prices_.wide_product : prices_.plain;
      case OpUDiv:
      case OpUMod: return prices_.integer_division;
      case OpFDiv: return price_of_division(instruction);
      case OpExtInst:
        return instruction[4] == GLSLstd450Sqrt ? price_of_division(instruction) : prices_.plain;
      default: return is_between_invocations(op) ? prices_.exchange : prices_.plain;
    }
  }

 private:
  static bool is_between_invocations(spv::Op op) {
    using enum spv::Op;
    return (op >= OpAtomicLoad && op <= OpAtomicXor) ||
           (op >= OpGroupNonUniformElect && op <= OpGroupNonUniformQuadSwap);
  }

  std::uint64_t price_of_division(Encoded instruction) const {
    return instruction[1] == f64_ ? prices_.f64_division : prices_.plain;
  }

  const Prices& prices_;
  std::uint32_t wide_integer_ = 0;
  std::uint32_t f64_ = 0;
  std::vector<std::uint32_t> loop_ends_;
};

void require(std::uint64_t count, std::uint64_t most, std::string_view what, std::string_view whose = "") {
  if (count <= most) return;
  fail(Status::unsupported,
       "the kernel is too large for a GPU's driver: it has {} {}, and the most allowed is {}{}", count, what,
       most, whose);
}

}  // namespace

ShaderLimits limits_for(Driver driver, bool is_untrusted) {
  ShaderLimits limits{driver, is_untrusted, is_untrusted ? most_untrusted_effort : most_trusted_effort};
  if (driver == Driver::software) limits.loops = 64;  // lavapipe's time grows with their cube.
  return limits;
}

std::uint64_t effort_of(std::span<const Shader> shaders, Driver driver) {
  std::uint64_t effort = 0;
  for (const Shader& shader : shaders) {
    Appraiser appraiser(driver == Driver::software ? software_prices : hardware_prices);
    std::uint64_t own = 0;
    for_each_instruction(shader, [&](Encoded instruction) { own += appraiser.price(instruction); });
    effort += own * std::max(shader.live_values, values_in_registers) / values_in_registers;
  }
  return effort;
}

void require_small(std::span<const Shader> shaders, const ShaderLimits& allowed) {
  for (const Shader& shader : shaders) {
    require(shader.layout.gathered.size() + shader.layout.fetched.size(), allowed.arrays, "arrays");
    require(shader.nesting, allowed.nesting, "levels of branches and loops");
    std::uint64_t loops = 0;
    for_each_instruction(shader, [&](Encoded each) { loops += op_of(each) == spv::Op::OpLoopMerge ? 1 : 0; });
    require(loops, allowed.loops, "loops");
  }
  require(effort_of(shaders, allowed.driver), allowed.effort,
          "instructions, weighted by their time to compile",
          allowed.is_untrusted ? " for an untrusted job" : "");
}

}  // namespace bridle::spirv
