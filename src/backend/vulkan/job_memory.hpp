// Where a job's arrays, and the scratch of one slice, lie on the device.
#pragma once

#include "backend/backend.hpp"
#include "backend/spirv/interface.hpp"
#include "backend/spirv/shader.hpp"
#include "backend/vulkan/memory.hpp"

#include <optional>
#include <vector>

namespace bridle::vulkan {

/// What an emitter's counts are scanned as.
ir::Collector count_collector();

/// Of the zeros that lie before an input.
std::uint64_t zero_bytes(const ir::Buffer& input);

struct JobMemory {
  /// A collector's cells, and the scratch of the tree above them.
  struct Tree {
    Place leaves;
    Place scratch;
  };

  struct Output {
    Place place;
    Place scratch;  ///< Of a scan.
    /// The elements of a kernel that emits run twice. This is what they read and write the second time.
    std::optional<Place> replica;
  };

  struct Emitter {
    Place starts;
    Tree counts;
  };

  /// Throws as an Arena does.
  JobMemory(const Device& device, const ir::Kernel& kernel, const spirv::Layout& layout,
            const backend::Job& job, std::uint64_t slice_elements, std::size_t uniforms);

  /// Without the emitters' windows.
  spirv::Bindings bindings(const ir::Kernel& kernel, const backend::Job& job, spirv::Pass pass) const;

  std::optional<Place> locals;
  std::vector<Place> inputs;
  std::vector<Output> outputs;
  std::vector<Tree> reductions;
  std::vector<Place> tables;
  std::vector<Emitter> emitters;
  Place ledger;  ///< With room after it for the parameters that are not pushed.

 private:
  std::optional<Arena> arena_;
};

}  // namespace bridle::vulkan
