// The memory for what passes between a pipeline's kernels and steps. For one thread at a time.
#pragma once

#include "runtime/engine.hpp"
#include "runtime/pipeline/scope.hpp"

namespace bridle::runtime {

class Temporaries {
 public:
  /// If `is_static`, memory that no name stands for any more is used again. Otherwise it is freed.
  Temporaries(Engine& engine, bool is_static) : engine_(engine), is_static_(is_static) {}

  /// From now on they are kept on the GPU, in up to half of `budget`. The rest is for the kernels' batches.
  void use_gpu(OpenDevice gpu, std::uint64_t budget);
  bool has_room_on_gpu(std::uint64_t bytes) const;

  /// Its values are unspecified. Throws `over_memory`.
  std::shared_ptr<Value> make(DataType type, const Shape& shape);

  std::uint64_t bytes_on_gpu() const { return on_gpu_; }
  std::uint64_t bytes_allocated() const { return allocated_; }

 private:
  struct Block {
    Array bytes;
    std::unique_ptr<DeviceMemory> on_gpu;
  };

  std::shared_ptr<Block> allocate(std::uint64_t bytes);

  Engine& engine_;
  const bool is_static_;
  std::optional<OpenDevice> gpu_;
  std::uint64_t most_on_gpu_ = 0;
  std::uint64_t on_gpu_ = 0;
  std::uint64_t allocated_ = 0;
  std::vector<std::shared_ptr<Block>> blocks_;  // One that has no other owner is free.
};

}  // namespace bridle::runtime
