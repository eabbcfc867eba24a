#include "generator/twins.hpp"

#include "generator/types.hpp"

#include <cctype>
#include <sstream>
#include <vector>

namespace bridle::test {
namespace {

constexpr auto nowhere = std::string::npos;

// No name that the writer makes ends with another, so only what follows matters.
std::string with_suffix(std::string text, const std::string& name, const std::string& suffix) {
  for (std::size_t at = text.find(name); at != nowhere; at = text.find(name, at)) {
    at += name.size();
    if (std::isdigit(static_cast<unsigned char>(text[at])) == 0) text.insert(at, suffix);
  }
  return text;
}

bool is_declared_once(const std::string& source, const std::string& name) {
  const std::string marked = with_suffix(source, name, "@");
  const std::string let = "let " + name + "@";
  // Its first mention is not a parameter's.
  return marked.find(let) == marked.rfind(let) && marked.find(let) + let.size() == marked.find('@') + 1;
}

}  // namespace

std::optional<std::string> stretched(const std::string& source) {
  const std::string start = concat({"const ", spare, " = "});
  const std::size_t at = source.find(start + "0\n");
  if (at == nowhere) return std::nullopt;
  return std::string(source).replace(at + start.size(), 1, std::to_string(most_in_registers));
}

std::optional<std::string> boxed(const std::string& source) {
  std::vector<std::string> lines;
  std::istringstream stream(source);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);

  // They go last, so that a fault keeps its line.
  std::string structs;
  for (std::size_t number = 0; number < lines.size(); ++number) {
    std::string& line = lines[number];
    const std::size_t start = line.find_first_not_of(' ');
    const std::size_t colon = line.find(": ");
    const std::size_t equals = line.find(" = ");
    if (start == 0 || start == nowhere || line.compare(start, 4, "let ") != 0 || colon > equals) continue;
    const std::string name = line.substr(start + 4, colon - start - 4);
    if (!is_declared_once(source, name)) continue;

    const std::string box = "Box" + std::to_string(number);
    const std::string type = line.substr(colon + 2, equals - colon - 2);
    structs += concat({"struct ", box, " { other: u8, value: ", type, " }\n"});
    const std::string made = concat({box, " { other: 7, value: ", line.substr(equals + 3), " }"});
    const bool in_memory = number % 2 == 0;
    line = concat({line.substr(0, colon), " = ", in_memory ? "[" : "", made, in_memory ? "; 17]" : ""});
    for (std::size_t later = number + 1; later < lines.size(); ++later) {
      lines[later] = with_suffix(lines[later], name, in_memory ? "[extent(0) & 15].value" : ".value");
    }
  }
  if (structs.empty()) return std::nullopt;
  return joined(lines, "\n") + "\n" + structs;
}

}  // namespace bridle::test
