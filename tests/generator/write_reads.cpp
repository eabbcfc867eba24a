// Reads of inputs, in each pattern for which a backend may have its own path.
#include "generator/writer.hpp"

namespace bridle::test {
namespace {

std::string length_of(const Signature::Input& input, int axis) {
  if (input.rank == 1) return "len(" + input.name + ")";
  return concat({"dim(", input.name, ", ", std::to_string(axis), ")"});
}

std::string offset(const std::string& index, int by) {
  return by == 0 ? index : concat({index, by < 0 ? " - " : " + ", std::to_string(by < 0 ? -by : by)});
}

}  // namespace

using enum DataType;

std::string Writer::read(DataType type, int depth) {
  charge(2);
  const auto& input = random_.weighted(
      signature_.inputs, [&](const Signature::Input& candidate) { return candidate.type == type ? 8 : 1; });
  const Scope scope(*this);
  place_.in_expression = true;
  const bool near = place_.has_index && !place_.uniform && input.fit != Fit::table && random_.percent(75);
  std::string text = near ? read_near(input) : read_anywhere(input, depth);
  if (input.type == type) return text;
  return type == boolean ? "(" + text + " > 1)" : concat({name(type), "(", text, ")"});
}

std::string Writer::read_near(const Signature::Input& input) {
  const bool own = random_.percent(50);
  std::string indices;
  std::string guard;
  for (int axis = 0; axis < signature_.axes(); ++axis) {
    const std::string& at = signature_.indices[static_cast<std::size_t>(axis)];
    const std::string length = length_of(input, axis);
    const std::string moved = offset(at, random_.pick({-17, -2, -1, 1, 1, 2, 8}));
    if (axis > 0) indices += ", ";
    if (own || (signature_.axes() > 1 && random_.percent(30))) {
      indices += at;
    } else if (risks_read()) {
      indices += random_.pick({moved, at + " + " + signature_.params[0].name, at + " * 2"});
    } else if (input.fit == Fit::padded && random_.percent(60)) {
      indices += offset(at, random_.between(1, padding));
    } else if (input.fit == Fit::doubled && random_.percent(60)) {
      indices += random_.pick({"2 * " + at, at + " * 2 + 1", concat({at, " + ", length, " / 2"})});
    } else if (random_.percent(40)) {
      indices += moved;
      guard += concat({guard.empty() ? "" : " && ", moved, " >= 0 && ", moved, " < ", length});
    } else {
      indices += random_.pick({concat({"clamp(", moved, ", 0, ", length, " - 1)"}),
                               concat({"mod(", moved, ", ", length, ")"}), concat({length, " - 1 - ", at}),
                               at + " / 2", "u32(" + at + ")"});
    }
  }
  if (input.rank > signature_.axes()) {
    indices += ", " + (random_.percent(60) ? std::to_string(random_.between(0, channels - 1))
                                           : index_below(length_of(input, input.rank - 1), 0));
  } else if (own && input.rank == 2 && random_.percent(15)) {
    indices = "y * extent(1) + x";
  }
  std::string text = concat({input.name, "[", indices, "]"});
  if (guard.empty()) return text;
  const std::string otherwise = typed_literal(input.type, random_value(random_, input.type, 10));
  return concat({"(if ", guard, " { ", text, " } else { ", otherwise, " })"});
}

std::string Writer::read_anywhere(const Signature::Input& input, int depth) {
  const Scope scope(*this);
  if (random_.percent(25)) place_.uniform = true;
  const std::string length = "len(" + input.name + ")";
  if (random_.percent(15)) {
    // The lanes that skip the read hold wild indices.
    const std::string at = fresh_name("at");
    return concat({"({ let ", at, " = ", expression(i32, depth), "; if u32(", at, ") < u32(", length, ") { ",
                   input.name, "[", at, "] } else { ", leaf(input.type), " } })"});
  }
  if (input.rank == 1 || random_.percent(30))
    return concat({input.name, "[", index_below(length, depth), "]"});

  std::string text = input.name + "[";
  for (int axis = 0; axis < input.rank; ++axis) {
    const bool fixed = input.fit == Fit::table && random_.percent(25);
    text += fixed ? std::to_string(random_.between(0, least_table - 1))
                  : index_below(length_of(input, axis), depth);
    text += axis + 1 < input.rank ? ", " : "]";
  }
  return text;
}

std::string Writer::index_below(const std::string& length, int depth) {
  if (risks_read()) {
    if (random_.percent(40)) return expression(random_.pick({i32, u32}), depth);
    return concat({"mod(", expression(i32, depth), ", ", length, " + 1)"});
  }
  switch (random_.between(0, 6)) {
    case 0: return random_.pick<std::string>({"0", length + " - 1"});
    case 1: return concat({"clamp(", expression(i32, depth), ", 0, ", length, " - 1)"});
    case 2:
    case 3: return concat({expression(u32, depth), " % u32(", length, ")"});
    default: return concat({"mod(", expression(i32, depth), ", ", length, ")"});
  }
}

std::string Writer::own_index() const {
  std::string text;
  for (const std::string& index : signature_.indices) text += concat({text.empty() ? "" : ", ", index});
  return text;
}

}  // namespace bridle::test
