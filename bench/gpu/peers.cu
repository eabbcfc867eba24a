#include "peers.hpp"

#include <cmath>
#include <memory>
#include <stdexcept>

namespace bridle::bench {
namespace {

constexpr int block = 256;

__device__ int element() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void triad(int quads, const float4* __restrict__ a, const float4* __restrict__ b,
                      float4* __restrict__ o) {
  const int i = element();
  if (i >= quads) return;
  const float4 x = a[i];
  const float4 y = b[i];
  o[i] = {x.x + 2 * y.x, x.y + 2 * y.y, x.z + 2 * y.z, x.w + 2 * y.w};
}

__device__ float cdf(float d) {
  const float k = 1 / (1 + 0.2316419F * fabsf(d));
  const float poly =
      k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const float tail = 0.39894228F * expf(-0.5F * d * d) * poly;
  return d > 0 ? 1 - tail : tail;
}

__device__ float call_price(float spot, float strike, float years, float rate, float sigma) {
  const float spread = sigma * sqrtf(years);
  const float d = (logf(spot / strike) + (rate + 0.5F * sigma * sigma) * years) / spread;
  return spot * cdf(d) - strike * expf(-rate * years) * cdf(d - spread);
}

__global__ void black_scholes(int quads, const float4* __restrict__ spot, const float4* __restrict__ strike,
                              const float4* __restrict__ years, float rate, float sigma,
                              float4* __restrict__ o) {
  const int i = element();
  if (i >= quads) return;
  const float4 s = spot[i];
  const float4 k = strike[i];
  const float4 t = years[i];
  o[i] = {call_price(s.x, k.x, t.x, rate, sigma), call_price(s.y, k.y, t.y, rate, sigma),
          call_price(s.z, k.z, t.z, rate, sigma), call_price(s.w, k.w, t.w, rate, sigma)};
}

template <bool may_fuse>
__device__ float times(float a, float b) {
  return may_fuse ? a * b : __fmul_rn(a, b);
}

template <bool may_fuse>
__global__ void mandelbrot(int side, float pitch, int* o) {
  const int i = element();
  if (i >= side * side) return;
  const float cx = times<may_fuse>(static_cast<float>(i % side), pitch) - 2;
  const float cy = times<may_fuse>(static_cast<float>(i / side), pitch) - 1.5F;
  float x = 0;
  float y = 0;
  int turns = 0;
  for (; turns < 256; ++turns) {
    const float xx = times<may_fuse>(x, x);
    const float yy = times<may_fuse>(y, y);
    if (xx + yy > 4) break;
    y = times<may_fuse>(x + x, y) + cy;
    x = xx - yy + cx;
  }
  o[i] = turns;
}

__global__ void sines(int count, float* o) {
  const int i = element();
  if (i >= count) return;
  float angle = static_cast<float>(i);
  for (int k = 0; k < 1000; ++k) angle = sinf(angle);
  o[i] = angle;
}

__global__ void collatz(int count, const unsigned* __restrict__ start, int* __restrict__ o) {
  const int i = element();
  if (i >= count) return;
  int steps = 0;
  for (unsigned n = start[i]; n != 1 && steps < 1000; ++steps) n = (n & 1) != 0 ? 3 * n + 1 : n >> 1;
  o[i] = steps;
}

void check(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(error));
}

class DeviceArray {
 public:
  explicit DeviceArray(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    memory_.reset(memory, cudaFree);
  }

  template <class T>
  operator T*() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
};

std::shared_ptr<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

int blocks(int threads) { return (threads + block - 1) / block; }

void launch(Peer peer, int count, const std::vector<DeviceArray>& in, const DeviceArray& o) {
  const int quads = count / 4;
  const int side = static_cast<int>(std::sqrt(count));
  switch (peer) {
    case Peer::triad: triad<<<blocks(quads), block>>>(quads, in[0], in[1], o); break;
    case Peer::black_scholes:
      black_scholes<<<blocks(quads), block>>>(quads, in[0], in[1], in[2], 0.02F, 0.3F, o);
      break;
    case Peer::mandelbrot: mandelbrot<true><<<blocks(count), block>>>(side, 3.0F / side, o); break;
    case Peer::unfused_mandelbrot: mandelbrot<false><<<blocks(count), block>>>(side, 3.0F / side, o); break;
    case Peer::sines: sines<<<blocks(count), block>>>(count, o); break;
    case Peer::collatz: collatz<<<blocks(count), block>>>(count, in[0], o); break;
  }
  check(cudaGetLastError());
}

}  // namespace

std::string cuda_device_name() {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.name : "";
}

std::vector<double> run_peer(Peer peer, int elements, const std::vector<const void*>& inputs, void* output,
                             int runs) {
  const std::size_t bytes = std::size_t{4} * elements;
  std::vector<DeviceArray> on_device;
  for (const void* input : inputs) {
    check(cudaMemcpy(on_device.emplace_back(bytes), input, bytes, cudaMemcpyHostToDevice));
  }
  const DeviceArray result(bytes);
  check(cudaMemset(result, 0xFF, bytes));

  // All are queued before any is waited for, so that no run's time holds the host's delay in launching it.
  std::vector<std::shared_ptr<CUevent_st>> ends;
  for (int run = 0; run <= runs; ++run) {
    launch(peer, elements, on_device, result);
    check(cudaEventRecord(ends.emplace_back(make_event()).get()));
  }
  check(cudaMemcpy(output, result, bytes, cudaMemcpyDeviceToHost));

  std::vector<double> seconds;
  for (int run = 0; run < runs; ++run) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, ends[run].get(), ends[run + 1].get()));
    seconds.push_back(milliseconds * 1e-3);
  }
  return seconds;
}

}  // namespace bridle::bench
