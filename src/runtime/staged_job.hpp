// A job's arrays as backends need them. The caller's memory is used as it is wherever it can be.
#pragma once

#include "backend/backend.hpp"
#include "runtime/binding.hpp"
#include "runtime/sparse_array.hpp"
#include "runtime/transfers.hpp"

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bridle::runtime {

class StagedJob {
 public:
  using Results = std::map<std::string, Array, std::less<>>;

  struct Options {
    std::uint64_t emit_limit = saturated;
    std::uint64_t scratch_bytes = saturated;
    bool all_or_nothing = false;
    const std::atomic<bool>* cancel = &backend::Job::never;
  };

  /// For a complete binding whose fixed work is within the budget. All but the options must outlive this.
  /// Throws `bad_input` and `over_memory`.
  StagedJob(const ir::Kernel& kernel, const Binding& binding, const Options& options,
            const collect::Workers& workers);

  const backend::Job& job() const { return job_; }
  backend::Job& job() { return job_; }

  /// For Job::ForGpus.
  const std::vector<backend::Range>& wanted() const { return wanted_; }

  /// Before any element runs, if the job may have to `start_again`.
  void keep_first_values();
  /// Undoes what elements have done.
  void start_again();

  /// These two leave out what was emitted.
  std::uint64_t bytes() const;
  std::uint64_t allocated_bytes() const;

  /// Finishes every result, and gives those that the caller did not bind.
  Results deliver(backend::Tally tally);
  /// Then fills the caller's outputs that were not written in place.
  void copy_out(const collect::Workers& workers) const { after_.run(workers); }

 private:
  // A result's packed values, and the words of a table or scan that become them.
  struct Pending {
    const ir::Declared& declared;
    std::size_t field;
    std::span<std::byte> values;
    std::span<std::byte> words;
  };

  std::span<std::byte> allocate(DataType type, const Shape& shape);
  std::span<const std::byte> stage_input(const ir::Declared& declared, const Field& field,
                                         const BoundField& bound);
  std::span<std::byte> place_result(const Field& field, const Shape& shape, const BoundField& bound);
  std::span<std::byte> place_cut_result(const ir::Declared& declared, std::size_t field, Shape shape);
  void stage_result(const ir::Declared& declared, const BoundArray& array, std::size_t field);
  void stage_portion_result(const ir::Declared& declared, const BoundArray& array, std::size_t field);
  void stage_hidden_inputs(const Binding& binding);
  std::span<std::byte> own_cells(std::size_t output) const;

  const ir::Kernel& kernel_;
  const Binding& binding_;
  const collect::Workers& workers_;
  const bool all_or_nothing_;
  collect::Room room_;
  backend::Job job_;
  std::vector<std::span<std::byte>> to_zero_;  // Once the inputs that overlap them have been copied.
  Transfers before_;
  Transfers after_;
  std::vector<backend::Range> wanted_;
  std::vector<Array> scratch_;
  std::vector<SparseArray> sparse_;
  std::map<std::size_t, Array> first_values_;  // By output.
  std::vector<Pending> pending_;
  Results results_;
};

}  // namespace bridle::runtime
