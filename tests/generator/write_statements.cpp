// Statements and blocks, but for loops.
#include "generator/writer.hpp"

#include <algorithm>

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
    if (random_.percent(place_.in_expression ? 8 : 24)) return add_loop(lines);
    if (random_.percent(22)) return lines.push_back(if_statement());
    if (random_.percent(7)) return lines.push_back(match_statement());
    if (random_.percent(2)) return lines.push_back(block());
    if (random_.percent(15)) {
      if (auto text = some_call(std::nullopt, 1)) return lines.push_back(*std::move(text));
    }
  }
  const int jump_percent = place_.in_loop ? 25 : place_.result ? 30 : 3;
  if (place_.may_jump && random_.percent(jump_percent)) {
    return lines.push_back(concat({"if ", condition(), " { ", jump(), " }"}));
  }
  if (random_.percent(25)) {
    add_let(lines, palette_.local(random_));
    const Variable& made = place_.variables.back();
    if (may_trace() && random_.percent(70)) add_trace(lines, {made.name, made.type});
    return;
  }
  const std::optional<std::string> given = random_.percent(40) ? some_effect() : std::nullopt;
  lines.push_back(given ? *given : assignment());
}

void Writer::add_let(Lines& lines, const Type& type) {
  Variable variable{fresh_name("v"), type, true, random_.percent(20)};
  if (!place_.variables.empty() && random_.percent(15)) {
    const Variable shadowed = random_.pick(place_.variables);
    if (shadowed.assignable) variable.name = shadowed.name;
  }
  std::string text = "let " + variable.name;
  {
    const Scope scope(*this);
    place_.uniform = variable.uniform;
    const bool annotated = random_.percent(type == type.value_type() ? 50 : 80);
    text += annotated ? concat({": ", type.name, " = ", operand(type, 3)}) : " = " + expression(type, 3);
  }
  lines.push_back(text);
  declare(variable);

  // A long array starts with equal items, among which a wrong index would not show.
  if (type.kind != Type::Kind::array || !random_.percent(type.length > 3 || type.stretches ? 70 : 20)) return;
  const auto fill =
      for_each(std::to_string(type.length), type.length, [&](Lines& body, const std::string& k) {
        Term item{concat({variable.name, "[", k, "]"}), type.item()};
        while (!item.type.is_scalar()) item = some_part(item, 0);
        const std::string own = item.type == boolean ? "(" + k + " % 3 == 0)"  //
                                                     : concat({item.type.value_type().name, "(", k, ")"});
        body.push_back(
            concat({item.text, " = ", own, item.type == boolean ? " ^ " : " + ", expression(item.type, 1)}));
      });
  if (fill) lines.push_back(*fill);
}

std::string Writer::assignment() {
  const auto weight_of = [](const Variable& variable) {
    return !variable.assignable ? 0 : variable.type.is_scalar() ? 1 : 2;
  };
  if (std::ranges::none_of(place_.variables, weight_of)) return "{}";
  const Variable target = random_.weighted(place_.variables, weight_of);
  const Scope scope(*this);
  place_.uniform = target.uniform;
  last_named_ = target.name;
  return assignment_to({target.name, target.type}, random_.between(1, 3));
}

std::string Writer::assignment_to(const Term& whole, int depth) {
  const Term target = some_target(whole);
  return target.text + " " + some_form(assignment_forms(), target.type, depth);
}

std::string Writer::if_statement() {
  std::string text = concat({"if ", condition(), " ", block()});
  if (random_.percent(50)) text += " else " + (random_.percent(25) ? if_statement() : block());
  return text;
}

std::string Writer::match_statement() {
  const auto arm = [&](bool /*last*/) {
    if (place_.may_jump && random_.percent(place_.in_loop ? 25 : 3)) return jump();
    return random_.percent(50) ? block() : assignment();
  };
  return match(arm, false);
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
  return concat({"{", gap, joined(lines, separator), gap, "}"});
}

}  // namespace bridle::test
