#pragma once

#include "analysis/reach.hpp"
#include "base/failure.hpp"
#include "base/float_mode.hpp"
#include "lang/compile.hpp"

#include <functional>
#include <map>
#include <numeric>
#include <ostream>
#include <string>
#include <vector>

namespace bridle::analysis {

inline void PrintTo(const Interval& interval, std::ostream* out) {
  *out << interval.first << ".." << interval.end;
}

using Lengths = std::vector<std::uint64_t>;

/// A kernel bound to sizes alone, so that they may be huge. An input has the domain's shape unless it is
/// given another, and a param has its default.
struct Bound {
  Bound(const std::string& text, const Lengths& domain, const std::map<std::string, Lengths>& shapes = {},
        lang::Hosts hosts = {}) {
    const FloatMode mode;
    Source source("k", text);
    kernel = lang::compile(source, {}, {}, std::move(hosts));
    const auto shape = [&](const std::string& name) {
      return shapes.contains(name) ? shapes.at(name) : domain;
    };
    const auto count = [&](const std::string& name) {
      const Lengths axes = shape(name);
      return std::accumulate(axes.begin(), axes.end(), std::uint64_t{1}, std::multiplies());
    };
    for (const ir::Buffer& input : kernel.inputs)
      cells.push_back(input.param || !input.constant.empty() ? 1 : count(input.name));
    for (const auto& [kind, index, axis, span] : kernel.arguments) {
      using enum ir::Argument::Kind;
      ensure(kind != size, "these tests have no rows or tables");
      arguments.push_back(kind == param    ? kernel.params[index].default_value[axis]
                          : kind == extent ? domain[axis]
                          : kind == dim    ? shape(kernel.declared[index].name)[axis]
                                           : count(kernel.declared[index].name));
    }
  }

  std::vector<Intervals> reach(Interval elements) const {
    return Reach(kernel, arguments, cells).of(elements);
  }

  ir::Kernel kernel;
  std::vector<ir::Bits> arguments;
  Lengths cells;
};

}  // namespace bridle::analysis
