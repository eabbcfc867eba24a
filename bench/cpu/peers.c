// The kernels of bench/kernels in C, for WebAssembly. The compiler may vectorise them, and reorder a sum to
// do so.
#include <math.h>
#include <stdint.h>

#define PEER(name) __attribute__((export_name(#name))) int peer_##name

// Each gives how many results it has made, if the caller cannot know.
PEER(triad)(int count, float* restrict o, const float* a, const float* b) {
  for (int i = 0; i < count; ++i) o[i] = a[i] + 2 * b[i];
  return 0;
}

static float cdf(float d) {
  const float k = 1 / (1 + 0.2316419F * fabsf(d));
  const float poly =
      k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const float tail = 0.39894228F * expf(-0.5F * d * d) * poly;
  return d > 0 ? 1 - tail : tail;
}

PEER(black_scholes)(int count, float* restrict o, const float* spot, const float* strike,
                    const float* years) {
  for (int i = 0; i < count; ++i) {
    const float spread = 0.3F * sqrtf(years[i]);
    const float d = (logf(spot[i] / strike[i]) + (0.02F + 0.5F * 0.3F * 0.3F) * years[i]) / spread;
    o[i] = spot[i] * cdf(d) - strike[i] * expf(-0.02F * years[i]) * cdf(d - spread);
  }
  return 0;
}

PEER(mandelbrot)(int count, int* o) {
  for (int i = 0; i < count; ++i) {
    const float cx = (float)(i % 2048) * (3.0F / 2048) - 2;
    const float cy = (float)(i / 2048) * (3.0F / 2048) - 1.5F;
    int turns = 0;
    for (float x = 0, y = 0; turns < 256 && x * x + y * y <= 4; ++turns) {
      const float next_x = x * x - y * y + cx;
      y = (x + x) * y + cy;
      x = next_x;
    }
    o[i] = turns;
  }
  return 0;
}

// In this order the sines do not wait for each other.
PEER(sines)(int count, float* o) {
  for (int i = 0; i < count; ++i) o[i] = (float)i;
  for (int k = 0; k < 1000; ++k) {
    for (int i = 0; i < count; ++i) o[i] = sinf(o[i]);
  }
  return 0;
}

PEER(collatz)(int count, int* restrict o, const uint32_t* start) {
  for (int i = 0; i < count; ++i) {
    int steps = 0;
    for (uint32_t n = start[i]; n != 1 && steps < 1000; ++steps) n = n & 1 ? 3 * n + 1 : n >> 1;
    o[i] = steps;
  }
  return 0;
}

static int clamped(int index, int length) { return index < 0 ? 0 : index < length ? index : length - 1; }

PEER(blur)(int count, float* restrict o, const float* image) {
  const int side = (int)sqrt(count);
  for (int y = 0; y < side; ++y, o += side) {
    const float* rows[5];
    for (int k = 0; k < 5; ++k) rows[k] = image + clamped(y + k - 2, side) * side;
    for (int x = 2; x < side - 2; ++x) {
      float total = 0;
#pragma unroll
      for (int k = 0; k < 25; ++k) total += rows[k / 5][x + k % 5 - 2];
      o[x] = total * 0.04F;
    }
    for (int edge = 0; edge < 4; ++edge) {
      const int x = edge < 2 ? edge : side - 4 + edge;
      float total = 0;
      for (int k = 0; k < 25; ++k) total += rows[k / 5][clamped(x + k % 5 - 2, side)];
      o[x] = total * 0.04F;
    }
  }
  return 0;
}

PEER(nbody)(int count, float (*restrict o)[3], const float (*body)[4]) {
  for (int i = 0; i < count; ++i) {
    float pull[3] = {0, 0, 0};
#pragma clang loop vectorize(enable)
    for (int j = 0; j < count; ++j) {
      const float d[3] = {body[j][0] - body[i][0], body[j][1] - body[i][1], body[j][2] - body[i][2]};
      const float r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01F;
      const float strength = body[j][3] / (r2 * sqrtf(r2));
      for (int axis = 0; axis < 3; ++axis) pull[axis] += d[axis] * strength;
    }
    for (int axis = 0; axis < 3; ++axis) o[i][axis] = pull[axis];
  }
  return 0;
}

PEER(sum)(int count, float* restrict o, const float* a) {
  float total = 0;
#pragma clang loop vectorize(enable) interleave_count(4)
  for (int i = 0; i < count; ++i) total += a[i];
  *o = total;
  return 0;
}

PEER(histogram)(int count, int64_t* restrict o, const uint8_t* sample) {
  for (int k = 0; k < 256; ++k) o[k] = 0;
#pragma unroll 4
  for (int i = 0; i < count; ++i) ++o[sample[i]];
  return 0;
}

PEER(filter)(int count, float* restrict o, const float* a) {
  int taken = 0;
  for (int i = 0; i < count; ++i) {
    o[taken] = a[i];
    taken += a[i] > 0.5F;
  }
  return taken;
}

PEER(gelu)(int count, float* restrict o, const float* a) {
  for (int i = 0; i < count; ++i)
    o[i] = a[i] / (1 + expf(-1.59576912F * (a[i] + 0.044715F * a[i] * a[i] * a[i])));
  return 0;
}

PEER(kepler)(int count, float* restrict o, const float* mean, const float* e) {
  for (int i = 0; i < count; ++i) {
    float anomaly = e[i] > 0.8F ? 3.14159265F : mean[i];
    for (int k = 0; k < 20; ++k) {
      const float step = (anomaly - e[i] * sinf(anomaly) - mean[i]) / (1 - e[i] * cosf(anomaly));
      anomaly -= step;
      if (fabsf(step) < 1e-4F) break;
    }
    o[i] = anomaly;
  }
  return 0;
}

static float corner(uint32_t x, uint32_t y) {
  const uint32_t h = x * 0x9E3779B1 ^ y * 0x85EBCA77;
  return (float)(int)((h ^ h >> 15) * 0x2C1B3C6D >> 8) * (1.0F / 16777216);
}

static float mix(float a, float b, float t) { return a + (b - a) * (t * t * (3 - 2 * t)); }

PEER(noise)(int count, float* o) {
  const int side = (int)sqrt(count);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      float total = 0;
#pragma unroll
      for (int octave = 0; octave < 4; ++octave) {
        const float at_x = (float)x / (float)(64 >> octave);
        const float at_y = (float)y / (float)(64 >> octave);
        const int column = (int)at_x;
        const int row = (int)at_y;
        const float u = at_x - (float)column;
        total += mix(mix(corner(column, row), corner(column + 1, row), u),
                     mix(corner(column, row + 1), corner(column + 1, row + 1), u), at_y - (float)row) /
                 (float)(2 << octave);
      }
      o[y * side + x] = total;
    }
  }
  return 0;
}

typedef float Column __attribute__((vector_size(16)));

PEER(matrices)(int count, Column (*restrict o)[4], const Column (*a)[4], const float (*b)[4][4]) {
  for (int i = 0; i < count; ++i) {
    for (int k = 0; k < 4; ++k)
      o[i][k] = a[i][0] * b[i][k][0] + a[i][1] * b[i][k][1] + a[i][2] * b[i][k][2] + a[i][3] * b[i][k][3];
  }
  return 0;
}

PEER(hash)(int count, uint64_t* restrict o, const uint64_t* key) {
#pragma clang loop vectorize( \
    disable)  // Vectors of 128 bits multiply such numbers more slowly than scalars do.
  for (int i = 0; i < count; ++i) {
    uint64_t h =
        0x27D4EB2F165667CD ^ __builtin_rotateleft64(key[i] * 0xC2B2AE3D27D4EB4F, 31) * 0x9E3779B185EBCA87;
    h = __builtin_rotateleft64(h, 27) * 0x9E3779B185EBCA87 + 0x85EBCA77C2B2AE63;
    h = (h ^ h >> 33) * 0xC2B2AE3D27D4EB4F;
    h = (h ^ h >> 29) * 0x165667B19E3779F9;
    o[i] = h ^ h >> 32;
  }
  return 0;
}
