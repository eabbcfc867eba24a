// Writes a random kernel's source. Its parts are in the write_*.cpp files.
#pragma once

#include "generator/forms.hpp"
#include "generator/random.hpp"
#include "generator/signature.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bridle::test {

class Writer {
 public:
  Writer(Random& random, const Signature& signature)
      : random_(random), signature_(signature), palette_(signature.palette) {}

  /// Call it once.
  std::string kernel();

  /// A rough bound on the operations that an element runs.
  std::int64_t weight() const { return cost_.weight; }

 private:
  using Lines = std::vector<std::string>;
  using Result = Signature::Result;
  using WritePart = std::function<std::string(const Type&)>;

  /// An expression or an assignment's target. Its type may be a storage type.
  struct Term {
    std::string text;
    Type type;
  };

  struct Variable {
    std::string name;
    Type type;
    bool assignable = false;
    /// Given only values that are the same in every element, though maybe on paths that are not.
    bool uniform = false;
  };

  struct Cost {
    int size = 0;             ///< Operations after inlining.
    std::int64_t weight = 0;  ///< The same, each as often as it may run.
    int turns = 1;            ///< Of the most deeply nested loop body.
  };

  struct Helper {
    std::string name;
    bool takes_index;
    std::vector<Type> parameters;
    std::optional<Type> result;
    Cost cost;
  };

  /// What may be written at the current point.
  struct Place {
    std::vector<Variable> variables;
    std::optional<Type> result;  ///< Of the function.
    bool has_index = false;      ///< The own index is in scope.
    bool in_loop = false;
    bool may_jump = true;
    bool in_expression = false;  ///< Blocks stay on one line.
    bool uniform = false;        ///< Only values that are the same in every element.
    bool constant = false;       ///< Only literals, consts and functions of them.
    int depth = 0;               ///< Of blocks.
    int turns = 1;               ///< How often this point may run in one call of the function.
  };

  /// Restores the place when it ends.
  class Scope {
   public:
    explicit Scope(Writer& writer) : place_(writer.place_), saved_(place_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { place_ = std::move(saved_); }

   private:
    Place& place_;
    Place saved_;
  };

  /// The turns of a nest of loops. It keeps a whole kernel well below the 65,535 at which lavapipe stops.
  static constexpr int most_turns = 150;

  // write_declarations.cpp
  std::string declarations();
  std::string constant();
  std::string literal_value(const Type& type, int edge_percent);

  // write_kernel.cpp
  std::string helper();
  std::string entry();
  void add_ending(Lines& lines);
  void begin_function(int size);
  void declare_index();
  std::string fresh_name(std::string_view prefix);
  void declare(const Variable& variable);
  void charge(int size);
  bool has_room() const { return cost_.size < size_limit_; }
  bool risks_index() { return signature_.indices_may_fault && !place_.constant && random_.percent(12); }

  // write_expressions.cpp
  std::string expression(const Type& stored, int depth);
  std::string operand(const Type& stored, int depth);
  std::string leaf(const Type& type);
  std::string static_number();
  std::string condition();
  std::string some_form(std::span<const Form> forms, const Type& type, int depth);
  std::string filled(const Form& form, const Type& type, int depth);
  std::string value_block(const Type& type, int depth);
  std::string if_expression(const Type& type, int depth);
  std::string match(const std::function<std::string(bool last)>& arm, bool needs_default);
  std::string match_expression(const Type& type, int depth);
  std::optional<std::string> some_call(const std::optional<Type>& result, int depth);
  std::string call(const Helper& helper, int depth);
  std::optional<Variable> some_variable(const Type& type);

  // write_aggregates.cpp
  std::string aggregate(const Type& type, int depth);
  std::string assembled(const Type& type, const WritePart& write_part);
  std::string repeated(const Type& type, const WritePart& write_part);
  std::string part_as(Term whole, const Type& wanted, int depth);
  Term some_part(const Term& whole, int depth, const Type* wanted = nullptr);
  Term swizzle(const Term& vector, int length, bool distinct);
  Term some_target(Term whole);

  // write_reads.cpp
  std::optional<std::string> read(const Type& type, int depth);
  std::string read_near(const Signature::Input& input);
  std::string read_anywhere(const Signature::Input& input, int depth);
  std::string index_below(const std::string& length, int least, int depth);
  std::string own_index() const { return joined(signature_.indices); }

  // write_results.cpp
  std::optional<std::string> some_effect();
  std::string effect(const Result& result);
  std::string last_effect(const Result& result);
  Term slot(const Result& result);
  std::string size_of_axis(const Result& result, std::size_t axis);
  std::string tamed(const Type& type, std::string_view operation);
  bool may_trace() const { return place_.has_index || signature_.trace.is_collector(); }
  void add_trace(Lines& lines, const Term& term);

  // write_statements.cpp
  void add_statements(Lines& lines, int count);
  void add_statement(Lines& lines);
  void add_let(Lines& lines, const Type& type);
  std::string assignment();
  std::string assignment_to(const Term& whole, int depth);
  std::string if_statement();
  std::string match_statement();
  std::string jump();
  std::string block(Lines lines = {});
  std::string braced(const Lines& lines) const;

  // write_loops.cpp
  void add_loop(Lines& lines);
  std::string static_for();
  std::string window_for();
  std::string dynamic_for();
  void add_counted_loop(Lines& lines);
  std::optional<std::string> for_each(const std::string& length, int most,
                                      const std::function<void(Lines&, const std::string& index)>& add_body);
  std::string small_number(const Type& type, int most);
  std::string limit_for(int& turns);
  std::string loop_body(int turns, const Variable& counter, Lines first = {});

  Random& random_;
  const Signature& signature_;
  const Palette& palette_;
  std::vector<Variable> globals_;
  std::vector<Helper> helpers_;
  std::set<std::string> used_;  ///< The helpers that are called, and the results that are given something.
  std::string last_named_;
  Place place_;
  Cost cost_;  ///< Of the function being written.
  int size_limit_ = 0;
  int allowance_ = 0;  ///< What is left of the kernel's size for dear forms.
  int names_ = 0;
};

}  // namespace bridle::test
