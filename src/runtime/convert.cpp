#include "runtime/convert.hpp"

#include "base/failure.hpp"
#include "base/rounding.hpp"
#include "runtime/layout.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace bridle::runtime {
namespace {

// Values pass through the widest type of their kind, this many at a time, so that each type needs one reader
// and one writer rather than a loop for each pair.
constexpr std::int64_t chunk = 512;
// What a thread converts at a time.
constexpr std::uint64_t share_values = std::uint64_t{1} << 16;

template <class Visit>
void with_type(DataType type, Visit visit) {
  switch (type) {
    case DataType::boolean: return visit(bool{});
    case DataType::i8: return visit(std::int8_t{});
    case DataType::u8: return visit(std::uint8_t{});
    case DataType::i16: return visit(std::int16_t{});
    case DataType::u16: return visit(std::uint16_t{});
    case DataType::i32: return visit(std::int32_t{});
    case DataType::u32: return visit(std::uint32_t{});
    case DataType::i64: return visit(std::int64_t{});
    case DataType::u64: return visit(std::uint64_t{});
    case DataType::f16: return visit(_Float16{});
    case DataType::f32: return visit(float{});
    case DataType::f64: return visit(double{});
  }
}

template <class T>
using Widest = std::conditional_t<!std::is_integral_v<T>, double,
                                  std::conditional_t<std::is_same_v<T, std::uint64_t>, T, std::int64_t>>;

template <class T>
Widest<T> read(const std::byte* at, bool byte_swapped) {
  std::array<std::byte, sizeof(T)> bytes;
  std::memcpy(bytes.data(), at, sizeof(T));
  if (byte_swapped) std::ranges::reverse(bytes);
  if constexpr (std::is_same_v<T, bool>) {
    return bytes[0] != std::byte{0};
  } else {
    return static_cast<Widest<T>>(std::bit_cast<T>(bytes));
  }
}

template <class T, class Wide>
bool can_hold(Wide value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (!std::is_integral_v<T>) {
    return true;
  } else if constexpr (std::is_integral_v<Wide>) {
    return std::cmp_greater_equal(value, +Limits::min()) && std::cmp_less_equal(value, +Limits::max());
  } else {
    return value >= static_cast<double>(Limits::min()) && value < std::ldexp(1.0, Limits::digits) &&
           value == std::trunc(value);
  }
}

struct Conversion {
  Conversion(const ArrayView& source, DataType type, void* to, const Label& label)
      : source(source),
        type(type),
        to(to),
        label(label),
        layout(split_items(layout_of(source), size_of(source.type))) {}

  template <class Wide>
  void write(std::span<const Wide> values, std::size_t first) const {
    with_type(type, [&]<class T>(T) {
      for (std::size_t k = 0; k < values.size(); ++k) {
        if (!can_hold<T>(values[k])) {
          const std::string place = source.shape.empty() ? "" : fmt::format(" at index {}", first + k);
          throw Error(
              Status::bad_input,
              fmt::format("{} has {}{}, which {} cannot hold exactly", label, values[k], place, name(type)),
              place.empty() ? Error::Facts{} : Error::Facts{{"index", static_cast<std::int64_t>(first + k)}});
        }
        const auto value = static_cast<T>(values[k]);
        if (to != nullptr) std::memcpy(static_cast<T*>(to) + first + k, &value, sizeof value);
      }
    });
  }

  void run(std::uint64_t written, std::uint64_t end) const {
    with_type(source.type, [&]<class T>(T) {
      std::array<Widest<T>, chunk> wide;
      for_each_run(layout, written, end,
                   [&](std::uintptr_t address, std::int64_t stride, std::int64_t length) {
                     const auto* row =
                         reinterpret_cast<const std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
                     for (std::int64_t first = 0; first < length; first += chunk) {
                       const std::int64_t count = std::min(chunk, length - first);
                       for (std::int64_t k = 0; k < count; ++k)
                         wide[k] = read<T>(row + (first + k) * stride, source.byte_swapped);
                       write(std::span<const Widest<T>>(wide.data(), count), written);
                       written += count;
                     }
                   });
    });
  }

  const ArrayView& source;
  DataType type;
  void* to;  // Or null, if the values are only checked.
  const Label& label;
  Layout layout;
};

}  // namespace

void convert(const ArrayView& source, DataType type, void* to, const Label& label) {
  const Conversion conversion(source, type, to, label);
  conversion.run(0, conversion.layout.items());
}

void convert(const ArrayView& source, DataType type, void* to, const Label& label,
             const collect::Workers& workers) {
  const Conversion conversion(source, type, to, label);
  const std::uint64_t count = conversion.layout.items();
  workers(divide_up(count, share_values), [&](std::uint64_t k) {
    conversion.run(k * share_values, std::min((k + 1) * share_values, count));
  });
}

void require_convertible(const ArrayView& source, DataType type, const Label& label) {
  convert(source, type, nullptr, label);
}

}  // namespace bridle::runtime
