// What each name stands for at one point of a pipeline's run.
#pragma once

#include "runtime/binding.hpp"
#include "runtime/pipeline/pipeline.hpp"

#include <memory>

namespace bridle::runtime {

/// One Field's values, packed. It has one owner for each name that stands for it.
struct Value {
  MutableView view;
  bool is_writable = true;
  std::optional<Array> array;          ///< Its memory, if that can be given to the caller as it is.
  std::shared_ptr<const void> keeper;  ///< Or else whatever keeps that alive.
};

using Values = std::map<std::string, std::shared_ptr<Value>, std::less<>>;

std::shared_ptr<Value> value_of(Array array);

struct BoundStage {
  Arguments arguments;
  Binding binding;  ///< Every `inout` is bound as an input, and no result is bound.
};

class Scope {
 public:
  /// It starts with no arrays. Both must outlive it.
  Scope(const Pipeline& pipeline, const Arguments& given) : pipeline_(&pipeline), given_(&given) {}

  /// A name that stands for nothing counts as left out. Throws `bad_input`.
  std::unique_ptr<BoundStage> bind(std::size_t stage) const;
  /// Makes the names of the stage's results stand for their shapes, as far as those are known.
  void expect(std::size_t stage, const Binding& binding);
  void expect(const Field& field, Shape shape);

  Values arrays;
  Values fed_params;  ///< Null if the value is not known.

 private:
  std::optional<Shape> shape_for(std::size_t stage) const;
  void add_param(const Field& field, bool is_wired, BoundStage& bound,
                 std::vector<std::string>& unknown) const;

  const Pipeline* pipeline_;
  const Arguments* given_;
};

}  // namespace bridle::runtime
