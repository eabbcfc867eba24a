#include "backend/spirv/effort.hpp"

#include "base/failure.hpp"

#include <spirv/unified1/spirv.hpp11>

#include <string_view>

namespace bridle::spirv {
namespace {

constexpr std::size_t module_header_words = 5;

// By lavapipe's times, the longest known. It turns each access to memory into a loop over the lanes.
std::uint64_t effort_of(spv::Op op) {
  if (op == spv::Op::OpLoopMerge) return 1024;
  if (op == spv::Op::OpConvertUToPtr) return 64;
  return op == spv::Op::OpSelectionMerge ? 32 : 1;
}

void require(std::uint64_t count, std::uint64_t most, std::string_view what) {
  if (count <= most) return;
  fail(Status::unsupported,
       "the kernel is too large for a GPU's driver: it has {} {}, and the most allowed is {}", count, what,
       most);
}

}  // namespace

void require_small(const Shader& shader, const ShaderLimits& allowed) {
  const Layout& layout = shader.layout;
  require(layout.gathered.size() + layout.fetched.size(), allowed.arrays, "arrays");
  require(shader.nesting, allowed.nesting, "levels of branches and loops");
  std::uint64_t effort = 0;
  std::uint64_t loops = 0;
  for (std::size_t at = module_header_words; at < shader.words.size();
       at += shader.words[at] >> spv::WordCountShift) {
    const auto op = static_cast<spv::Op>(shader.words[at] & spv::OpCodeMask);
    effort += effort_of(op);
    loops += op == spv::Op::OpLoopMerge ? 1 : 0;
  }
  require(loops, allowed.loops, "loops");
  require(effort, allowed.effort, "instructions, weighted by their time to compile");
}

}  // namespace bridle::spirv
