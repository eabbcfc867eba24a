// Expressions. Each has its type whatever it meets, and needs no further brackets as an operand.
#include "generator/writer.hpp"

#include <algorithm>

namespace bridle::test {

using enum DataType;

std::string Writer::expression(DataType type, int depth) {
  if (depth <= 0 || !has_room() || random_.percent(12)) return leaf(type);
  const Scope scope(*this);
  place_.in_expression = true;
  if (random_.percent(6)) place_.uniform = true;
  if (!place_.constant) {
    if (random_.percent(10)) return read(type, depth - 1);
    if (random_.percent(7)) return "(" + if_expression(type, depth - 1) + ")";
    if (!place_.uniform && random_.percent(3)) return "(" + value_block(type, depth - 1) + ")";
    if (random_.percent(25)) {
      if (auto text = call(type, depth - 1)) return *std::move(text);
    }
  }
  return filled(expression_forms(), type, depth - 1);
}

// For where a literal would meet the right type.
std::string Writer::operand(DataType type, int depth) {
  if (!random_.percent(25)) return expression(type, depth);
  if (type == f32 && random_.percent(10)) return random_.pick({"PI", "TAU", "E", "3", "(1.0 / 3.0)"});
  return literal(type, random_value(random_, type, type == f32 ? 15 : 35));
}

std::string Writer::leaf(DataType type) {
  charge(1);
  if (place_.has_index && !place_.uniform) {
    if (random_.percent(15)) return read(type, 0);
    const auto& output = random_.pick(signature_.outputs);
    if (output.type == type && random_.percent(15)) return at_own_index(output.name);
  }
  if (type == i32 && !place_.constant && random_.percent(4)) return static_number();
  if (random_.percent(92)) {
    if (const auto variable = some_variable(type)) return variable->name;
    if (const auto other = some_variable(random_.pick({i32, f32}))) {
      return type == boolean ? "(" + other->name + " > 2)" : concat({name(type), "(", other->name, ")"});
    }
  }
  return typed_literal(type, random_value(random_, type, 25));
}

std::string Writer::static_number() {
  const auto& input = random_.pick(signature_.inputs);
  switch (random_.between(0, 2)) {
    case 0: return "len(" + input.name + ")";
    case 1:
      return concat({"dim(", input.name, ", ", std::to_string(random_.between(0, input.rank - 1)), ")"});
    default: return "extent(" + std::to_string(random_.between(0, signature_.axes() - 1)) + ")";
  }
}

std::string Writer::condition() {
  const Scope scope(*this);
  place_.in_expression = true;
  if (random_.percent(20)) place_.uniform = true;
  return filled(expression_forms(), boolean, random_.between(0, 2));
}

std::string Writer::filled(std::span<const Form> forms, DataType type, int depth) {
  const Form& form = random_.weighted(forms, [&](const Form& candidate) {
    // A maths function may hold a loop of its own, whose turns multiply with those around it.
    if (candidate.size > 1 && place_.turns > most_turns) return 0;
    return candidate.results.find(letter_of(type)) == std::string_view::npos ? 0 : candidate.weight;
  });
  charge(form.size);
  const DataType number = random_.pick({f32, f32, i32, i32, u32});
  const DataType integer = random_.pick({i32, u32});
  const Scope scope(*this);
  place_.in_expression = true;

  std::string text;
  for (std::size_t at = 0; at < form.pattern.size(); ++at) {
    const char mark = form.pattern[at];
    if (mark != '$' && mark != '?') {
      text += mark;
      continue;
    }
    const char letter = form.pattern[++at];
    const DataType wanted = letter == 'T'   ? type
                            : letter == 'N' ? number
                            : letter == 'I' ? integer
                                            : type_of_letter(letter);
    text += mark == '$' ? expression(wanted, depth) : operand(wanted, depth);
  }
  return text;
}

std::string Writer::value_block(DataType type, int depth) {
  const Scope scope(*this);
  ++place_.depth;
  Lines lines;
  if (!place_.uniform && random_.percent(40)) add_statements(lines, random_.between(1, 2));
  lines.push_back(expression(type, depth));
  return braced(lines);
}

std::string Writer::if_expression(DataType type, int depth) {
  const std::string head = "if " + condition() + " ";
  if (place_.may_jump && random_.percent(place_.in_loop ? 30 : 5)) {
    if (random_.percent(50)) return concat({head, "{ ", jump(), " } else ", value_block(type, depth)});
    return concat({head, value_block(type, depth), " else { ", jump(), " }"});
  }
  return concat({head, value_block(type, depth), " else ",
                 random_.percent(15) ? if_expression(type, depth - 1) : value_block(type, depth)});
}

std::optional<std::string> Writer::call(std::optional<DataType> result, int depth) {
  std::vector<Helper> callable;
  for (const Helper& helper : helpers_) {
    const bool affordable = helper.cost.turns * place_.turns <= most_turns;
    if (helper.result == result && affordable && (place_.has_index || !helper.takes_index)) {
      callable.push_back(helper);
    }
  }
  if (callable.empty()) return std::nullopt;
  const Helper helper = random_.pick(callable);
  cost_.size += helper.cost.size;
  cost_.weight += helper.cost.weight * place_.turns;
  cost_.turns = std::max(cost_.turns, helper.cost.turns * place_.turns);

  const Scope scope(*this);
  place_.in_expression = true;
  std::string text = helper.name + "(" + (helper.takes_index ? own_index() + ", " : "");
  for (std::size_t k = 0; k < helper.parameters.size(); ++k) {
    text += concat({k == 0 ? "" : ", ", expression(helper.parameters[k], depth)});
  }
  return text + ")";
}

std::optional<Writer::Variable> Writer::some_variable(DataType type) {
  std::vector<Variable> usable;
  for (const Variable& variable : place_.variables) {
    if (variable.type == type && (variable.uniform || !place_.uniform)) usable.push_back(variable);
  }
  if (usable.empty()) return std::nullopt;
  return random_.weighted(usable, [](const Variable& variable) { return variable.uniform ? 1 : 3; });
}

}  // namespace bridle::test
