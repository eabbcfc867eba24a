// Kernel source as a list of typed `let`s, each of one operation.
#pragma once

#include "formula/syntax.hpp"

#include <fmt/core.h>
#include <bridle/array.hpp>

#include <map>
#include <optional>
#include <string>
#include <utility>

namespace bridle::formula {

struct Value {
  DataType type;
  std::string name;                  ///< Of its `let`, unless it is a constant.
  std::optional<Constant> constant;  ///< It is written in the type that it meets.
  Span span;                         ///< Of a constant.
};

Value constant_value(const Constant& constant, Span span = {});

class Statements {
 public:
  /// Code whose operands give it its type can save two of the symbols that the language limits.
  enum class Annotation : std::uint8_t { written, left_out };

  /// The same code is computed only once.
  Value let(DataType type, std::string code, Annotation annotation = Annotation::written);

  template <class... Names>
  Value let(DataType type, fmt::format_string<Names...> code, Names&&... names)
    requires(sizeof...(Names) > 0)
  {
    return let(type, fmt::format(code, std::forward<Names>(names)...));
  }

  /// The name of `value` as a `type`. Throws a Mistake for a constant that does not fit.
  std::string as(const Value& value, DataType type);

  const std::string& text() const { return text_; }

 private:
  std::map<std::pair<DataType, std::string>, std::string> names_;
  std::string text_;
};

}  // namespace bridle::formula
