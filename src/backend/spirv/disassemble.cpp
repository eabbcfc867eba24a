#include "backend/spirv/shader.hpp"
#include "base/failure.hpp"

#include <spirv-tools/libspirv.hpp>

namespace bridle::spirv {

std::string disassemble(const Shader& shader) {
  constexpr auto style = SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT;
  std::string text;
  ensure(spvtools::SpirvTools(SPV_ENV_VULKAN_1_2).Disassemble(shader.words, &text, style),
         "a shader could not be disassembled");
  return text;
}

}  // namespace bridle::spirv
