// Holds a device to the interpreter, part by part, in the job itself.
#pragma once

#include "backend/backend.hpp"
#include "backend/interp/interpreter.hpp"

#include <bridle/error.hpp>

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <vector>

namespace bridle::runtime {

/// All the job's arrays must be on the host, with scans as leaves. It keeps tables of its own, which take the
/// place of the job's if a device has failed. What it is given must outlive it.
class Shadow {
 public:
  struct Outcome {
    backend::Tally tally;
    std::optional<Error>
        failure;  ///< If the device failed or differed. The part then has the interpreter's results.
    bool has_differed = false;
  };

  /// The most elements that a part should have, since it is copied.
  static constexpr std::uint64_t most_part(std::uint64_t element_bytes) {
    constexpr std::uint64_t most_bytes = 2 << 20;
    return std::bit_floor(most_bytes / std::max<std::uint64_t>(element_bytes, 8));
  }

  /// A few small blocks from all over the range, in order.
  static std::vector<backend::Range> sample(const backend::Job& job, backend::Range range);

  Shadow(const ir::Kernel& kernel, const backend::Job& job, const collect::Workers& workers);

  /// Thread-safe.
  Outcome run(backend::Launch& launch, const std::string& device, backend::Range range,
              backend::Allowance allowance) const;

  /// Once the devices have handed theirs in.
  std::optional<Error> compare_tables(const std::string& device) const;
  void impose_tables() const;

 private:
  using Bytes = std::vector<std::byte>;

  // A range's part of each output.
  struct Slices {
    backend::Range range;
    std::vector<Bytes> outputs;
  };

  struct Reference {
    Slices slices;
    backend::Tally tally;
  };

  struct Difference {
    std::string what;
    backend::Range elements;
  };

  std::span<std::byte> slice(std::size_t output, backend::Range range) const;
  Slices cut(const Slices& whole, backend::Range range) const;
  void write(const Slices& slices) const;
  Reference interpret(Slices first_values, std::uint64_t budget, const std::vector<Array>& tables) const;
  std::optional<Difference> compare(const backend::Tally& tally, const Reference& reference) const;
  Difference narrowed(Difference found, backend::Launch& launch, const Slices& first_values) const;

  const ir::Kernel& kernel_;
  const backend::Job& job_;
  const collect::Workers& workers_;
  const std::unique_ptr<backend::Program> program_ = interp::interpret(kernel_, kernel_.entry);
  std::vector<Array> tables_;
};

}  // namespace bridle::runtime
