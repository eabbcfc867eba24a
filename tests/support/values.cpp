#include "support/values.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>
#include <ostream>

namespace bridle::test {
namespace {

template <class Float>
std::string float_text(Float value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INF" : "INF";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

bool is_signed_integer(DataType type) { return name(type).starts_with('i'); }

std::int64_t sign_extended(DataType type, Bits bits) {
  const std::size_t unused = 64 - 8 * size_of(type);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::string text_of(DataType type, Bits bits) {
  if (type == DataType::boolean) return bits != 0 ? "true" : "false";
  if (type == DataType::f32) return float_text(value_of<float>(bits));
  if (type == DataType::f64) return float_text(value_of<double>(bits));
  return is_signed_integer(type) ? std::to_string(sign_extended(type, bits)) : std::to_string(bits);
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

void store(const Values& values, void* packed) {
  const std::size_t size = size_of(values.type);
  for (std::size_t k = 0, count = count_of(values.shape); k < count; ++k) {
    std::memcpy(static_cast<std::byte*>(packed) + k * size, &values.bits.at(k), size);
  }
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
  static const std::vector<Bits> bytes = {0, 1, 2, 0x7E, 0x7F, 0x80, 0x81, 0xFE, 0xFF};
  static const std::vector<Bits> shorts = {0, 1, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFF7F, 0xFF80, 0xFFFF};
  static const std::vector<Bits> longs = {
      0, 1, 2, 3, 10, 31, 32, 63, 64, 65,
      0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x100000000, 0x100000001,  // Where the low word ends.
      0x0020000000000001, 0x0020000000000003,                        // Ties when made an f64.
      0x1000001000000001, 0x8000008000000001,                        // Wrong as an f32 if rounded twice.
      0x123456789ABCDEF0, 0x7FFFFFFFFFFFFFFF, 0x8000000000000000, 0x8000000000000001, 0x8000000000000401,
      0xFFFFFFFF00000000, 0xFFFFFFFF7FFFFFFF, 0xFFFFFFFF80000000, 0xFFFFFFFFFFFFFFF9, 0xFFFFFFFFFFFFFFFF};
  static const std::vector<Bits> halves = {
      0x0000, 0x8000, 0x0001, 0x83FF, 0x0400, 0x3C00, 0xBC01, 0x7BFF, 0xFBFF, 0x7C00, 0xFC00, 0x7E00, 0xFD23};
  static const std::vector<Bits> doubles = {
      0x0000000000000000, 0x8000000000000000, 0x0000000000000001, 0x800FFFFFFFFFFFFF,  // Zeros and subnormals.
      0x0010000000000000, 0x0010000000000001, 0x2000000000000000,  // From 2^-1022 on, and its root.
      0x36A0000000000000, 0x380FFFFFE0000000, 0x380FFFFFF0000000,  // Below the least normal f32.
      0x3CA0000000000000, 0x3FB999999999999A, 0x3FDFFFFFFFFFFFFF, 0x3FE0000000000000,  // 2^-53, 0.1, to 0.5.
      0x3FEFFFFFFFFFFFFF, 0x3FF0000000000000, 0xBFF0000000000000, 0x3FF0000000000001,  // Around 1.
      0x3FF0000010000000, 0x3FF0000010000001,                      // A tie when made an f32, and just past it.
      0xBFF8000000000000, 0x4000000000000000, 0x4004000000000000, 0x40862E0000000000,  // -1.5, 2, 2.5, 709.75.
      0x41DFFFFFFFE00000, 0x41E0000000000000, 0xC1E0000000200000, 0x41F0000000000000,  // Where 32 bits end.
      0x432FFFFFFFFFFFFF, 0x4330000000000001,                                          // Where fractions end.
      0x43DFFFFFFFFFFFFF, 0x43E0000000000000, 0xC3E0000000000001, 0x43F0000000000000,  // Where 64 bits end.
      0x47EFFFFFEFFFFFFF, 0x47EFFFFFF0000000,                                          // Where f32 ends.
      0x7FEFFFFFFFFFFFFF, 0xFFEFFFFFFFFFFFFF, 0x7FF0000000000000, 0xFFF0000000000000,
      0x7FF8000000000000, 0xFFF4000000012345};
  // clang-format on
  static const std::array by_type = {&bools,    &bytes, &bytes, &shorts, &shorts, &integers,
                                     &integers, &longs, &longs, &halves, &floats, &doubles};
  return *by_type.at(static_cast<std::size_t>(type));
}

ParamValue scalar_of(DataType type, Bits bits) {
  if (type == DataType::boolean) return bits != 0;
  if (type == DataType::f32) return static_cast<double>(value_of<float>(bits));
  if (type == DataType::f64) return value_of<double>(bits);
  if (type == DataType::u64) return bits;
  return is_signed_integer(type) ? sign_extended(type, bits) : static_cast<std::int64_t>(bits);
}

ParamValue param_of(const Values& values) {
  if (values.shape.empty() && values.type != DataType::f16) return scalar_of(values.type, values.bits.at(0));
  Array array(values.type, values.shape);
  store(values, array.data());
  return array;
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
