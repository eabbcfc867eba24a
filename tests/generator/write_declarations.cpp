// Structs, declarations, the domain and consts.
#include "generator/data.hpp"
#include "generator/writer.hpp"

namespace bridle::test {
namespace {

std::string struct_of(const Type& record) {
  std::vector<std::string> fields;
  fields.reserve(record.parts.size());
  for (const Type& field : record.parts) fields.push_back(field_name(fields.size()) + ": " + field.name);
  return concat({"struct ", record.name, " { ", joined(fields), " }\n"});
}

std::string declaration_of(const Signature::Result& result) {
  constexpr std::string_view kinds[] = {"input",  "param",   "output", "inout",
                                        "reduce", "scatter", "scan",   "emit"};
  std::vector<std::string> arguments = {result.type.name};
  if (!result.operation.empty()) arguments.emplace_back(result.operation);
  for (const Signature::Size& size : result.sizes) arguments.push_back(size.text());
  return concat({"let ", result.name, " = ", kinds[static_cast<std::size_t>(result.kind)], "(",
                 joined(arguments), ")\n"});
}

std::string domain_of(const Signature& signature) {
  const Signature::Input& input = signature.inputs[0];
  const std::string to_domain = input.fit == Fit::padded    ? " - " + std::to_string(padding)
                                : input.fit == Fit::doubled ? " / 2"
                                                            : "";
  std::vector<std::string> lengths(signature.indices.size());
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    lengths[axis] = concat({"dim(", input.name, ", ", std::to_string(axis), ")", to_domain});
  }
  return "domain(" + joined(lengths) + ")\n";
}

}  // namespace

std::string Writer::declarations() {
  std::string text = palette_.stretches() ? concat({"const ", spare, " = 0\n"}) : "";
  for (const Type& type : palette_.aggregates()) {
    if (type.kind == Type::Kind::record) text += struct_of(type);
  }
  for (const auto& input : signature_.inputs) {
    text += concat({"let ", input.name, " = input(", input.type.name,
                    input.edge.empty() ? "" : ", edge: ", input.edge, ")\n"});
  }
  text += concat({"let ", count_param, " = param(i32, ", std::to_string(default_count),
                  random_.percent(30) ? ", min: 0, max: " + std::to_string(largest_count) : "", ")\n"});
  for (const auto& param : signature_.params) {
    text += concat({"let ", param.name, " = param(", param.type.name,
                    param.has_default ? ", " + literal_value(param.type, 20) : "", ")\n"});
  }
  text += declaration_of(signature_.trace);
  for (const Result& result : signature_.results) text += declaration_of(result);
  return text + (signature_.has_domain ? domain_of(signature_) : "");
}

std::string Writer::constant() {
  begin_function(10);
  place_.constant = place_.uniform = true;
  const bool table = random_.percent(35);
  const Type type = table ? Type::array(palette_.collected(random_), random_.pick({2, 5, 16, 17, 24}))
                          : palette_.local(random_);
  const std::string value = table && type.values() <= 100 ? literal_value(type, 10) : operand(type, 2);
  globals_.push_back({fresh_name(table ? "TABLE" : "C"), type, false, true});
  return concat({"const ", globals_.back().name, ": ", type.name, " = ", value, "\n"});
}

// Bare literals, for where they meet `type`.
std::string Writer::literal_value(const Type& type, int edge_percent) {
  if (!type.is_scalar()) {
    return assembled(type, [&](const Type& part) { return literal_value(part, edge_percent); });
  }
  if (type == DataType::f16) return literal(DataType::f32, random_value(random_, DataType::f32, 0));
  return literal(type.lane, random_value(random_, type.lane, edge_percent));
}

}  // namespace bridle::test
