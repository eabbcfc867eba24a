// The benchmark kernels in CUDA, on its first device. This header needs no CUDA. For one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace bridle::bench {

enum class Peer : std::uint8_t {
  triad,
  black_scholes,
  mandelbrot,
  unfused_mandelbrot,  ///< Rounds as Bridle does, so it must give the same results. Not for timing.
  sines,
  collatz,
  blur,
  nbody,
  sum,
  histogram,
  filter,
  gelu,
  kepler,
  noise,
  matrices,
  hash,
};

/// Empty if CUDA finds no device.
std::string cuda_device_name();

/// The host's memory.
struct HostArray {
  void* data;
  std::size_t bytes;
};

struct PeerRun {
  std::vector<double> seconds;  ///< Of each run, by the device's clock, after one to warm up.
  int kept = 0;                 ///< By the filter.
};

/// A histogram's counts have 32 bits. Throws std::runtime_error.
PeerRun run_peer(Peer peer, int elements, const std::vector<HostArray>& inputs, HostArray output, int runs);

}  // namespace bridle::bench
