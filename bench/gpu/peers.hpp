// The benchmark kernels in CUDA, on its first device. This header needs no CUDA. For one thread.
#pragma once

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
};

/// Empty if CUDA finds no device.
std::string cuda_device_name();

/// Each array is the host's, and holds `elements` values of four bytes. Gives the seconds of each run, by the
/// device's clock, after one to warm up. Throws std::runtime_error.
std::vector<double> run_peer(Peer peer, int elements, const std::vector<const void*>& inputs, void* output,
                             int runs);

}  // namespace bridle::bench
