// Each way to combine a tree's words, as a type whose `combine` takes single words and vectors of them alike.
#pragma once

#include "base/failure.hpp"
#include "base/float_mode.hpp"
#include "ir/arithmetic.hpp"
#include "ir/kernel.hpp"

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace bridle::collect {

inline constexpr std::size_t vector_bytes = 32;

template <class Word>
struct VectorOf {
  using Type [[gnu::vector_size(vector_bytes)]] = Word;
};
template <class Word>
using Vector = typename VectorOf<Word>::Type;

template <class Word>
inline constexpr std::size_t vector_lanes = vector_bytes / sizeof(Word);

template <class T>
T load(const void* from) {
  T loaded;
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

template <class T, ir::Op op, bool is_native = FloatMode::can_flush || !std::same_as<T, float>>
struct Arithmetic {
  using Word = T;
  static constexpr Word identity = op == ir::Op::mul ? 1 : 0;
  static constexpr bool has_vectors = is_native;

  template <class V>
  static V combine(V a, V b) {
    if constexpr (!has_vectors) {
      return ir::unpack<float>(ir::compute(op, ir::Type::f32, ir::Type::f32, ir::pack(a), ir::pack(b)));
    } else if constexpr (op == ir::Op::add) {
      return a + b;
    } else if constexpr (op == ir::Op::mul) {
      return a * b;
    } else {
      return a < b ? b : a;
    }
  }
};

struct FirstMax {
  struct Word {
    std::uint64_t key;
    std::uint64_t mark;
  };
  static constexpr Word identity{};
  static constexpr bool has_vectors = false;

  static Word combine(Word a, Word b) { return a.key < b.key || (a.key == b.key && a.mark < b.mark) ? b : a; }
};

/// Calls `visit` with the collector's rule.
template <class Visit>
void with_rule(const ir::Collector& collector, const Visit& visit) {
  using enum ir::Op;
  const ir::Type type = collector.type;
  switch (collector.combine) {
    case ir::Combine::add:
      if (type == ir::Type::f32) return visit(Arithmetic<float, add>{});
      if (type == ir::Type::f64) return visit(Arithmetic<double, add>{});
      return visit(Arithmetic<std::uint64_t, add>{});
    case ir::Combine::multiply:
      if (type == ir::Type::f32 && FloatMode::flushes_after_rounding())
        return visit(Arithmetic<float, mul>{});
      if (type == ir::Type::f32) return visit(Arithmetic<float, mul, false>{});
      if (type == ir::Type::f64) return visit(Arithmetic<double, mul>{});
      return visit(Arithmetic<std::uint64_t, mul>{});
    case ir::Combine::max:
      if (type == ir::Type::u32) return visit(Arithmetic<std::uint32_t, max>{});
      return visit(Arithmetic<std::uint64_t, max>{});
    case ir::Combine::first_max: return visit(FirstMax{});
    case ir::Combine::add_carrying: broken("only a table's words carry");
  }
}

/// The mode in which a rule's arithmetic is the language's.
template <class Rule>
inline constexpr auto subnormals_of =
    std::same_as<typename Rule::Word, float> && Rule::has_vectors ? FloatMode::Subnormals::flushed
                                                                  : FloatMode::Subnormals::kept;

template <class Work>
[[gnu::noinline, gnu::flatten]] void run_baseline(const Work& work) {
  work();
}

#if defined(__x86_64__)
template <class Work>
[[gnu::noinline, gnu::flatten, gnu::target("avx2")]] void run_avx2(const Work& work) {
  work();
}
#endif

/// Runs `work` as compiled for this processor's vectors. Being a call, it also keeps the arithmetic inside
/// the caller's FloatMode.
template <class Work>
void run_vectorised(const Work& work) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return run_avx2(work);
#endif
  run_baseline(work);
}

}  // namespace bridle::collect
