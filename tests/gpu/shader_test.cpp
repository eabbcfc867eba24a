// The modules themselves, with no device.
#include "backend/spirv/shader.hpp"
#include "backend/spirv/tree_shaders.hpp"
#include "generator/generate.hpp"
#include "gpu/helpers.hpp"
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
let row = output(u16, steps)
let total = reduce(f64, sum)
let bins = scatter(f32, sum, 3)
let kept = emit(vec3)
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
    "let l = [0; 40]\nl[n[i]] = i\nrow[i, n[i]] += l[i]",
    "total.add(fma(f64(x[i]), f64(i), 0.1))\nbins[n[i]].add(x[i])\nif t[i] { kept.add(vec3(x[i])) }",
};

ir::Kernel kernel_of(const std::string& body) {
  return checked(declarations + ("fn element(i) {\n" + body + "\n}"));
}

backend::Variant variant_of(const ir::Kernel& kernel, bool covered, bool long_elements) {
  return {std::vector<bool>(kernel.inputs.size(), covered), std::vector<bool>(kernel.tables.size(), covered),
          long_elements};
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

spirv::Shader shader_of(const std::string& source, const spirv::Options& options = {}) {
  const ir::Kernel kernel = checked(source);
  const backend::Variant variant = variant_of(kernel, true, false);
  return spirv::translate(kernel, passes::prepare(kernel, variant.covered, {}), variant, options);
}

// With only the arrays `x`, `n`, `of` and `oi`.
std::string text_of(const std::string& body, const spirv::Options& options = {}) {
  return spirv::disassemble(
      shader_of("let x = input(f32); let n = input(i32); let gain = param(f32, 2.0)\n"
                "let of = output(f32); let oi = output(i32)\nfn element(i) {\n" +
                    body + "\n}",
                options));
}

std::string complaints(const ir::Kernel& kernel, const ir::Function& native, const backend::Variant& variant,
                       const spirv::Options& options) {
  return complaints(spirv::translate(kernel, native, variant, options)) +
         (kernel.emitters.empty()
              ? ""
              : complaints(spirv::translate(kernel, native, variant, options, spirv::Pass::write)));
}

TEST(Shader, EveryOpIsValidUnderEachTargetAndVariant) {
  std::set<std::string_view> missing;
  for (const ir::OpInfo& op : ir::op_table) missing.insert(op.name);
  for (const char* body : bodies) {
    const ir::Kernel kernel = kernel_of(body);
    for (unsigned choice = 0; choice < 256; choice += 15) {
      const backend::Variant variant = variant_of(kernel, (choice & 32) != 0, (choice & 64) != 0);
      const ir::Function native = passes::prepare(kernel, variant.covered, target_of(choice));
      ASSERT_EQ(complaints(kernel, native, variant,
                           {.target = target_of(choice),
                            .subgroup_size = 1U << choice % 8,
                            .capped_loops = choice >= 128}),
                "")
          << body << ", choice " << choice;
      ir::for_each_instruction(native.body,
                               [&](const ir::Instruction& used) { missing.erase(ir::info(used.op).name); });
    }
  }
  EXPECT_THAT(missing,
              testing::UnorderedElementsAre("rem", "to_bits", "from_bits", "constant", "argument", "to_half",
                                            "from_half", "call", "host", "locate", "turn"))
      << "only the ops that no native body has";
}

TEST(Shader, RandomKernelsAreValid) {
  for (unsigned seed = 1; seed <= 64; ++seed) {
    const ir::Kernel kernel = checked(generate(seed).source);
    const backend::Variant variant = variant_of(kernel, seed % 3 != 0, seed % 5 < 2);
    const ir::Function native = passes::prepare(kernel, variant.covered, target_of(seed));
    ASSERT_EQ(
        complaints(kernel, native, variant,
                   {.target = target_of(seed), .capped_loops = seed > 32, .hide_results = seed % 7 == 0}),
        "")
        << "seed " << seed;
  }
}

TEST(Shader, AsksOnlyForWhatItUses) {
  const std::string text = spirv::disassemble(
      shader_of("let n = input(i32); let o = output(i32)\nfn element(i) { o[i] = n[i] + 1 }"));
  for (const char* unused :
       {"Float64", "8Bit", "16Bit", "Atomics", "GroupNonUniform", "SignedZeroInfNanPreserve"}) {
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

// Only NVIDIA's driver would fail the conformance tests without this.
TEST(Shader, ShowsNoConstantThatDropsBitsOfAWideInteger) {
  const std::string text = text_of(
      "let w = u64(n[i]) * u64(n[i]) + u64(x[i] > 0.0)\n"
      "oi[i] = i32((w & 1) ^ (w | 6) ^ w % 2 ^ w << 63 ^ min(w, 1))");
  for (const std::string op : {"BitwiseAnd", "BitwiseOr", "ShiftLeftLogical", "ShiftRightLogical"}) {
    EXPECT_THAT(text, HasSubstr("Op" + op + " %ulong"));
    EXPECT_THAT(text, Not(testing::ContainsRegex("Op" + op + " %ulong %[0-9]+ %ulong_(1|6|63)\n")));
  }
  EXPECT_THAT(text, Not(testing::ContainsRegex("(OpSelect %ulong|UMin) %[0-9]+ %ulong_1[ \n]")));
}

TEST(Shader, ShowsAWideMultiplierOnlyIfItIsOdd) {
  EXPECT_THAT(text_of("oi[i] = i32(u64(x[i]) * 7)"),
              testing::ContainsRegex("OpIMul %ulong %[0-9]+ %ulong_7\n"));
  EXPECT_THAT(text_of("oi[i] = i32(u64(x[i]) * 6)"), HasSubstr("OpIAdd %ulong %ulong_6 "));
}

TEST(Shader, HidesAComputedIntegerBeforeWideningIt) {
  EXPECT_THAT(text_of("oi[i] = i32(u64(u32(n[i]) & 5) * 7)"),
              testing::ContainsRegex("OpBitwiseAnd %uint %[0-9]+ %uint_5\n[^\n]*OpIAdd %uint [^\n]*\n"
                                     "[^\n]*OpUConvert %ulong"));
}

TEST(Shader, HidesAWideRotationWithEveryOtherResult) {
  const std::string text = text_of("oi[i] = i32(rotl(u64(x[i]), 24))", {.hide_results = true});
  EXPECT_THAT(text, HasSubstr("OpShiftLeftLogical %ulong"));
  EXPECT_THAT(text, Not(testing::ContainsRegex("OpShiftLeftLogical %ulong %[0-9]+ %ulong_24")));
}

TEST(Shader, ShowsTheCountsOfAWideRotation) {
  for (const std::string type : {"u64", "i64"}) {
    const std::string text = text_of("oi[i] = i32(rotl(" + type + "(x[i]), 24))");
    EXPECT_THAT(text, testing::ContainsRegex("OpShiftLeftLogical %ulong %[0-9]+ %ulong_24"));
    EXPECT_THAT(text, testing::ContainsRegex("OpShiftRightLogical %ulong %[0-9]+ %ulong_40"));
  }
}

TEST(Shader, ALightKernelMovesSixteenBytesAtATime) {
  const std::string text = text_of("of[i] = x[i] * gain");
  EXPECT_THAT(text, testing::ContainsRegex("OpLoad %v4uint %[0-9]+ Aligned 16"));
  EXPECT_THAT(text, testing::ContainsRegex("OpStore %[0-9]+ %[0-9]+ Aligned 16"));
}

TEST(Shader, AVectorAtAComputedIndexIsOneLoad) {
  const std::string text = spirv::disassemble(
      shader_of("let v = input(vec4); let o = output(vec4)\nfn element(i) { o[i] = v[i / 2] }"));
  EXPECT_NE(text.find("OpLoad %v4uint"), std::string::npos);
  EXPECT_EQ(text.find("OpLoad %v4uint"), text.rfind("OpLoad %v4uint"));
}

TEST(Shader, EachStepOfEachTreeIsValid) {
  using enum ir::Type;
  using spirv::TreeStep;
  const ir::Collector collectors[] = {
      {"", ir::Combine::add, f32},          {"", ir::Combine::add, f64, 3},
      {"", ir::Combine::multiply, u64},     {"", ir::Combine::max, u32, 2},
      {"", ir::Combine::first_max, u64, 2}, {"", ir::Combine::first_max, u64, 6}};
  for (const ir::Collector& collector : collectors) {
    for (const TreeStep step : {TreeStep::fold, TreeStep::climb, TreeStep::spread}) {
      if (step == TreeStep::spread && collector.combine == ir::Combine::first_max) continue;
      EXPECT_EQ(complaints(spirv::tree_shader(step, collector, target_of(0))), "");
    }
  }
}

}  // namespace
}  // namespace bridle::test
