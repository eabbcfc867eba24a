#include "peers.hpp"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>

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

// A thread makes several rows, so that it loads most samples once for five sums.
constexpr int blur_rows = 4;

__global__ void blur(int side, const float* __restrict__ image, float* __restrict__ o) {
  const int x = element();
  const int top = blockIdx.y * blur_rows;
  float totals[blur_rows] = {};
#pragma unroll
  for (int dy = -2; dy < blur_rows + 2; ++dy) {
    const float* row = image + min(max(top + dy, 0), side - 1) * side;
#pragma unroll
    for (int dx = -2; dx <= 2; ++dx) {
      const float sample = row[min(max(x + dx, 0), side - 1)];
#pragma unroll
      for (int k = 0; k < blur_rows; ++k) {
        if (abs(dy - k) <= 2) totals[k] += sample;
      }
    }
  }
#pragma unroll
  for (int k = 0; k < blur_rows; ++k) o[(top + k) * side + x] = totals[k] * 0.04F;
}

__global__ void nbody(int count, const float4* __restrict__ body, float3* __restrict__ o) {
  __shared__ float4 tile[block];
  const float4 own = body[element()];
  float3 pull{};
  for (int first = 0; first < count; first += block) {
    tile[threadIdx.x] = body[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (const float4 other : tile) {
      const float3 d{other.x - own.x, other.y - own.y, other.z - own.z};
      const float r2 = d.x * d.x + d.y * d.y + d.z * d.z + 0.01F;
      const float strength = other.w / (r2 * sqrtf(r2));
      pull = {pull.x + d.x * strength, pull.y + d.y * strength, pull.z + d.z * strength};
    }
    __syncthreads();
  }
  o[element()] = pull;
}

__device__ float activation(float x) {
  return 0.5F * x * (1 + tanhf(0.79788456F * (x + 0.044715F * x * x * x)));
}

__global__ void gelu(int quads, const float4* __restrict__ a, float4* __restrict__ o) {
  const int i = element();
  if (i >= quads) return;
  const float4 x = a[i];
  o[i] = {activation(x.x), activation(x.y), activation(x.z), activation(x.w)};
}

__global__ void kepler(int count, const float* __restrict__ mean, const float* __restrict__ eccentricity,
                       float* __restrict__ o) {
  const int i = element();
  if (i >= count) return;
  const float e = eccentricity[i];
  const float m = mean[i];
  float anomaly = e > 0.8F ? 3.14159265F : m;
  for (int k = 0; k < 20; ++k) {
    float sine = 0;
    float cosine = 0;
    sincosf(anomaly, &sine, &cosine);
    const float step = (anomaly - e * sine - m) / (1 - e * cosine);
    anomaly -= step;
    if (fabsf(step) < 1e-4F) break;
  }
  o[i] = anomaly;
}

__device__ float corner(unsigned x, unsigned y) {
  unsigned h = x * 0x9E3779B1 ^ y * 0x85EBCA77;
  h = (h ^ h >> 15) * 0x2C1B3C6D;
  return static_cast<float>(h >> 8) * 0x1p-24F;
}

__device__ float mix(float a, float b, float t) { return a + t * (b - a); }
__device__ float smooth(float t) { return t * t * (3 - 2 * t); }

// A thread makes several rows, which share what depends on the column.
constexpr int noise_rows = 4;

__global__ void noise(int side, float* __restrict__ o) {
  const int x = element();
#pragma unroll
  for (int k = 0; k < noise_rows; ++k) {
    const int y = blockIdx.y * noise_rows + k;
    float total = 0;
#pragma unroll
    for (int octave = 0; octave < 4; ++octave) {
      const float across = x * ((1 << octave) / 64.0F);
      const float down = y * ((1 << octave) / 64.0F);
      const int column = __float2int_rd(across);
      const int row = __float2int_rd(down);
      const float u = smooth(across - column);
      total += 0.5F / (1 << octave) *
               mix(mix(corner(column, row), corner(column + 1, row), u),
                   mix(corner(column, row + 1), corner(column + 1, row + 1), u), smooth(down - row));
    }
    o[y * side + x] = total;
  }
}

// A thread makes one column, so that neighbours touch neighbouring memory.
__global__ void matrices(int columns, const float4* __restrict__ a, const float4* __restrict__ b,
                         float4* __restrict__ o) {
  const int i = element();
  if (i >= columns) return;
  const float4 column = b[i];
  const float weights[] = {column.x, column.y, column.z, column.w};
  float4 sum{};
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const float4 other = a[i / 4 * 4 + k];
    sum = {sum.x + other.x * weights[k], sum.y + other.y * weights[k], sum.z + other.z * weights[k],
           sum.w + other.w * weights[k]};
  }
  o[i] = sum;
}

__device__ unsigned long long xxh64(unsigned long long key) {
  constexpr unsigned long long p1 = 0x9E3779B185EBCA87;
  constexpr unsigned long long p2 = 0xC2B2AE3D27D4EB4F;
  const auto turned = [](unsigned long long x, int bits) { return x << bits | x >> (64 - bits); };
  unsigned long long h =
      turned((0x27D4EB2F165667C5 + 8) ^ turned(key * p2, 31) * p1, 27) * p1 + 0x85EBCA77C2B2AE63;
  h = (h ^ h >> 33) * p2;
  h = (h ^ h >> 29) * 0x165667B19E3779F9;
  return h ^ h >> 32;
}

__global__ void hash(int pairs, const ulonglong2* __restrict__ key, ulonglong2* __restrict__ o) {
  const int i = element();
  if (i >= pairs) return;
  const ulonglong2 keys = key[i];
  o[i] = {xxh64(keys.x), xxh64(keys.y)};
}

struct IsKept {
  __device__ bool operator()(float value) const { return value > 0.5F; }
};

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
  T* as() const {
    return static_cast<T*>(memory_.get());
  }

  template <class T>
  operator T*() const {
    return as<T>();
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

// More than CUB asks for at these sizes. It refuses if not.
constexpr std::size_t scratch_bytes = std::size_t{64} << 20;

struct Workspace {
  DeviceArray scratch{scratch_bytes};
  DeviceArray kept{sizeof(int)};
};

// A picture's side and the bodies are multiples of a block.
void launch(Peer peer, int count, const std::vector<DeviceArray>& in, const DeviceArray& o,
            const Workspace& workspace) {
  char* const scratch = workspace.scratch;
  std::size_t room = scratch_bytes;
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
    case Peer::blur: blur<<<dim3(side / block, side / blur_rows), block>>>(side, in[0], o); break;
    case Peer::nbody: nbody<<<count / block, block>>>(count, in[0], o); break;
    case Peer::sum:
      check(cub::DeviceReduce::Sum(scratch, room, in[0].as<float>(), o.as<float>(), count));
      break;
    case Peer::histogram:
      check(cub::DeviceHistogram::HistogramEven(scratch, room, in[0].as<unsigned char>(), o.as<unsigned>(),
                                                257, 0, 256, count));
      break;
    case Peer::filter:
      check(cub::DeviceSelect::If(scratch, room, in[0].as<float>(), o.as<float>(), workspace.kept.as<int>(),
                                  count, IsKept()));
      break;
    case Peer::gelu: gelu<<<blocks(quads), block>>>(quads, in[0], o); break;
    case Peer::kepler: kepler<<<blocks(count), block>>>(count, in[0], in[1], o); break;
    case Peer::noise: noise<<<dim3(side / block, side / noise_rows), block>>>(side, o); break;
    case Peer::matrices: matrices<<<blocks(4 * count), block>>>(4 * count, in[0], in[1], o); break;
    case Peer::hash: hash<<<blocks(count / 2), block>>>(count / 2, in[0], o); break;
  }
  check(cudaGetLastError());
}

}  // namespace

std::string cuda_device_name() {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.name : "";
}

PeerRun run_peer(Peer peer, int elements, const std::vector<HostArray>& inputs, HostArray output, int runs) {
  std::vector<DeviceArray> on_device;
  for (const HostArray& input : inputs) {
    check(cudaMemcpy(on_device.emplace_back(input.bytes), input.data, input.bytes, cudaMemcpyHostToDevice));
  }
  const DeviceArray result(output.bytes);
  const Workspace workspace;
  check(cudaMemset(result, 0xFF, output.bytes));
  check(cudaMemset(workspace.kept, 0, sizeof(int)));

  // All are queued before any is waited for, so that no run's time holds the host's delay in launching it.
  std::vector<std::shared_ptr<CUevent_st>> ends;
  for (int run = 0; run <= runs; ++run) {
    launch(peer, elements, on_device, result, workspace);
    check(cudaEventRecord(ends.emplace_back(make_event()).get()));
  }
  check(cudaMemcpy(output.data, result, output.bytes, cudaMemcpyDeviceToHost));

  PeerRun done;
  check(cudaMemcpy(&done.kept, workspace.kept, sizeof done.kept, cudaMemcpyDeviceToHost));
  for (int run = 0; run < runs; ++run) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, ends[run].get(), ends[run + 1].get()));
    done.seconds.push_back(milliseconds * 1e-3);
  }
  return done;
}

}  // namespace bridle::bench
