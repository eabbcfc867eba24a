// Loops of each form. Only where the kernel may fault can one pass its limit.
#include "generator/writer.hpp"

namespace bridle::test {
namespace {

constexpr int longest_loop = 8;
constexpr int default_limit = 1024;

}  // namespace

using enum DataType;

void Writer::add_loop(Lines& lines) {
  if (place_.turns * longest_loop > most_turns) return lines.push_back(assignment());
  switch (random_.between(0, 7)) {
    case 0:
    case 1: return lines.push_back(static_for());
    case 2: return lines.push_back(window_for());
    case 3:
    case 4: return lines.push_back(dynamic_for());
    default: return add_counted_loop(lines);
  }
}

std::string Writer::static_for() {
  Variable counter{fresh_name("k"), i32, false, true};
  const std::string& count = count_param;
  int turns = largest_count;
  std::string range;
  switch (random_.between(0, 5)) {
    case 0: range = "0.." + count; break;
    case 1: range = count + "..3"; break;
    case 2:
      counter.type = signature_.index_type;
      range = "0..min(" + static_number() + ", 5)";
      break;
    case 3:
      counter.type = u32;
      range = random_.pick<std::string>({"1..u32(" + count + ")", "u32(0x7FFFFFFE)..0x80000002"});
      if (palette_.has("lq") && random_.percent(50)) {
        counter.type = palette_.among(random_, "lq");
        range =
            concat({counter.type.name, "(0xFFFFFFFE)..", counter.type.name, "(", count, ") + 0xFFFFFFFE"});
      }
      break;
    default: {
      const int low = random_.pick({0, 0, 0, 1, -3, 2147483640});
      turns = random_.between(0, longest_loop - 1);
      range = std::to_string(low) + ".." + std::to_string(low + turns);
    }
  }
  const std::string limit = random_.percent(15) ? limit_for(turns) : "";
  return concat({"for ", counter.name, " in ", range, limit, " ", loop_body(turns, counter)});
}

std::string Writer::window_for() {
  const auto centre = some_variable(palette_.among(random_, "il"));
  if (!centre || !centre->type.is_scalar()) return static_for();
  const Variable counter{fresh_name("k"), centre->type.value_type(), false, centre->uniform};
  // The bounds need no limit only while their variable stays unchanged, so the loop gets its own copy.
  const std::string copy = fresh_name("centre");
  const std::string reach = random_.pick<std::string>({"1", "2", count_param + " / 2"});
  const std::string range = concat({copy, " - ", reach, "..", copy, " + ", reach, " + 1"});
  return braced({concat({"let ", copy, " = ", centre->name}),
                 concat({"for ", counter.name, " in ", range, " ", loop_body(5, counter)})});
}

std::string Writer::dynamic_for() {
  const Variable counter{fresh_name("k"), palette_.integer(random_)};
  int turns = random_.between(2, longest_loop - 1);
  const std::string range = concat(
      {random_.percent(60) ? "0" : small_number(counter.type, 2), "..", small_number(counter.type, turns)});
  const std::string limit = limit_for(turns);
  return concat({"for ", counter.name, " in ", range, limit, " ", loop_body(turns, counter)});
}

// A `while` or `loop` that counts down first of all, so that no `continue` keeps it from ending.
void Writer::add_counted_loop(Lines& lines) {
  const Variable counter{fresh_name("left"), i32};
  int turns = random_.between(2, longest_loop - 1);
  lines.push_back(concat({"let ", counter.name, " = ", small_number(i32, turns)}));
  declare(counter);

  Lines first = {counter.name + " -= 1"};
  std::string head;
  if (random_.percent(35)) {
    head = "loop";
    first.push_back("if " + counter.name + " < 0 { break }");
    ++turns;
  } else {
    const Scope scope(*this);
    place_.may_jump = place_.in_loop = false;
    place_.turns *= turns + 1;
    head = "while " + counter.name + " > 0";
    if (random_.percent(40)) head += " && " + condition();
  }
  const bool outermost = place_.turns == 1 && !place_.result && place_.depth == 0;
  if (outermost && !head.ends_with(')') && random_.percent(12)) {
    turns = default_limit;
  } else {
    head += limit_for(turns);
  }
  lines.push_back(concat({head, " ", loop_body(turns, counter, first)}));
}

// A loop from 0 to a static `length` of at most `most`, unless that would be too many turns here.
std::optional<std::string> Writer::for_each(const std::string& length, int most,
                                            const std::function<void(Lines&, const std::string&)>& add_body) {
  if (place_.turns * most > most_turns) return std::nullopt;
  const Scope scope(*this);
  place_.turns *= most;
  place_.in_loop = true;
  const Variable counter{fresh_name("k"), length.starts_with("dim") ? signature_.index_type : i32};
  declare(counter);
  charge(2);
  Lines body;
  add_body(body, counter.name);
  return concat({"for ", counter.name, " in 0..", length, " ", braced(body)});
}

// From 0 to `most`.
std::string Writer::small_number(const Type& type, int most) {
  const Scope scope(*this);
  place_.in_expression = true;
  if (random_.percent(25)) place_.uniform = true;
  return concat({"mod(", expression(type, 1), ", ", std::to_string(most + 1), ")"});
}

// The limit of a loop that takes at most `turns`, which becomes the most that it takes under that limit.
std::string Writer::limit_for(int& turns) {
  // A vast worst case gets native code that watches the budget inside each element.
  if (random_.percent(5)) return " limit 2000000000";
  if (!signature_.loops_may_fault || random_.percent(40)) return " limit " + std::to_string(turns);
  if (random_.percent(50)) return " limit " + std::to_string(random_.between(turns / 2, turns));
  turns = largest_count;
  return " limit " + count_param;
}

std::string Writer::loop_body(int turns, const Variable& counter, Lines first) {
  const Scope scope(*this);
  place_.turns *= turns > 0 ? turns : 1;
  place_.in_loop = true;
  declare(counter);
  return block(std::move(first));
}

}  // namespace bridle::test
