#include "generator/types.hpp"

#include <algorithm>
#include <utility>

namespace bridle::test {
namespace {

Type sequence(Type::Kind kind, const Type& item, int length) {
  Type type(item.lane);
  type.kind = kind;
  type.length = length;
  type.parts = {item};
  return type;
}

}  // namespace

std::string concat(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return text;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text += concat({&part == parts.data() ? "" : separator, part});
  return text;
}

Type Type::vector(int length) {
  Type type = sequence(Kind::vector, DataType::f32, length);
  type.name = "vec" + std::to_string(length);
  return type;
}

Type Type::matrix(int length) {
  Type type = sequence(Kind::matrix, vector(length), length);
  type.name = "mat" + std::to_string(length);
  return type;
}

Type Type::array(const Type& item, int length, bool stretches) {
  Type type = sequence(Kind::array, item, length);
  type.stretches = stretches;
  type.name = concat({"[", item.name, "; ", type.length_text(), "]"});
  return type;
}

Type Type::record(std::string name, std::vector<Type> fields) {
  Type type;
  type.name = std::move(name);
  type.kind = Kind::record;
  type.parts = std::move(fields);
  return type;
}

int Type::values() const {
  int sum = is_scalar() ? 1 : 0;
  for (const Type& part : parts) sum += part.values();
  return sum * std::max(length, 1);
}

Type Type::value_type() const {
  if (kind == Kind::array) return array(item().value_type(), length, stretches);
  if (!is_scalar() || lane == DataType::boolean || size_of(lane) >= 4) return *this;
  return is_float(lane) ? DataType::f32 : DataType::i32;
}

bool Type::holds(const Type& wanted) const {
  if (kind == wanted.kind && (kind == Kind::vector || value_type() == wanted)) return true;
  return std::ranges::any_of(parts, [&](const Type& part) { return part.holds(wanted); });
}

std::string Type::length_text() const {
  return concat({std::to_string(length), stretches ? " + " : "", stretches ? spare : ""});
}

std::string field_name(std::size_t field) { return "m" + std::to_string(field); }

std::vector<Field> fields_of(const std::string& name, const Type& type) {
  if (type.is_scalar()) return {{name, type.lane, {}}};
  std::vector<Field> fields;
  if (type.kind != Type::Kind::record) {
    fields = fields_of(name, type.item());
    for (Field& field : fields) field.shape.insert(field.shape.begin(), type.length);
    return fields;
  }
  for (std::size_t k = 0; k < type.parts.size(); ++k) {
    for (Field& field : fields_of(name + "." + field_name(k), type.parts[k]))
      fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace bridle::test
