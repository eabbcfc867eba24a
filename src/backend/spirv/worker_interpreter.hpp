// The part of the resident worker's shader that runs a job's elements.
#pragma once

#include "backend/spirv/number.hpp"
#include "backend/spirv/worker_format.hpp"

namespace bridle::spirv::worker {

/// The workgroup's memory. The module must outlive it.
class Memory {
 public:
  explicit Memory(Module& module, std::uint32_t words = memory_words)
      : module_(module),
        words_(words),
        list_(module.list(spv::StorageClass::Workgroup, ir::Type::u32, words)) {}

  Number get(const Number::Other& place) const;
  void set(const Number::Other& place, const Number::Other& value) const;
  /// Gives what was there.
  Number atomic(spv::Op op, Number place, Number value) const;

 private:
  Id pointer(const Number::Other& place) const;

  Module& module_;
  std::uint32_t words_;
  List list_;
};

/// Runs the job in `memory`, and fills in its Answer, which is at `status`. The whole workgroup must get
/// here.
void interpret(Module& module, const Memory& memory, Number status, bool has_f64);

}  // namespace bridle::spirv::worker
