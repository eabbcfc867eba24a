// Expressions. Each has its type whatever it meets, and needs no further brackets as an operand.
#include "generator/data.hpp"
#include "generator/writer.hpp"

#include <algorithm>
#include <map>

namespace bridle::test {

using enum DataType;

std::string Writer::expression(const Type& stored, int depth) {
  const Type type = stored.value_type();
  if (depth <= 0 || !has_room() || random_.percent(12)) return leaf(type);
  const Scope scope(*this);
  place_.in_expression = true;
  if (random_.percent(6)) place_.uniform = true;
  if (!place_.constant) {
    if (random_.percent(10)) {
      if (auto text = read(type, depth - 1)) return *std::move(text);
    }
    if (random_.percent(7)) return "(" + if_expression(type, depth - 1) + ")";
    if (random_.percent(3)) return "(" + match_expression(type, depth - 1) + ")";
    if (!place_.uniform && random_.percent(3)) return "(" + value_block(type, depth - 1) + ")";
    if (random_.percent(25)) {
      if (auto text = some_call(type, depth - 1)) return *std::move(text);
    }
  }
  if (!palette_.aggregates().empty() && random_.percent(8)) {
    const Type whole = random_.pick(palette_.aggregates());
    if (whole.holds(type)) return part_as({expression(whole, depth - 1), whole}, type, depth - 1);
  }
  if (!type.is_scalar() && random_.percent(letter_of(type) == 'a' ? 70 : 15))
    return aggregate(type, depth - 1);
  return some_form(expression_forms(), type, depth - 1);
}

// For where a literal would meet the right type.
std::string Writer::operand(const Type& stored, int depth) {
  if (stored.values() > 4 || !random_.percent(25)) return expression(stored, depth);
  if (stored.is_scalar() && is_float(stored.lane) && random_.percent(10)) {
    return random_.pick({"PI", "TAU", "E", "3", "(1.0 / 3.0)"});
  }
  return literal_value(stored, is_float(stored.lane) ? 15 : 35);
}

std::string Writer::leaf(const Type& type) {
  charge(1);
  if (place_.has_index && !place_.uniform) {
    if (random_.percent(15)) {
      if (auto text = read(type, 0)) return *std::move(text);
    }
    const Result& result = random_.pick(signature_.results);
    if (!result.is_collector() && result.type.holds(type) && random_.percent(15)) {
      return part_as(slot(result), type, 0);
    }
  }
  if (type == signature_.index_type && !place_.constant && random_.percent(4)) return static_number();
  if (random_.percent(94)) {
    std::optional<Variable> variable = some_variable(type);
    // Much that is the same in every element would leave the devices little to do.
    if (!variable || (variable->uniform && !place_.uniform && random_.percent(60))) {
      if (place_.has_index && !place_.uniform && random_.percent(50)) {
        if (auto text = read(type, 0)) return *std::move(text);
      }
      if (type.is_scalar()) variable = some_variable(palette_.scalar(random_));
    }
    if (variable) {
      last_named_ = variable->name;
      return part_as({variable->name, variable->type}, type, 0);
    }
  }
  if (!type.is_scalar()) return aggregate(type, 0);
  return typed_literal(type.lane, random_value(random_, type.lane, 25));
}

// Of the index's type.
std::string Writer::static_number() {
  const auto& input = random_.pick(signature_.inputs);
  const Result& result = random_.pick(signature_.results);
  const bool has_length = result.kind != Declaration::Kind::reduce && result.kind != Declaration::Kind::emit;
  switch (random_.between(0, 2)) {
    case 0: return "len(" + (has_length && random_.percent(40) ? result.name : input.name) + ")";
    case 1:
      return concat({"dim(", input.name, ", ", std::to_string(random_.between(0, input.rank - 1)), ")"});
    default: return "extent(" + std::to_string(random_.between(0, signature_.axes() - 1)) + ")";
  }
}

std::string Writer::condition() {
  const Scope scope(*this);
  if (random_.percent(20)) place_.uniform = true;
  return some_form(expression_forms(), boolean, random_.pick({0, 0, 1, 2}));
}

std::string Writer::some_form(std::span<const Form> forms, const Type& type, int depth) {
  const char letter = letter_of(type);
  const Form& form = random_.weighted(forms, [&](const Form& candidate) {
    if (candidate.results.find(letter) == std::string_view::npos || !palette_.has(candidate.needs()))
      return 0;
    // A maths function may hold a loop of its own, whose turns multiply with those around it.
    const bool affordable = candidate.cost(type) <= allowance_ && place_.turns <= most_turns;
    return candidate.size == 1 || affordable ? candidate.weight : 0;
  });
  if (form.size > 1 && !place_.constant) allowance_ -= form.cost(type);
  return filled(form, type, depth);
}

std::string Writer::filled(const Form& form, const Type& type, int depth) {
  charge(form.cost(type));
  std::map<char, Type> chosen = {{'T', type},
                                 {'N', palette_.among(random_, "ffiiulqdd")},
                                 {'I', palette_.integer(random_)},
                                 {'F', palette_.among(random_, "fd")},
                                 {'V', Type::vector(random_.between(2, 4))}};
  const Scope scope(*this);
  place_.in_expression = true;

  std::string text;
  for (std::size_t at = 0; at < form.pattern.size(); ++at) {
    const char mark = form.pattern[at];
    if (mark != '$' && mark != '?' && mark != '#') {
      text += mark;
      continue;
    }
    const char letter = form.pattern[++at];
    const Type wanted = chosen.contains(letter) ? chosen[letter] : type_of_letter(letter);
    text += mark == '#' ? wanted.name : mark == '$' ? expression(wanted, depth) : operand(wanted, depth);
  }
  return text;
}

std::string Writer::value_block(const Type& type, int depth) {
  const Scope scope(*this);
  ++place_.depth;
  Lines lines;
  if (!place_.uniform && random_.percent(40)) add_statements(lines, random_.between(1, 2));
  lines.push_back(expression(type, depth));
  return braced(lines);
}

std::string Writer::if_expression(const Type& type, int depth) {
  const std::string head = "if " + condition() + " ";
  if (place_.may_jump && random_.percent(place_.in_loop ? 30 : 5)) {
    if (random_.percent(50)) return concat({head, "{ ", jump(), " } else ", value_block(type, depth)});
    return concat({head, value_block(type, depth), " else { ", jump(), " }"});
  }
  return concat({head, value_block(type, depth), " else ",
                 random_.percent(15) ? if_expression(type, depth - 1) : value_block(type, depth)});
}

std::string Writer::match(const std::function<std::string(bool last)>& arm, bool needs_default) {
  std::string subject;
  Lines patterns;
  if (random_.percent(15)) {
    subject = condition();
    patterns = {random_.pick({"true", "false"})};
  } else {
    const Type type = palette_.integer(random_);
    const bool is_signed = type == i32 || type == i64;
    subject = concat({small_number(type, 4), is_signed ? " - 1" : ""});
    patterns = {random_.pick({"0", "0 | 3"}), random_.pick({"1", "2 | 1", "1 | 2 | 77"}),
                is_signed ? "-1" : "4"};
    patterns.resize(static_cast<std::size_t>(random_.between(1, 3)));
  }
  if (needs_default || random_.percent(50)) patterns.emplace_back("_");
  charge(static_cast<int>(patterns.size()));
  for (std::string& pattern : patterns) pattern += " => " + arm(&pattern == &patterns.back());
  const char* gap = place_.in_expression ? " " : "\n";
  const char* separator = place_.in_expression ? ", " : random_.pick({"\n", ",\n"});
  return concat({"match ", subject, " {", gap, joined(patterns, separator), gap, "}"});
}

std::string Writer::match_expression(const Type& type, int depth) {
  const auto arm = [&](bool last) {
    if (!last && place_.may_jump && random_.percent(place_.in_loop ? 25 : 3)) return jump();
    return random_.percent(20) ? value_block(type, depth) : expression(type, depth);
  };
  return match(arm, true);
}

std::optional<std::string> Writer::some_call(const std::optional<Type>& result, int depth) {
  std::vector<const Helper*> callable;
  for (const Helper& helper : helpers_) {
    const bool fits = result ? helper.result && helper.result->holds(*result) : !helper.result;
    const bool affordable = helper.cost.turns * place_.turns <= most_turns;
    if (fits && affordable && (place_.has_index || !helper.takes_index)) callable.push_back(&helper);
  }
  if (callable.empty()) return std::nullopt;
  const Helper& helper = *random_.pick(callable);
  std::string text = call(helper, depth);
  return result ? part_as({text, *helper.result}, *result, depth) : text;
}

std::string Writer::call(const Helper& helper, int depth) {
  used_.insert(helper.name);
  cost_.size += helper.cost.size;
  cost_.weight += helper.cost.weight * place_.turns;
  cost_.turns = std::max(cost_.turns, helper.cost.turns * place_.turns);

  const Scope scope(*this);
  place_.in_expression = true;
  Lines arguments = helper.takes_index ? signature_.indices : Lines{};
  for (const Type& parameter : helper.parameters) arguments.push_back(expression(parameter, depth));
  return concat({helper.name, "(", joined(arguments), ")"});
}

// One that holds the type.
std::optional<Writer::Variable> Writer::some_variable(const Type& type) {
  // `v - v` tells little.
  const bool may_repeat = random_.percent(type.is_scalar() ? 20 : 60);
  const auto weight_of = [&](const Variable& variable) {
    if (!variable.type.holds(type) || (place_.uniform && !variable.uniform)) return 0;
    if (variable.name == last_named_ && variable.type == type && !may_repeat) return 0;
    return variable.uniform && variable.type.is_scalar() ? 1 : 3;
  };
  if (std::ranges::none_of(place_.variables, weight_of)) return std::nullopt;
  return random_.weighted(place_.variables, weight_of);
}

}  // namespace bridle::test
