// Each benchmark kernel's data, its ISPC peer and a plain scalar reference.
#pragma once

#include <bridle/bridle.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace bridle::bench {

struct Workload {
  Array output;               ///< Both sides write here; but Bridle allocates what is emitted.
  std::vector<Array> inputs;  ///< In the order of the kernel's declarations.
  std::function<void()> run_peer;
  std::function<double(std::size_t)> reference;  ///< The right result at a place in the output.
  double tolerance = 0;                          ///< How far from that a result may be.
  double peer_strays = 0;  ///< The share of the peer's results that may be further. None of Bridle's may.
  std::size_t elements = output.size();
};

struct Benchmark {
  std::string_view name;
  Workload (*make)();
};

std::span<const Benchmark> benchmarks();

}  // namespace bridle::bench
