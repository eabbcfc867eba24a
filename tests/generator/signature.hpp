// What a random kernel declares, and random data that suits it.
#pragma once

#include "generator/random.hpp"
#include "support/job.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bridle::test {

/// How an input's leading axes follow the domain's, so that the writer knows which reads are inside it.
enum class Fit : std::uint8_t {
  exact,
  padded,   ///< Longer by at least `padding`.
  doubled,  ///< Twice as long.
  table,    ///< Unrelated, and at least `least_table` long.
};

inline constexpr int padding = 3;
inline constexpr int least_table = 4;
/// The length of an axis that follows the domain's.
inline constexpr int channels = 3;
/// A count param is an i32 from 0 to this.
inline constexpr int largest_count = 5;

struct Signature {
  struct Input {
    std::string name;
    DataType type;
    int rank;
    Fit fit;
  };
  struct Param {
    std::string name;
    DataType type;
    bool is_count;
    std::optional<Bits> default_value;
  };
  struct Output {
    std::string name;
    DataType type;
  };

  std::vector<std::string> indices;  ///< The entry's.
  std::vector<Input> inputs;
  std::vector<Param> params;    ///< The first is a count.
  std::vector<Output> outputs;  ///< The first is a u32 that hashes values as they are computed.
  /// Most kernels keep every index inside its array and every loop inside its limit, since a fault hides the
  /// bits.
  bool reads_may_fault = false;
  bool loops_may_fault = false;

  int axes() const { return static_cast<int>(indices.size()); }
};

DataType random_type(Random& random);

/// An edge value or any bit pattern with the chance given, and otherwise a moderate one.
Bits random_value(Random& random, DataType type, int edge_percent);

Signature random_signature(Random& random);

std::string declarations_of(const Signature& signature);

/// Has about so many elements.
Job random_job(Random& random, const Signature& signature, int elements);

}  // namespace bridle::test
