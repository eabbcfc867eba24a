// The top level: declarations, consts, helpers and the entry.
#include "generator/writer.hpp"

#include <algorithm>
#include <sstream>

namespace bridle::test {
namespace {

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
  std::string source = declarations_of(signature_);
  for (int left = random_.between(0, 2); left > 0; --left) source += constant();
  for (const auto& param : signature_.params) globals_.push_back({param.name, param.type, false, true});
  for (int left = random_.between(0, 3); left > 0; --left) source += helper();
  return indented(source + entry());
}

std::string Writer::constant() {
  begin_function(10);
  place_.constant = place_.uniform = true;
  const Variable variable{fresh_name("C"), random_type(random_), false, true};
  globals_.push_back(variable);
  return concat({"const ", variable.name, ": ", name(variable.type), " = ", operand(variable.type, 2), "\n"});
}

std::string Writer::helper() {
  begin_function(random_.between(10, 40));
  Helper made{fresh_name("helper"), random_.percent(50)};
  if (!made.takes_index || random_.percent(70)) made.result = random_type(random_);
  place_.result = made.result;

  std::string head = "\nfn " + made.name + "(";
  if (made.takes_index) {
    declare_index();
    head += own_index() + ", ";
  }
  for (int left = random_.between(1, 3); left > 0; --left) {
    const Variable parameter{fresh_name("v"), random_type(random_), true};
    declare(parameter);
    made.parameters.push_back(parameter.type);
    head += parameter.name;
    if (random_.percent(50)) head += concat({": ", name(parameter.type)});
    head += left > 1 ? ", " : ") ";
  }
  if (made.result && random_.percent(50)) head += concat({"-> ", name(*made.result), " "});

  Lines lines;
  add_statements(lines, random_.between(1, 4));
  size_limit_ = cost_.size + 8;
  if (made.result) {
    lines.push_back(concat({random_.pick({"", "return "}), expression(*made.result, 2)}));
  } else {
    lines.push_back(output_assignment());
  }
  made.cost = cost_;
  helpers_.push_back(made);
  return head + braced(lines) + "\n";
}

std::string Writer::entry() {
  begin_function(random_.pick({20, 40, 100, 160, 240}));
  declare_index();
  Lines lines;
  for (const DataType type : {DataType::f32, DataType::i32, DataType::u32, random_type(random_)}) {
    const Variable variable{fresh_name("v"), type, true};
    lines.push_back(concat({"let ", variable.name, " = ", read(type, 1)}));
    declare(variable);
  }
  while (has_room()) add_statement(lines);

  size_limit_ = cost_.size + 20;
  for (const Variable& variable : place_.variables) {
    if (variable.assignable && random_.percent(75)) lines.push_back(traced(variable));
  }
  for (std::size_t k = 1; k < signature_.outputs.size(); ++k) {
    const auto& output = signature_.outputs[k];
    const char* combine = output.type == DataType::boolean ? " ^= " : " += ";
    lines.push_back(at_own_index(output.name) + combine + expression(output.type, 2));
  }
  return concat({"\nfn element(", own_index(), ") ", braced(lines), "\n"});
}

void Writer::begin_function(int size) {
  place_ = {.variables = globals_};
  cost_ = {};
  size_limit_ = size;
}

void Writer::declare_index() {
  place_.has_index = true;
  for (const std::string& index : signature_.indices) declare({index, DataType::i32});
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
