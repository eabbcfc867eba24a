#include "support/values.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <ostream>
#include <stdexcept>

namespace bridle::test {
namespace {

std::string float_text(float value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INF" : "INF";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string text_of(DataType type, Bits bits) {
  if (type == DataType::boolean) return bits != 0 ? "true" : "false";
  if (type == DataType::f32) return float_text(value_of<float>(bits));
  if (type == DataType::i32) return std::to_string(value_of<std::int32_t>(bits));
  return std::to_string(bits);
}

}  // namespace

Values array_of(DataType type, std::vector<Bits> bits) {
  const auto length = static_cast<std::int64_t>(bits.size());
  return {type, {length}, std::move(bits)};
}

Values values_in(const ArrayView& packed) {
  Values values{packed.type, packed.shape, std::vector<Bits>(count_of(packed.shape))};
  const auto* next = static_cast<const std::byte*>(packed.data);
  for (Bits& bits : values.bits) {
    std::memcpy(&bits, next, size_of(packed.type));
    next += size_of(packed.type);
  }
  return values;
}

std::size_t count_of(const Shape& shape) {
  std::size_t count = 1;
  for (const std::int64_t length : shape) count *= static_cast<std::size_t>(length);
  return count;
}

const std::vector<Bits>& edge_values(DataType type) {
  static const std::vector<Bits> bools = {0, 1};
  // clang-format off
  static const std::vector<Bits> integers = {
      0, 1, 2, 3, 7, 10, 31, 32, 33, 641, 0xFFFF, 0x10000,
      0x01000001, 0x01000003,                          // Ties when made a float.
      0x12345678, 0x40000000, 0x7FFFFFFE, 0x7FFFFFFF,
      0x80000000, 0x80000001, 0x80000081, 0xDEADBEEF,  // 0x80000081 is just past a tie.
      0xFFFFFFE0, 0xFFFFFFF9, 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF};
  static const std::vector<Bits> floats = {
      0x00000000, 0x80000000, 0x00000001, 0x807FFFFF,              // Zeros and subnormals.
      0x00800000, 0x80800000, 0x00800001, 0x00FFFFFF, 0x20000000,  // From 2^-126 on, and its root.
      0x33800000, 0x3DCCCCCD, 0xBECCCCCD, 0x3EFFFFFF, 0x3F000000,  // 2^-24, 0.1, -0.4, and up to 0.5.
      0x3F7FFFFF, 0x3F800000, 0xBF800000, 0x3F800001,              // Around 1.
      0xBFC00000, 0x40000000, 0x40200000, 0xC0400000, 0x42240000,  // -1.5, 2, 2.5, -3, 41.
      0x4AFFFFFF, 0x4B000001, 0x4B800000,                          // Where fractions end.
      0x4EFFFFFF, 0x4F000000, 0xCF000001, 0x4F7FFFFF, 0x4F800000,  // Where integer types end.
      0x7E800001, 0x7F7FFFFF, 0xFF7FFFFF, 0x7F800000, 0xFF800000,  // Just past 2^126, the largest, infinities.
      0x7FC00000, 0xFFA12345};                                     // NaNs; the second is signalling.
  // clang-format on
  if (type == DataType::boolean) return bools;
  if (type == DataType::i32 || type == DataType::u32) return integers;
  if (type == DataType::f32) return floats;
  throw std::logic_error(fmt::format("there are no edge values for {}", name(type)));
}

ParamValue scalar_of(DataType type, Bits bits) {
  if (type == DataType::boolean) return bits != 0;
  if (type == DataType::f32) return static_cast<double>(value_of<float>(bits));
  if (type == DataType::i32) return std::int64_t{value_of<std::int32_t>(bits)};
  return static_cast<std::int64_t>(bits);
}

std::string literal(DataType type, Bits bits) {
  const std::string text = text_of(type, bits);
  return text.starts_with('-') ? "(" + text + ")" : text;
}

std::string typed_literal(DataType type, Bits bits) {
  const std::string text = text_of(type, bits);
  return type == DataType::boolean ? text : fmt::format("{}({})", name(type), text);
}

std::string show(DataType type, Bits bits) { return fmt::format("{} ({:#x})", text_of(type, bits), bits); }

std::ostream& operator<<(std::ostream& stream, const Values& values) {
  constexpr std::size_t most_shown = 80;
  stream << fmt::format("{}[{}] {{", name(values.type), fmt::join(values.shape, ", "));
  for (std::size_t k = 0; k < values.bits.size() && k < most_shown; ++k) {
    const Bits bits = values.bits[k];
    stream << (k == 0 ? "" : ", ")
           << (values.type == DataType::f32 ? show(values.type, bits) : text_of(values.type, bits));
  }
  return stream << (values.bits.size() > most_shown ? ", ...}" : "}");
}

}  // namespace bridle::test
