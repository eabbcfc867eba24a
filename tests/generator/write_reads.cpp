// Reads of inputs, in each pattern for which a backend may have its own path.
#include "generator/writer.hpp"

#include <algorithm>
#include <bit>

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

// Any input gives a scalar, but an aggregate needs one that holds it.
std::optional<std::string> Writer::read(const Type& type, int depth) {
  const auto weight_of = [&](const Signature::Input& input) {
    if (input.is_read_at_own && (!place_.has_index || place_.uniform)) return 0;
    return input.type.holds(type) ? 8 : type.is_scalar() ? 1 : 0;
  };
  if (std::ranges::none_of(signature_.inputs, weight_of)) return std::nullopt;
  const auto& input = random_.weighted(signature_.inputs, weight_of);
  const Scope scope(*this);
  place_.in_expression = true;
  if (input.is_read_at_own)
    return part_as({concat({input.name, "[", joined(signature_.indices), "]"}), input.type}, type, depth);
  const bool near = place_.has_index && !place_.uniform && input.fit != Fit::table && random_.percent(75);
  charge((near ? 1 : 3) + std::min(type.values(), most_in_registers));
  return part_as({near ? read_near(input) : read_anywhere(input, depth), input.type}, type, depth);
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
    } else if (input.edge.empty() ? risks_index() : random_.percent(90)) {
      indices += random_.pick(
          {moved, moved, concat({at, " + ", count_param}), at + " * 2", concat({at, " - ", length})});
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
                                           : index_below(length_of(input, input.rank - 1), channels, 0));
  } else if (own && input.rank == 2 && signature_.axes() == 2 && random_.percent(15)) {
    indices = "y * extent(1) + x";
  }
  std::string text = concat({input.name, "[", indices, "]"});
  if (guard.empty()) return text;
  const std::string otherwise = expression(input.type, 0);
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
                   input.name, "[", at, "] } else { ", expression(input.type, 0), " } })"});
  }
  const bool flat = input.rank == 1 || random_.percent(30);
  Lines indices;
  for (int axis = 0; axis < (flat ? 1 : input.rank); ++axis) {
    const bool wild = !input.edge.empty() && random_.percent(70);
    const int least = input.fit == Fit::table ? least_table : 1;
    indices.push_back(wild ? expression(palette_.integer(random_), depth)
                           : index_below(flat ? length : length_of(input, axis), least, depth));
  }
  return concat({input.name, "[", joined(indices), "]"});
}

// `length` is at least `least`.
std::string Writer::index_below(const std::string& length, int least, int depth) {
  const Scope scope(*this);
  place_.in_expression = true;
  if (random_.percent(15)) place_.uniform = true;
  const Type type = palette_.integer(random_);
  if (risks_index()) {
    if (random_.percent(40)) return expression(type, depth);
    return concat({"mod(", expression(type, depth), ", ", type.name, "(", length, " + 1))"});
  }
  const std::string bound = concat({type.name, "(", length, ")"});
  switch (random_.between(0, 7)) {
    case 0: return random_.pick({std::to_string(random_.between(0, least - 1)), length + " - 1"});
    case 1: return concat({"clamp(", expression(type, depth), ", 0, ", bound, " - 1)"});
    case 2:
    case 3:
      if (least > 1)
        return concat({expression(type, depth), " & ", std::to_string(std::bit_floor(0U + least) - 1)});
      [[fallthrough]];
    case 4: return concat({expression(u32, depth), " % u32(", length, ")"});
    default: return concat({"mod(", expression(type, depth), ", ", bound, ")"});
  }
}

}  // namespace bridle::test
