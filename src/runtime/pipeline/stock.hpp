// The arrays of a pipeline's run: the caller's, those that its kernels write, and those that it gives back.
#pragma once

#include "runtime/assignment.hpp"
#include "runtime/label.hpp"
#include "runtime/pipeline/survey.hpp"
#include "runtime/pipeline/temporaries.hpp"

namespace bridle::runtime {

/// For one thread at a time. What it is given must outlive it.
class Stock {
 public:
  using Results = std::map<std::string, Array, std::less<>>;

  /// `gpu` is where the pipeline runs, if that is on one GPU.
  Stock(Engine& engine, const Assignment& job, bool is_static, const std::optional<OpenDevice>& gpu,
        const collect::Workers& workers);

  const Scope& scope() const { return scope_; }
  const Temporaries& temporaries() const { return temporaries_; }
  /// Whether values that the caller gave may have been overwritten.
  bool has_spent_given() const { return has_spent_given_; }

  /// Binds the results of a kernel that is made of the stages from `first` up to `end`, and gives their
  /// places.
  Values place_results(const ir::Kernel& kernel, std::size_t first, std::size_t end, bool is_last_step,
                       Binding& binding);
  /// Once it has run. Drops what no later stage takes.
  void take_results(std::size_t first, std::size_t end, const Values& placed, Results collected);
  /// Between two steps.
  void feed();
  /// After the last. It fills the caller's outputs, and gives the other results.
  Results deliver();

 private:
  struct Output {
    const MutableView* view;
    bool can_be_written;  // While the pipeline runs.
    bool is_inout;
    std::weak_ptr<Value> use;
  };

  void take_given(const ir::Declared& declared, const Field& field, const BoundField& bound);
  std::shared_ptr<Value> use_output(const std::string& name, const Shape& shape);
  std::shared_ptr<Value> place(const Field& field, const Shape& shape, const Pipeline::Port* last_port);
  void fill(const Value& value, const ArrayView& from, const Label& label) const;
  bool is_callers(const std::shared_ptr<Value>& value) const;
  Array hand_over(const std::shared_ptr<Value>& value, bool is_cut) const;

  const Assignment& job_;
  const Pipeline& pipeline_ = *job_.kernel->pipeline;
  const collect::Workers& workers_;
  const collect::Workers uncancelled_;
  const bool is_on_gpu_;
  Temporaries temporaries_;
  std::map<std::string, Output, std::less<>> outputs_;
  Scope scope_{pipeline_, job_.binding.survey->given};
  bool may_overlap_outputs_ = false;  // An input.
  bool has_spent_given_ = false;
};

}  // namespace bridle::runtime
