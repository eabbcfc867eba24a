// Statements and blocks, but for loops.
#include "generator/writer.hpp"

namespace bridle::test {
namespace {

constexpr int deepest_block = 5;

}  // namespace

using enum DataType;

void Writer::add_statements(Lines& lines, int count) {
  do {
    add_statement(lines);
  } while (--count > 0 && has_room());
}

void Writer::add_statement(Lines& lines) {
  charge(1);
  if (has_room() && place_.depth < deepest_block) {
    if (random_.percent(place_.in_expression ? 8 : 22)) return add_loop(lines);
    if (random_.percent(22)) return lines.push_back(if_statement());
    if (random_.percent(2)) return lines.push_back(block());
    if (random_.percent(15)) {
      if (auto text = call(std::nullopt, 1)) return lines.push_back(*std::move(text));
    }
  }
  const int jump_percent = place_.in_loop ? 25 : place_.result ? 30 : 3;
  if (place_.may_jump && random_.percent(jump_percent)) {
    return lines.push_back(concat({"if ", condition(), " { ", jump(), " }"}));
  }
  if (random_.percent(30)) {
    lines.push_back(let(random_type(random_)));
    if (place_.has_index && random_.percent(50)) lines.push_back(traced(place_.variables.back()));
  } else if (place_.has_index && random_.percent(30)) {
    lines.push_back(output_assignment());
  } else {
    lines.push_back(assignment());
  }
}

std::string Writer::let(DataType type) {
  Variable variable{fresh_name("v"), type, true, random_.percent(20)};
  if (!place_.variables.empty() && random_.percent(15)) {
    const Variable shadowed = random_.pick(place_.variables);
    if (shadowed.assignable) variable.name = shadowed.name;
  }
  std::string text = "let " + variable.name;
  {
    const Scope scope(*this);
    place_.uniform = variable.uniform;
    text += random_.percent(30) ? concat({": ", name(type), " = ", operand(type, 3)})
                                : " = " + expression(type, 3);
  }
  declare(variable);
  return text;
}

std::string Writer::assignment() {
  std::vector<Variable> targets;
  for (const Variable& variable : place_.variables) {
    if (variable.assignable) targets.push_back(variable);
  }
  if (targets.empty()) return let(random_type(random_));
  const Variable target = random_.pick(targets);
  const Scope scope(*this);
  place_.uniform = target.uniform;
  return target.name + " " + filled(assignment_forms(), target.type, random_.between(1, 3));
}

std::string Writer::output_assignment() {
  const auto& output = random_.pick(signature_.outputs);
  if (output.name == signature_.outputs[0].name) {
    const DataType type = random_type(random_);
    return traced({expression(type, 3), type});
  }
  return at_own_index(output.name) + " " + filled(assignment_forms(), output.type, 2);
}

// Every bit of the value reaches the trace, and a later NaN or zero cannot hide it.
std::string Writer::traced(const Variable& variable) {
  const std::string trace = at_own_index(signature_.outputs[0].name);
  return concat({trace, " = ", trace, " * 16777619 + ", variable.type == f32 ? "to_bits(" : "u32(",
                 variable.name, ") + 1"});
}

std::string Writer::if_statement() {
  std::string text = concat({"if ", condition(), " ", block()});
  if (random_.percent(50)) text += " else " + (random_.percent(25) ? if_statement() : block());
  return text;
}

std::string Writer::jump() {
  if (place_.in_loop && random_.percent(85)) return random_.pick({"break", "continue"});
  return place_.result ? "return " + expression(*place_.result, 1) : "return";
}

std::string Writer::block(Lines lines) {
  const Scope scope(*this);
  ++place_.depth;
  add_statements(lines, random_.between(1, place_.in_expression ? 1 : 4));
  if (place_.may_jump && place_.in_loop && random_.percent(10)) lines.push_back(jump());
  return braced(lines);
}

std::string Writer::braced(const Lines& lines) const {
  const char* gap = place_.in_expression ? " " : "\n";
  const char* separator = place_.in_expression ? "; " : "\n";
  std::string text = "{";
  for (const std::string& line : lines) text += concat({text.size() == 1 ? gap : separator, line});
  return text + gap + "}";
}

}  // namespace bridle::test
