#include "sources.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "base/values.hpp"
#include "files/input_file.hpp"

namespace bridle::cli {
namespace {

constexpr std::size_t max_line_bytes = 100;

bool gives(const Kernel& kernel, std::string_view name) {
  return std::ranges::any_of(kernel.declarations(), [&](const Declaration& declared) {
    return declared.name == name && declared.kind != Declaration::Kind::input &&
           declared.kind != Declaration::Kind::param;
  });
}

}  // namespace

Sources::Sources(const Call& call) : call_(call), kernels_{{call.source, read_source(call.source)}} {
  for (const std::string& path : call.later_stages) kernels_.push_back({path, read_source(path)});
  for (const Binding& module : call.modules) options_.modules[module.name] = read_source(module.text);
}

Kernel Sources::compile(const Runtime& runtime) const {
  std::vector<Kernel> stages;
  stages.reserve(kernels_.size());
  for (const auto& [path, text] : kernels_) stages.push_back(runtime.compile(text, path, options_));
  PipelineOptions options = call_.pipeline;
  if (stages.size() == 1 && options.repeat == 1 && options.feeds.empty()) return stages[0];
  for (const Binding& output : call_.outputs) {
    const std::string name = output.name.substr(0, output.name.find('.'));
    if (std::ranges::any_of(stages, [&](const Kernel& stage) { return gives(stage, name); }))
      options.keep.push_back(name);
  }
  return Kernel::pipeline(stages, options);
}

std::vector<std::string> Sources::texts_of(const std::vector<Estimate::LineCost>& lines) const {
  std::map<std::string_view, std::vector<std::string_view>> sources;
  for (const auto& [path, text] : kernels_) sources.emplace(path, split(text, '\n'));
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
