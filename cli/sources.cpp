#include "sources.hpp"

#include <map>
#include <string_view>

#include "base/values.hpp"
#include "files/input_file.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t max_line_bytes = 100;

}  // namespace

Sources::Sources(const Call& call) : name_(call.source), kernel_(read_source(call.source)) {
  for (const Binding& module : call.modules) options_.modules[module.name] = read_source(module.text);
}

std::vector<std::string> Sources::texts_of(const std::vector<Estimate::LineCost>& lines) const {
  std::map<std::string_view, std::vector<std::string_view>> sources{{name_, split(kernel_, '\n')}};
  for (const auto& [name, text] : options_.modules) sources.emplace(name, split(text, '\n'));
  std::vector<std::string> texts;
  for (const Estimate::LineCost& cost : lines) {
    const std::vector<std::string_view>& source = sources[cost.source];
    std::string_view text =
        cost.line <= std::ssize(source) ? source[static_cast<std::size_t>(cost.line - 1)] : "";
    while (text.starts_with('\t')) text.remove_prefix(1);
    if (text.ends_with('\r')) text.remove_suffix(1);
    texts.push_back(excerpt(text, max_line_bytes));
  }
  return texts;
}

}  // namespace bridle::cli
