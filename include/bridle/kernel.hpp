// Checked source, and what it declares. Included by <bridle/bridle.hpp>.
#pragma once

#include <bridle/array.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace bridle {

/// One array or param that a caller gives or gets.
struct Field {
  std::string name;  ///< The declaration's; for a record, with the field's after a dot: `p.pos`.
  DataType type;     ///< For a collector, the result's.
  Shape shape;       ///< The last axes, which hold one value: {3} for a `vec3`, and none for a scalar.
};

/// A name that a kernel declares.
struct Declaration {
  enum class Kind : std::uint8_t { input, param, output, inout, reduce, scatter, scan, emit };
  std::string name;
  Kind kind;
  std::vector<Field> fields;  ///< One, unless its type is a record.
};

struct CompileOptions {
  /// The sources that `use NAME` brings in, besides `std`'s. They are trusted no more than the kernel.
  std::map<std::string, std::string, std::less<>> modules;
};

struct PipelineOptions {
  struct Feed {
    std::string result;
    std::string input;  ///< Or a param, if the result is a `reduce`.
  };

  std::uint64_t repeat = 1;       ///< The *steps*, each of which runs all the stages.
  std::vector<Feed> feeds;        ///< What each step but the first takes from the one before.
  std::vector<std::string> keep;  ///< Results that the caller wants, though a later stage takes them.
};

/// Checked source, or a pipeline of such. Copies share it and the native code made from it. It may be used by
/// any number of threads and runtimes at once, and may outlive them.
class BRIDLE_API Kernel {
 public:
  /// Joins kernels into one job. Each stage's inputs, inouts and params take the latest results of those
  /// names from the stages before it; the others are the pipeline's own. Throws `bad_input`.
  static Kernel pipeline(const std::vector<Kernel>& stages, const PipelineOptions& options = {});

  /// In the order of the source.
  const std::vector<Declaration>& declarations() const noexcept;

 private:
  friend struct Internals;
  struct State;
  explicit Kernel(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace bridle
