// Giving values to outputs, rows, collectors and the trace.
#include "generator/writer.hpp"

namespace bridle::test {

using enum DataType;

std::optional<std::string> Writer::some_effect() {
  const Result& result = random_.pick(signature_.results);
  if (!result.is_collector() && !place_.has_index) return std::nullopt;
  return effect(result);
}

std::string Writer::effect(const Result& result) {
  used_.insert(result.name);
  const Term target = slot(result);
  if (!result.is_collector()) return assignment_to(target, 2);
  charge(3 * result.type.values());
  const Scope scope(*this);
  place_.in_expression = true;
  return concat({target.text, ".add(",
                 result.tamed ? tamed(result.type, result.operation) : operand(result.type, 2), ")"});
}

// It keeps what the result was given before.
std::string Writer::last_effect(const Result& result) {
  if (result.is_collector()) {
    if (random_.percent(70)) return effect(result);
    return concat({"if ", condition(), " { ", effect(result), " }"});
  }
  const char letter = letter_of(result.type);
  if (letter == 'a' && used_.contains(result.name)) return effect(result);
  const char* combine = letter == 'a' ? " = " : letter == 'b' ? " ^= " : " += ";
  if (result.sizes.empty()) return concat({slot(result).text, combine, expression(result.type, 2)});

  const auto add_body = [&](Lines& body, const std::string& column) {
    body.push_back(
        concat({result.name, "[", own_index(), ", ", column, "]", combine, expression(result.type, 2)}));
  };
  if (random_.percent(25)) return effect(result);
  return *for_each(size_of_axis(result, 0), result.sizes[0].least + largest_count, add_body);
}

// What is assigned, or added to.
Writer::Term Writer::slot(const Result& result) {
  Lines indices = result.is_collector() ? Lines{} : signature_.indices;
  for (std::size_t axis = 0; axis < result.sizes.size(); ++axis) {
    charge(2);
    const std::string length = size_of_axis(result, axis);
    indices.push_back(index_below(length, result.sizes[axis].least, has_room() ? 1 : 0));
  }
  return {indices.empty() ? result.name : concat({result.name, "[", joined(indices), "]"}), result.type};
}

std::string Writer::size_of_axis(const Result& result, std::size_t axis) {
  if (random_.percent(50)) return "(" + result.sizes[axis].text() + ")";
  const std::size_t before = result.is_collector() ? 0 : signature_.indices.size();
  return concat({"dim(", result.name, ", ", std::to_string(before + axis), ")"});
}

std::string Writer::tamed(const Type& type, std::string_view operation) {
  const bool product = operation == "prod";
  if (!is_float(type.lane) && (!product || type.lane == boolean)) return expression(type, 2);
  if (!type.is_scalar()) return assembled(type, [&](const Type& part) { return tamed(part, operation); });
  const std::string value = expression(type, 2);
  if (!is_float(type.lane)) return concat({"(", value, size_of(type.lane) < 4 ? " & 127" : "", " | 1)"});
  return product ? "(0.99 + 0.02 * fract(tame(" + value + ")))" : "tame(" + value + ")";
}

// Every bit of a scalar reaches the trace, and a later NaN or zero cannot hide it.
void Writer::add_trace(Lines& lines, const Term& term) {
  const Type& type = term.type;
  if (type.kind == Type::Kind::record) {
    for (std::size_t k = 0; k < type.parts.size(); ++k) {
      add_trace(lines, {term.text + "." + field_name(k), type.parts[k]});
    }
  } else if (type.kind == Type::Kind::array && (type.length > 3 || random_.percent(30))) {
    const auto loop =
        for_each(std::to_string(type.length), type.length, [&](Lines& body, const std::string& k) {
          add_trace(body, {concat({term.text, "[", k, "]"}), type.item()});
        });
    if (loop) lines.push_back(*loop);
  } else if (type.kind == Type::Kind::matrix) {
    add_trace(lines, some_part(term, 0));
  } else if (!type.is_scalar()) {
    for (int k = 0; k < type.length; ++k) {
      add_trace(lines, {concat({term.text, "[", std::to_string(k), "]"}), type.item()});
    }
  } else {
    charge(1);
    std::string bits = is_float(type.lane) ? "to_bits(" + term.text + ")" : term.text;
    if (size_of(type.lane) == 8) bits = "u64(" + bits + ") * 0x9E3779B185EBCA87 >> 32";
    const std::string slot = signature_.trace.name + "[" + own_index() + "]";
    lines.push_back(signature_.trace.is_collector()
                        ? concat({signature_.trace.name, ".add(u32(", bits, ") * ",
                                  std::to_string(2 * names_++ + 1), " + 1)"})
                        : concat({slot, " = ", slot, " * 16777619 + u32(", bits, ") + 1"}));
  }
}

}  // namespace bridle::test
