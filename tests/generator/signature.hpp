// What a random kernel declares.
#pragma once

#include "generator/palette.hpp"
#include "generator/random.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::test {

/// How an input's leading axes follow the domain's, so that the writer knows which reads are inside it.
enum class Fit : std::uint8_t {
  exact,
  padded,   ///< Longer by `padding`.
  doubled,  ///< Twice as long.
  table,    ///< Unrelated, and at least `least_table` long.
};

inline constexpr int padding = 3;
inline constexpr int least_table = 4;
/// The length of an axis that follows the domain's.
inline constexpr int channels = 3;

/// Every kernel has this i32 param, from 0 to `largest_count`.
inline const std::string count_param = "count";
inline constexpr int largest_count = 5;
inline constexpr int default_count = 2;

struct Signature {
  struct Input {
    std::string name;
    Type type;
    int rank;
    Fit fit;
    std::string_view edge;        ///< Empty if it has none.
    bool is_read_at_own = false;  ///< And nowhere else.
  };
  struct Param {
    std::string name;
    Type type;
    bool has_default;
  };
  /// Of a row, or an axis of a scatter.
  struct Size {
    int least;
    bool plus_count;

    std::string text() const { return std::to_string(least) + (plus_count ? " + " + count_param : ""); }
  };
  /// An output, an inout or a collector.
  struct Result {
    std::string name;
    Declaration::Kind kind;
    Type type;
    std::vector<Size> sizes;
    std::string_view operation;
    /// Given only values that keep a total telling: one NaN would hide the rest, as would a product's zero.
    bool tamed = false;

    bool is_collector() const {
      return kind != Declaration::Kind::output && kind != Declaration::Kind::inout;
    }
  };

  /// Forms that the kernel is sure to use, however dear.
  std::vector<TypedForm> featured;
  Palette palette;
  std::vector<std::string> indices;  ///< The entry's.
  DataType index_type = DataType::i32;
  bool has_domain = false;  ///< Of its own, which follows from the first input.
  std::vector<Input> inputs;
  std::vector<Param> params;
  Result trace;  ///< A u32 that takes a hash of values as they are computed.
  std::vector<Result> results;
  /// Most kernels keep every index inside its array and every loop inside its limit, since a fault hides the
  /// bits.
  bool indices_may_fault = false;
  bool loops_may_fault = false;

  int axes() const { return static_cast<int>(indices.size()); }
};

Signature random_signature(Random& random, const std::vector<TypedForm>& featured);

/// Other declarations, for a kernel with the same types and indices.
Signature sibling_of(Random& random, const Signature& signature);

}  // namespace bridle::test
