// A `scatter`'s table. A small one has bins in each workgroup's own memory, which join it at the end.
#pragma once

#include "backend/spirv/array.hpp"
#include "backend/spirv/meter.hpp"
#include "backend/spirv/scope.hpp"

#include <optional>

namespace bridle::spirv {

/// Made at the shader's start. What it is given must outlive it.
class Table {
 public:
  /// Reads its part of the Bindings.
  Table(Parameters& parameters, Meter& meter, const ir::Collector& collector, std::uint32_t group);

  /// For a small table. It gets bins if the device can work on them and they fit `free_bytes`, which it
  /// lowers.
  void ask_for_bins(const Options& options, bool only_counted, std::uint32_t& free_bytes);
  bool has_bins() const { return bins_.has_value(); }

  /// Every invocation does its share of these, with a barrier between them and any scatter.
  void clear_bins();
  void empty_bins();

  void scatter(const ir::Instruction& instruction, const Scope& scope);

 private:
  void for_own_bins(const std::function<void(Number)>& visit);
  Number in_bins(spv::Op op, const List& list, Number index, Number value);
  void combine_in_bin(Number index, Number value);
  void combine_in_table(Number address, Number value);
  void carry(Number address, Number amount);
  Number add_signed(Number address, Number value);

  Module& module_;
  Meter& meter_;
  const ir::Collector& collector_;
  std::uint32_t group_;
  // In the Bindings' order.
  Number address_;
  Number words_;
  std::optional<List> bins_;
  /// A sum's bins are two halves, since GPUs add only 32 bits of a workgroup's memory at full speed.
  std::optional<List> high_bins_;
};

}  // namespace bridle::spirv
