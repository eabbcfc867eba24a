#include "base/bulk_copy.hpp"

#include <algorithm>
#include <cstdint>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace bridle {

void bulk_copy(std::byte* to, std::span<const std::byte> from) {
#if defined(__x86_64__)
  constexpr std::size_t least_bytes = std::size_t{256} << 10;
  constexpr std::size_t line_bytes = 64;
  if (from.size() >= least_bytes) {
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % line_bytes;
    to = std::ranges::copy(from.first(head), to).out;
    for (from = from.subspan(head); from.size() >= line_bytes;
         from = from.subspan(line_bytes), to += line_bytes) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < line_bytes / sizeof(__m128i); ++k) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to) + k,
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from.data()) + k));
      }
    }
    _mm_sfence();
  }
#endif
  std::ranges::copy(from, to);
}

}  // namespace bridle
