// The modules themselves, with no device.
#include "backend/spirv/shader.hpp"
#include "generator/generate.hpp"
#include "lang/compile.hpp"
#include "passes/prepare.hpp"

#include <gmock/gmock.h>
#include <spirv-tools/libspirv.hpp>

#include <set>
#include <sstream>

namespace bridle::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* declarations = R"(
let x = input(f32)
let n = input(i32)
let u = input(u32)
let t = input(bool)
let gain = param(f32, 2.0)
let flip = param(bool, false)
let steps = param(i32, 5)
let of = output(f32)
let oi = output(i32)
let ou = output(u32)
let ot = output(bool)
)";

constexpr const char* bodies[] = {
    "of[i] = fma(x[i], gain, -x[i]) / sqrt(abs(x[i])) - x[i] * 1.0",
    "of[i] = min(floor(x[i]), ceil(x[i])) + max(trunc(x[i]), round(x[i])) + float(n[i]) + float(u[i])",
    "oi[i] = min(-n[i], abs(n[i])) / max(n[i], i) % steps + int(x[i]) * (n[i] >> i)",
    "ou[i] = (popcount(u[i]) ^ leading_zeros(u[i])) | trailing_zeros(u[i]) << i",
    "ou[i] = u[i] & ~mul_hi(u[i], to_bits(x[i]))",
    "ot[i] = select(t[i] != flip, x[i] < gain, n[i] <= i) == t[n[i]]",
    "if t[i] { of[i] = sin(x[n[i]]) } else { ot[i] = true }",
    "for k in 0..steps {\n while oi[i] < n[k] limit 9 { oi[i] += 2 }\n if t[k] { break }\n}",
};

ir::Kernel compile(const std::string& source) { return lang::compile(Source("test", source)); }

ir::Kernel kernel_of(const std::string& body) {
  return compile(declarations + ("fn element(i) {\n" + body + "\n}"));
}

backend::Variant variant_of(const ir::Kernel& kernel, bool covered, bool long_elements) {
  return {std::vector<bool>(kernel.inputs.size(), covered), long_elements};
}

passes::Target target_of(unsigned bits) {
  return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0, (bits & 16) != 0};
}

std::string complaints(const spirv::Shader& shader) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  std::string heard;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
    heard += message;
  });
  return tools.Validate(shader.words) ? heard : "invalid: " + heard;
}

spirv::Shader shader_of(const std::string& body) {
  const ir::Kernel kernel = kernel_of(body);
  const backend::Variant variant = variant_of(kernel, true, false);
  return spirv::translate(kernel, passes::prepare(kernel, variant.covered, {}), variant);
}

std::string text_of(const std::string& body) { return spirv::disassemble(shader_of(body)); }

TEST(Shader, EveryOpIsValidUnderEachTargetAndVariant) {
  std::set<std::string_view> missing;
  for (const ir::OpInfo& op : ir::op_table) missing.insert(op.name);
  for (const char* body : bodies) {
    const ir::Kernel kernel = kernel_of(body);
    for (unsigned choice = 0; choice < 256; ++choice) {
      const backend::Variant variant = variant_of(kernel, (choice & 32) != 0, (choice & 64) != 0);
      const ir::Function native = passes::prepare(kernel, variant.covered, target_of(choice));
      ASSERT_EQ(complaints(spirv::translate(kernel, native, variant, {.capped_loops = choice >= 128})), "")
          << body << ", choice " << choice;
      ir::for_each_instruction(native.body,
                               [&](const ir::Instruction& used) { missing.erase(ir::info(used.op).name); });
    }
  }
  EXPECT_THAT(missing, testing::UnorderedElementsAre("rem", "to_bits", "from_bits", "constant", "argument",
                                                     "call", "read", "turn"))
      << "only the ops that no native body has";
}

TEST(Shader, RandomKernelsAreValid) {
  for (unsigned seed = 1; seed <= 64; ++seed) {
    const ir::Kernel kernel = compile(generate(seed).source);
    const backend::Variant variant = variant_of(kernel, seed % 3 != 0, seed % 5 < 2);
    const ir::Function native = passes::prepare(kernel, variant.covered, target_of(seed));
    ASSERT_EQ(complaints(spirv::translate(kernel, native, variant,
                                          {.capped_loops = seed > 32, .hide_conditions = seed % 7 == 0})),
              "")
        << "seed " << seed;
  }
}

TEST(Shader, AsksOnlyForWhatItUses) {
  const std::string text = text_of("oi[i] = n[i] + 1");
  for (const char* unused : {"Float64", "8Bit", "Atomics", "GroupNonUniform", "SignedZeroInfNanPreserve"}) {
    EXPECT_THAT(text, Not(HasSubstr(unused)));
  }
}

TEST(Shader, ForbidsTheDriverItsLibertiesWithFloats) {
  const std::string text = text_of(bodies[0]);
  EXPECT_THAT(text, HasSubstr("SignedZeroInfNanPreserve 32"));
  std::istringstream lines(text);
  int operations = 0;
  for (std::string line; std::getline(lines, line);) {
    std::string result;
    std::string equals;
    std::string op;
    std::istringstream(line) >> result >> equals >> op;
    if (op != "OpFAdd" && op != "OpFSub" && op != "OpFMul" && op != "OpFDiv" && op != "OpExtInst") continue;
    ++operations;
    EXPECT_THAT(text, HasSubstr("OpDecorate " + result + " NoContraction"));
  }
  EXPECT_GE(operations, 5);
}

TEST(Shader, ALightKernelMovesSixteenBytesAtATime) {
  const std::string text = text_of("of[i] = x[i] * gain");
  EXPECT_THAT(text, testing::ContainsRegex("OpLoad %v4uint %[0-9]+ Aligned 16"));
  EXPECT_THAT(text, testing::ContainsRegex("OpStore %[0-9]+ %[0-9]+ Aligned 16"));
}

}  // namespace
}  // namespace bridle::test
