// A job's batches, for its report. For one thread at a time.
#pragma once

#include "backend/backend.hpp"

#include <bridle/report.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace bridle::runtime {

class BatchLog {
 public:
  /// Past 65,536 of them, neighbours on one device are joined, so that no job's log outgrows its memory.
  void add(Batch batch);
  /// For a CPU device, whose parts are too many to list. The ranges share its time.
  void add_stretch(const Batch& stretch, const std::vector<backend::Range>& ranges);
  /// None of those so far counts any more.
  void write_off(const std::string& error);
  /// `rest` is for all the job's elements, and stands for those that no batch here has run.
  std::vector<Batch> take(const Batch& rest);

 private:
  void sort();
  void join_neighbours();

  std::vector<Batch> batches_;
  std::size_t most_ = std::size_t{1} << 16;
};

}  // namespace bridle::runtime
