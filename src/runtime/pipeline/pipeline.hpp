// Kernels wired by name, and what follows from their declarations alone.
#pragma once

#include "ir/kernel.hpp"

#include <bridle/error.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace bridle::runtime {

struct CompiledKernel;

inline bool is_taken(Declaration::Kind kind) {
  return kind == Declaration::Kind::input || kind == Declaration::Kind::inout ||
         kind == Declaration::Kind::param;
}

inline bool is_result(Declaration::Kind kind) {
  return kind != Declaration::Kind::input && kind != Declaration::Kind::param;
}

class Pipeline {
 public:
  struct Place {
    std::size_t stage;
    std::size_t declared;
  };

  /// One declaration of a stage.
  struct Port {
    std::optional<Place> source;  ///< The earlier result that it takes.
    std::size_t last_taker = 0;   ///< Of a result, or 0.
    bool is_visible = false;      ///< To the caller, after the last step.
  };

  struct Stage {
    std::shared_ptr<CompiledKernel> kernel;
    std::vector<Port> ports;
    bool may_fail = false;  ///< By a fault or by emitting too much, though its inputs cover its domain.
  };

  /// By Field. An `inout` of the pipeline is fed from itself, unless it has another feed.
  struct Feed {
    std::string result;
    std::string target;
    bool is_param = false;
  };

  /// Throws `bad_input`.
  Pipeline(const std::vector<std::shared_ptr<CompiledKernel>>& kernels, const PipelineOptions& options);

  /// It declares what the caller gives and gets, and has no code.
  ir::Kernel facade() const;
  const std::vector<ir::Declared>& declared() const { return declared_; }
  const ir::Declared& declared_at(Place place) const;
  /// Whether a result must be stored once the stages before `end` have run.
  bool outlives(Place result, std::size_t end) const;
  /// The stages from `first` up to `end` as one kernel, which is made when first needed. Thread-safe.
  std::shared_ptr<CompiledKernel> kernel_for(std::size_t first, std::size_t end) const;

  std::vector<Stage> stages;
  std::uint64_t repeat;
  std::vector<Feed> feeds;

 private:
  using Places = std::map<std::string, Place, std::less<>>;

  Port& port_at(Place place) { return stages[place.stage].ports[place.declared]; }
  void wire(Place taker, Place source);
  void take_from_caller(Place taker);
  void show_results(const Places& latest, const PipelineOptions& options);
  void add_feeds(const Places& latest, const PipelineOptions& options);

  std::vector<ir::Declared> declared_;
  std::map<std::string, std::size_t, std::less<>> given_;  // Places in `declared_`.
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::size_t, std::size_t>, std::shared_ptr<CompiledKernel>> fused_;
};

bool have_same_fields(const Declaration& a, const Declaration& b);

/// The error, saying where it came from. Both count from 0.
Error in_stage(const Error& error, std::size_t stage, std::optional<std::uint64_t> step = {});

}  // namespace bridle::runtime
