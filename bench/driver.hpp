// What the CPU and the GPU benchmark programs share.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bridle::bench {

inline std::string read_kernel(std::string_view name) {
  const std::string path = fmt::format("{}/{}.bridle", BRIDLE_KERNEL_DIR, name);
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The benchmarks that are named, or all if none is.
template <class Benchmark>
std::vector<Benchmark> choose(std::span<const Benchmark> all, std::span<char* const> names) {
  if (names.empty()) return {all.begin(), all.end()};
  std::vector<Benchmark> chosen;
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(all, name, &Benchmark::name);
    if (found == all.end()) {
      std::string known;
      for (const Benchmark& benchmark : all) known += fmt::format(" {}", benchmark.name);
      throw std::runtime_error(fmt::format("there is no benchmark '{}'; choose from{}", name, known));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

}  // namespace bridle::bench
