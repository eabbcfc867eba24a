// Making vectors, matrices, arrays and records, and naming their parts.
#include "generator/writer.hpp"

#include <algorithm>

namespace bridle::test {

std::string Writer::aggregate(const Type& type, int depth) {
  charge(std::min(type.values(), most_in_registers) / 2);
  const Scope scope(*this);
  place_.in_expression = true;
  const bool castable =
      type.kind == Type::Kind::array && type.item().is_scalar() && type.lane != DataType::boolean;
  if (castable && depth > 0 && type.length <= 6 && random_.percent(25)) {
    const bool of_vector = palette_.has("2") && !type.stretches && type.length >= 2 && type.length <= 4;
    const Type from = of_vector ? Type::vector(type.length)
                                : Type::array(palette_.scalar(random_), type.length, type.stretches);
    return concat({type.item().name, "(", expression(from, depth), ")"});
  }
  const auto part = [&](const Type& wanted) { return expression(wanted, depth); };
  const bool lengthy = type.values() > (has_room() ? most_in_registers + 2 : 4);
  if (type.kind == Type::Kind::array && (lengthy || random_.percent(30))) return repeated(type, part);
  return assembled(type, part);
}

std::string Writer::assembled(const Type& type, const WritePart& write_part) {
  // No list has a stretching array's length.
  if (type.stretches) return repeated(type, write_part);
  Lines parts;
  if (type.kind == Type::Kind::record) {
    // Fields are evaluated as they are written, whatever the struct's order.
    const std::size_t first = random_.percent(25) ? 1 : 0;
    for (std::size_t k = 0; k < type.parts.size(); ++k) {
      const std::size_t field = (first + k) % type.parts.size();
      parts.push_back(field_name(field) + ": " + write_part(type.parts[field]));
    }
    return concat({"(", type.name, " { ", joined(parts), " })"});
  }
  while (std::ssize(parts) < type.length) parts.push_back(write_part(type.item()));
  return type.kind == Type::Kind::array ? "[" + joined(parts) + "]"
                                        : concat({type.name, "(", joined(parts), ")"});
}

std::string Writer::repeated(const Type& type, const WritePart& write_part) {
  return concat({"[", write_part(type.item()), "; ", type.length_text(), "]"});
}

// A scalar that `whole` does not hold is converted from one that it does.
std::string Writer::part_as(Term whole, const Type& wanted, int depth) {
  const bool held = whole.type.holds(wanted);
  while (!whole.type.is_scalar()) {
    if (whole.type.kind == Type::Kind::vector && wanted.kind == Type::Kind::vector) {
      const bool as_it_is = whole.type == wanted && random_.percent(75);
      return as_it_is ? whole.text : swizzle(whole, wanted.length, false).text;
    }
    if (whole.type.value_type() == wanted) break;
    whole = some_part(whole, depth, held ? &wanted : nullptr);
  }
  if (held) return whole.text;
  return wanted == DataType::boolean ? "(" + whole.text + " > 1)"
                                     : concat({wanted.name, "(", whole.text, ")"});
}

// One step down, to a part that holds `wanted`.
Writer::Term Writer::some_part(const Term& whole, int depth, const Type* wanted) {
  const Type& type = whole.type;
  if (type.kind == Type::Kind::record) {
    const Type& field = random_.weighted(
        type.parts, [&](const Type& part) { return wanted == nullptr || part.holds(*wanted) ? 1 : 0; });
    return {whole.text + "." + field_name(static_cast<std::size_t>(&field - type.parts.data())), field};
  }
  if (type.kind == Type::Kind::vector && random_.percent(65)) return swizzle(whole, 1, false);

  std::string index;
  // An index holds leaves, which may be parts again, so this must mostly end here.
  if (random_.percent(type.kind == Type::Kind::array && has_room() ? 30 : 70)) {
    index = std::to_string(risks_index() && random_.percent(20) ? type.length
                                                                : random_.between(0, type.length - 1));
  } else {
    charge(type.values() > most_in_registers ? 2 : type.values() / 2);
    const bool by_len = type.kind == Type::Kind::array && !type.stretches && random_.percent(20) &&
                        whole.text.find_first_of("([") == std::string::npos;
    index = index_below(by_len ? "len(" + whole.text + ")" : std::to_string(type.length), type.length, depth);
  }
  return {concat({whole.text, "[", index, "]"}), type.item()};
}

Writer::Term Writer::swizzle(const Term& vector, int length, bool distinct) {
  std::string lanes(random_.percent(75) ? "xyzw" : "rgba", static_cast<std::size_t>(vector.type.length));
  std::string text = vector.text + ".";
  for (int k = 0; k < length; ++k) {
    text += random_.pick(lanes);
    if (distinct) std::erase(lanes, text.back());
  }
  return {text, length == 1 ? DataType::f32 : Type::vector(length)};
}

Writer::Term Writer::some_target(Term whole) {
  while (!whole.type.is_scalar() && random_.percent(whole.type.kind == Type::Kind::vector ? 50 : 75)) {
    if (whole.type.kind == Type::Kind::vector && random_.percent(40)) {
      return swizzle(whole, random_.between(2, whole.type.length), true);
    }
    whole = some_part(whole, 1);
  }
  return whole;
}

}  // namespace bridle::test
