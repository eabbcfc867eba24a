#include "base/text.hpp"

#include <bridle/error.hpp>
#include <bridle/report.hpp>

#include <fmt/core.h>

namespace bridle {

std::string describe(const Error& error) {
  const auto fact = [&](std::string_view key) -> std::string {
    const auto found = error.facts().find(key);
    if (found == error.facts().end()) return "";
    return std::visit([](const auto& value) { return fmt::format("{}", value); }, found->second);
  };
  const std::string line = fact("line");
  std::string text = line.empty() ? "" : fmt::format("{}:{}:{}: ", fact("source"), line, fact("column"));
  text += fmt::format("{}: {}", name(error.status()), error.what());
  if (const std::string excerpt = fact("excerpt"); !excerpt.empty()) {
    const std::size_t carets = excerpt.find('\n');
    text += fmt::format("\n  {} | {}\n  {:{}} | {}", line, excerpt.substr(0, carets), "", line.size(),
                        excerpt.substr(carets + 1));
  }
  if (const std::string fix = fact("fix"); !fix.empty()) text += "\n  fix: " + fix;
  if (const std::string trace = fact("trace"); !trace.empty()) text += "\n" + trace;
  return fit_for_terminal(text);
}

std::string describe(const Trace& trace) {
  std::string text = fmt::format("{:>8}  {:24}{:16}{}", "work", "line", "operation", "value");
  for (const auto& [source, line, operation, value, work] : trace.steps) {
    text += fmt::format("\n{:8}  {:23} {:15} {}", work, fmt::format("{}:{}", source, line), operation,
                        std::visit([](auto number) { return fmt::format("{}", number); }, value));
  }
  return fit_for_terminal(text) + (trace.is_whole ? "" : "\nand so on");
}

}  // namespace bridle
