// The whole source, its helpers and its entry.
#include "generator/writer.hpp"

#include <algorithm>
#include <sstream>

namespace bridle::test {
namespace {

/// What a source needs at its top if it has the first text.
constexpr std::pair<std::string_view, std::string_view> preludes[] = {
    {"noise.", "use std.noise\n"},
    {"quat.", "use std.quat\n"},
    {"curve.", "use std.curve\n"},
    {"tame(", "fn tame(x) { select(abs(x) < 1e4, x, 0.3) }\n"}};

std::string indented(const std::string& source) {
  std::istringstream lines(source);
  std::string text;
  std::size_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('}')) --depth;
    text += concat({std::string(2 * depth, ' '), line, "\n"});
    if (line.ends_with('{')) ++depth;
  }
  return text;
}

}  // namespace

std::string Writer::kernel() {
  allowance_ = random_.pick({0, 0, 12, 24, 36});
  std::string source = declarations();
  for (int left = random_.between(0, 2); left > 0; --left) source += constant();
  globals_.push_back({count_param, DataType::i32, false, true});
  for (const auto& param : signature_.params) globals_.push_back({param.name, param.type, false, true});
  for (int left = random_.pick({0, 0, 1, 1, 2}); left > 0; --left) source += helper();
  source += entry();
  for (const auto& [use, prelude] : preludes) {
    if (source.find(use) != std::string::npos) source.insert(0, prelude);
  }
  return indented(source);
}

std::string Writer::helper() {
  begin_function(random_.between(8, 25));
  Helper made{fresh_name("helper"), random_.percent(50)};
  if (!made.takes_index || random_.percent(70)) made.result = palette_.local(random_);
  place_.result = made.result;

  Lines parameters;
  if (made.takes_index) {
    declare_index();
    parameters = signature_.indices;
  }
  for (int left = random_.between(1, 3); left > 0; --left) {
    const Variable parameter{fresh_name("v"), palette_.local(random_), true};
    declare(parameter);
    made.parameters.push_back(parameter.type);
    parameters.push_back(parameter.name + (random_.percent(50) ? ": " + parameter.type.name : ""));
  }
  std::string head = concat({"\nfn ", made.name, "(", joined(parameters), ") "});
  if (made.result && random_.percent(50)) head += concat({"-> ", made.result->name, " "});

  Lines lines;
  add_statements(lines, random_.between(1, 4));
  size_limit_ = cost_.size + 6;
  if (made.result) {
    lines.push_back(concat({random_.pick({"", "return "}), expression(*made.result, 2)}));
  } else {
    lines.push_back(effect(random_.pick(signature_.results)));
  }
  made.cost = cost_;
  helpers_.push_back(made);
  return head + braced(lines) + "\n";
}

std::string Writer::entry() {
  begin_function(20);
  declare_index();
  Lines lines;
  std::vector<Type> types = {signature_.inputs[0].type, palette_.integer(random_),
                             palette_.among(random_, "fdd")};
  for (const Type& type : palette_.aggregates()) {
    if (random_.percent(75)) types.push_back(type);
  }
  for (const Type& type : types) {
    const std::optional<std::string> value = read(type.value_type(), 1);
    if (!value) {
      add_let(lines, type);
      continue;
    }
    declare({fresh_name("v"), type, true});
    const std::string annotation = random_.percent(50) ? ": " + type.name : "";
    lines.push_back(concat({"let ", place_.variables.back().name, annotation, " = ", *value}));
  }
  for (const auto& [form, type] : signature_.featured) {
    const Variable variable{"featured", type, true};
    lines.push_back(concat({"let ", variable.name, ": ", type.name, " = ", filled(*form, type, 0)}));
    declare(variable);
    add_trace(lines, {variable.name, type});
  }

  size_limit_ = cost_.size + (random_.percent(3) ? 250 : random_.pick({10, 20, 40, 60, 100}));
  while (has_room()) add_statement(lines);
  add_ending(lines);

  Lines indices = signature_.indices;
  for (std::string& index : indices) index += signature_.index_type == DataType::i64 ? ": i64" : "";
  return concat({"\nfn element(", joined(indices), ") ", braced(lines), "\n"});
}

// So that little of what was written is dead code.
void Writer::add_ending(Lines& lines) {
  for (auto helper = helpers_.rbegin(); helper != helpers_.rend(); ++helper) {
    if (used_.contains(helper->name)) continue;
    const std::string text = call(*helper, 0);
    if (helper->result) declare({fresh_name("v"), *helper->result, true});
    lines.push_back(helper->result ? concat({"let ", place_.variables.back().name, " = ", text}) : text);
  }
  for (const Variable& variable : std::vector(place_.variables)) {
    if (variable.assignable && random_.percent(70)) add_trace(lines, {variable.name, variable.type});
  }
  for (const Result& result : signature_.results) {
    size_limit_ = cost_.size + 6;
    if (random_.percent(used_.contains(result.name) ? 55 : 98)) lines.push_back(last_effect(result));
  }
}

void Writer::begin_function(int size) {
  place_ = {.variables = globals_};
  cost_ = {};
  size_limit_ = size;
}

void Writer::declare_index() {
  place_.has_index = true;
  for (const std::string& index : signature_.indices) declare({index, signature_.index_type});
}

std::string Writer::fresh_name(std::string_view prefix) { return concat({prefix, std::to_string(names_++)}); }

void Writer::declare(const Variable& variable) {
  std::erase_if(place_.variables, [&](const Variable& shadowed) { return shadowed.name == variable.name; });
  place_.variables.push_back(variable);
}

void Writer::charge(int size) {
  cost_.size += size;
  cost_.weight += std::int64_t{size} * place_.turns;
  cost_.turns = std::max(cost_.turns, place_.turns);
}

}  // namespace bridle::test
