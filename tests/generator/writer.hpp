// Writes a random kernel's source. Its parts are in the write_*.cpp files.
#pragma once

#include "generator/forms.hpp"
#include "generator/random.hpp"
#include "generator/signature.hpp"

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bridle::test {

/// Unlike `+`, a braced list is evaluated in order, so its parts may draw random numbers.
inline std::string concat(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return text;
}

class Writer {
 public:
  Writer(Random& random, const Signature& signature) : random_(random), signature_(signature) {}

  /// Call it once.
  std::string kernel();

  /// A rough bound on the operations that an element runs.
  std::int64_t weight() const { return cost_.weight; }

 private:
  using Lines = std::vector<std::string>;

  struct Variable {
    std::string name;
    DataType type;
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
    std::vector<DataType> parameters;
    std::optional<DataType> result;
    Cost cost;
  };

  /// What may be written at the current point.
  struct Place {
    std::vector<Variable> variables;
    std::optional<DataType> result;  ///< Of the function.
    bool has_index = false;          ///< The own index is in scope.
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

  // write_kernel.cpp
  std::string constant();
  std::string helper();
  std::string entry();
  void begin_function(int size);
  void declare_index();
  std::string fresh_name(std::string_view prefix);
  void declare(const Variable& variable);
  void charge(int size);
  bool has_room() const { return cost_.size < size_limit_; }
  bool risks_read() { return signature_.reads_may_fault && random_.percent(12); }

  // write_expressions.cpp
  std::string expression(DataType type, int depth);
  std::string operand(DataType type, int depth);
  std::string leaf(DataType type);
  std::string static_number();
  std::string condition();
  std::string filled(std::span<const Form> forms, DataType type, int depth);
  std::string value_block(DataType type, int depth);
  std::string if_expression(DataType type, int depth);
  std::optional<std::string> call(std::optional<DataType> result, int depth);
  std::optional<Variable> some_variable(DataType type);

  // write_reads.cpp
  std::string read(DataType type, int depth);
  std::string read_near(const Signature::Input& input);
  std::string read_anywhere(const Signature::Input& input, int depth);
  std::string index_below(const std::string& length, int depth);
  std::string own_index() const;
  std::string at_own_index(const std::string& array) const { return array + "[" + own_index() + "]"; }

  // write_statements.cpp
  void add_statements(Lines& lines, int count);
  void add_statement(Lines& lines);
  std::string let(DataType type);
  std::string assignment();
  std::string output_assignment();
  std::string traced(const Variable& variable);
  std::string if_statement();
  std::string jump();
  std::string block(Lines lines = {});
  std::string braced(const Lines& lines) const;

  // write_loops.cpp
  void add_loop(Lines& lines);
  std::string static_for();
  std::string window_for();
  std::string dynamic_for();
  void add_counted_loop(Lines& lines);
  std::string small_number(DataType type, int most);
  std::string limit_for(int& turns);
  std::string loop_body(int turns, const Variable& counter, Lines first = {});

  Random& random_;
  const Signature& signature_;
  std::vector<Variable> globals_;
  std::vector<Helper> helpers_;
  Place place_;
  Cost cost_;  ///< Of the function being written.
  int size_limit_ = 0;
  int names_ = 0;
};

}  // namespace bridle::test
