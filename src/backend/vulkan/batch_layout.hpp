// Where a job's arrays live on a device, and what each batch brings with it. Plain data.
#pragma once

#include "analysis/reach.hpp"
#include "backend/backend.hpp"
#include "backend/spirv/shader.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bridle::vulkan {

/// Everything on a device starts at a multiple of this.
inline constexpr std::uint64_t place_alignment = 256;

/// What an emitter's counts are scanned as.
ir::Collector count_collector();

/// Of the zeros that lie before an input.
std::uint64_t zero_bytes(const ir::Buffer& input);

enum class Home : std::uint8_t {
  batch,  ///< Each batch brings its own part, or takes it away.
  job,    ///< It is there, whole, for as long as the job runs.
  array,  ///< It is a device array.
};

/// A batch's memory, as offsets in a *bay*: the buffer that holds one batch at a time.
struct BatchLayout {
  struct Input {
    analysis::Intervals pieces;  ///< They lie one after another.
    std::uint64_t cells = 0;
    std::uint64_t offset = 0;
  };

  struct Output {
    std::uint64_t first_byte = 0;  ///< Of the batch's part, in the whole.
    std::uint64_t bytes = 0;
    std::uint64_t offset = 0;
    /// The elements of a kernel that emits run twice. This is what they read and write the second time.
    std::optional<std::uint64_t> replica;
  };

  /// A collector's cells, and the scratch of the tree above them.
  struct Tree {
    std::uint64_t leaves = 0;
    std::uint64_t scratch = 0;
  };

  struct Emitter {
    std::uint64_t starts = 0;
    Tree counts;
  };

  /// For a message.
  struct Largest {
    const char* kind = "";
    const std::string* name = nullptr;
    std::uint64_t bytes = 0;
  };

  std::uint64_t ledger = 0;
  std::uint64_t locals = 0;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Tree> reductions;
  std::vector<Emitter> emitters;

  std::uint64_t bytes = 0;
  std::uint64_t array_bytes = 0;  ///< Those of them that are parts of the job's arrays.
  Largest largest;
};

/// What it is given must outlive it. Its const methods are thread-safe.
class Arrangement {
 public:
  /// At first, all that is not a device array travels with the batches.
  Arrangement(const ir::Kernel& kernel, const spirv::Layout& layout, const backend::Job& job,
              std::size_t uniforms);

  /// Before any of the const methods, if an input that is gathered is to travel.
  void find_reach();

  /// What the elements read of each input that travels.
  std::vector<BatchLayout::Input> pieces_for(backend::Range range) const;
  BatchLayout lay_out(backend::Range range) const;

  /// The inputs that are gathered and travel.
  std::vector<std::uint32_t> windowed() const;
  /// With room after the Ledger for the parameters that are not pushed.
  std::uint64_t ledger_bytes() const { return ledger_bytes_; }

  const ir::Kernel& kernel;
  const spirv::Layout& layout;
  const backend::Job& job;
  std::vector<Home> inputs;
  std::vector<Home> outputs;

 private:
  std::vector<bool> is_twin_;
  std::uint64_t ledger_bytes_;
  std::optional<analysis::Reach> reach_;
};

}  // namespace bridle::vulkan
