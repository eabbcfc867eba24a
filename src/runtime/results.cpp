#include "runtime/results.hpp"

#include "base/rounding.hpp"
#include "collect/exact_sum.hpp"
#include "collect/keys.hpp"
#include "ir/arithmetic.hpp"
#include "runtime/internals.hpp"
#include "runtime/views.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>

namespace bridle::runtime {
namespace {

using ir::Bits;
using ir::Fold;

// The bytes that a thread decodes or copies at a time.
constexpr std::size_t share_bytes = std::size_t{512} << 10;

bool has_keys(Fold fold) { return fold == Fold::min || fold == Fold::max; }

template <class T>
void saturate(std::span<const std::uint32_t> wide, void* narrow) {
  using Limits = std::numeric_limits<T>;
  std::ranges::transform(wide, static_cast<T*>(narrow), [](std::uint32_t bits) {
    return static_cast<T>(
        std::clamp<std::int32_t>(ir::unpack<std::int32_t>(bits), Limits::min(), Limits::max()));
  });
}

void round_to_halves(std::span<const std::uint32_t> wide, void* narrow) {
  const ir::LaneLoop to_half = ir::lane_loop(ir::Op::to_half, ir::Type::f32, ir::Type::u32);
  std::ranges::transform(wide, static_cast<std::uint16_t*>(narrow), [&](Bits bits) {
    to_half(&bits, &bits, &bits, &bits, 1);
    return static_cast<std::uint16_t>(bits);
  });
}

// For a type of fewer than four bytes, from the bits of the type that it reads as.
void store_narrow(DataType type, std::span<const std::uint32_t> wide, void* narrow) {
  if (type == DataType::f16) return round_to_halves(wide, narrow);
  if (type == DataType::i16) return saturate<std::int16_t>(wide, narrow);
  if (type == DataType::u16) return saturate<std::uint16_t>(wide, narrow);
  if (type == DataType::i8) return saturate<std::int8_t>(wide, narrow);
  saturate<std::uint8_t>(wide, narrow);
}

void store(DataType type, Bits bits, std::byte* to) {
  const auto word = static_cast<std::uint32_t>(bits);
  if (size_of(type) < sizeof word) return store_narrow(type, {&word, 1}, to);
  std::memcpy(to, &bits, size_of(type));
}

void decode_share(const ir::Declared& declared, DataType type, std::span<std::byte> words,
                  std::span<std::byte> values) {
  const std::size_t size = size_of(type);
  const std::size_t count = values.size() / size;
  if (has_keys(declared.fold)) {
    collect::from_keys(declared.fold, declared.added, words);
    const auto* wide = reinterpret_cast<const std::uint32_t*>(words.data());
    if (size < sizeof *wide) store_narrow(type, {wide, count}, values.data());
    return;
  }
  const std::size_t length = collect::exact_sum_words(declared.added);
  const auto* sums = reinterpret_cast<const std::uint64_t*>(words.data());
  for (std::size_t k = 0; k < count; ++k)
    store(type, collect::round_exact_sum(declared.added, {sums + k * length, length}), &values[k * size]);
}

struct Copy {
  std::optional<Array> owner;
  std::span<const std::byte> from;
  std::byte* to;
};

}  // namespace

void decode_total(const ir::Declared& declared, DataType type, const collect::Words& total,
                  std::span<std::byte> values) {
  const Fold fold = declared.fold;
  for (std::size_t lane = 0; lane < values.size() / size_of(type); ++lane) {
    const Bits bits = fold == Fold::argmin || fold == Fold::argmax
                          ? ir::pack(collect::from_mark(total[2 * lane + 1]))
                      : has_keys(fold) ? collect::from_key(fold, declared.added, total[lane])
                                       : total[lane];
    store(type, bits, &values[lane * size_of(type)]);
  }
}

Array array_of(const collect::Words& words) {
  Array array(DataType::u64, {std::ssize(words)});
  std::ranges::copy(words, array.values<std::uint64_t>().begin());
  return array;
}

void decode_words(const ir::Declared& declared, DataType type, std::span<std::byte> words,
                  std::span<std::byte> values, const collect::Workers& workers) {
  if (values.empty() || (!has_keys(declared.fold) && words.data() == values.data())) return;
  const std::size_t size = size_of(type);
  const std::size_t count = values.size() / size;
  const std::size_t held = words.size() / count;  // The bytes that become one value.
  const std::size_t share = share_bytes / held;
  workers(divide_up(count, share), [&](std::uint64_t k) {
    const std::size_t length = std::min(share, count - k * share);
    decode_share(declared, type, words.subspan(k * share * held, length * held),
                 values.subspan(k * share * size, length * size));
  });
}

std::map<std::string, Array, std::less<>> join_emitted(const ir::Kernel& kernel,
                                                       std::vector<collect::Emitted> pieces,
                                                       const collect::Workers& workers) {
  std::ranges::stable_sort(pieces, {}, [](const collect::Emitted& piece) {
    return std::pair(piece.emitter, piece.first_element);
  });
  std::map<std::string, Array, std::less<>> results;
  std::vector<Copy> copies;
  for (const ir::Declared& declared : kernel.declared) {
    if (declared.kind != Declaration::Kind::emit) continue;
    const auto own = std::ranges::equal_range(pieces, declared.first, {}, &collect::Emitted::emitter);
    std::int64_t count = 0;
    for (const collect::Emitted& piece : own) count += static_cast<std::int64_t>(piece.count);
    for (std::size_t column = 0; column < declared.fields.size(); ++column) {
      const Field& field = declared.fields[column];
      const Shape shape = concatenated({count}, field.shape);
      if (own.size() == 1 && bytes_of(own[0].columns[column]).size() == byte_count(field.type, shape)) {
        results.emplace(field.name, Internals::make_array(field.type, shape,
                                                          Internals::memory_of(own[0].columns[column])));
        continue;
      }
      const Array& joined = results.try_emplace(field.name, field.type, shape).first->second;
      std::byte* to = bytes_of(joined).data();
      for (const collect::Emitted& piece : own) {
        const auto values = piece.values(column, kernel.emitters[declared.first][column].cell_bytes());
        const std::size_t bytes = values.size();
        for (std::size_t at = 0; at < bytes; at += share_bytes) {
          const Array& from = piece.columns[column];
          copies.push_back({from, values.subspan(at, std::min(share_bytes, bytes - at)), to + at});
        }
        to += bytes;
      }
    }
  }
  pieces.clear();
  workers(copies.size(), [&](std::uint64_t k) {
    std::memcpy(copies[k].to, copies[k].from.data(), copies[k].from.size());
    copies[k].owner.reset();
  });
  return results;
}

}  // namespace bridle::runtime
