// The kernels of bench/kernels, as one would write them for ISPC.

export void ispc_triad(uniform int count, uniform const float a[], uniform const float b[], uniform float o[]) {
  foreach (i = 0 ... count) {
    o[i] = a[i] + 2.0f * b[i];
  }
}

static inline float cdf(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * abs(d));
  float poly = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * d * d) * poly;
  return select(d > 0.0f, 1.0f - tail, tail);
}

export void ispc_black_scholes(uniform int count, uniform const float spot[], uniform const float strike[],
                               uniform const float years[], uniform float rate, uniform float sigma,
                               uniform float o[]) {
  foreach (i = 0 ... count) {
    float spread = sigma * sqrt(years[i]);
    float d = (log(spot[i] / strike[i]) + (rate + 0.5f * sigma * sigma) * years[i]) / spread;
    o[i] = spot[i] * cdf(d) - strike[i] * exp(-rate * years[i]) * cdf(d - spread);
  }
}

// A loop over rows needs no vector division. The orbit is dead in lanes that have left, so it needs no mask.
export void ispc_mandelbrot(uniform int side, uniform int o[]) {
  uniform float pitch = 3.0f / side;
  for (uniform int row = 0; row < side; ++row) {
    uniform float cy = row * pitch - 1.5f;
    foreach (column = 0 ... side) {
      float cx = column * pitch - 2.0f;
      float x = 0.0f, y = 0.0f;
      int turns = 0;
      for (uniform int k = 0; k < 256; ++k) {
        float xx = x * x, yy = y * y;
        if (xx + yy > 4.0f) break;
        unmasked {
          y = (x + x) * y + cy;
          x = xx - yy + cx;
        }
        ++turns;
      }
      o[row * side + column] = turns;
    }
  }
}

export void ispc_sines(uniform int count, uniform float o[]) {
  foreach (i = 0 ... count) {
    float angle = i;
    for (uniform int k = 0; k < 1000; ++k) angle = sin(angle);
    o[i] = angle;
  }
}

export void ispc_collatz(uniform int count, uniform const unsigned int start[], uniform int o[]) {
  foreach (i = 0 ... count) {
    unsigned int n = start[i];
    int steps = 0;
    while (and(n != 1, steps < 1000)) {
      unmasked {
        n = (n & 1) == 1 ? 3 * n + 1 : n >> 1;
      }
      ++steps;
    }
    o[i] = steps;
  }
}

// Away from the left and right edges the reads are plain loads.
export void ispc_blur(uniform int height, uniform int width, uniform const float image[], uniform float o[]) {
  for (uniform int y = 0; y < height; ++y) {
    uniform const float* uniform rows[5];
    for (uniform int k = 0; k < 5; ++k) rows[k] = image + clamp(y + k - 2, 0, height - 1) * width;
    uniform float* uniform out = o + y * width;
    foreach (x = 2 ... width - 2) {
      float total = 0.0f;
#pragma unroll
      for (uniform int k = 0; k < 5; ++k) {
#pragma unroll
        for (uniform int dx = -2; dx < 3; ++dx) total += rows[k][x + dx];
      }
      out[x] = total * 0.04f;
    }
    for (uniform int edge = 0; edge < 4; ++edge) {
      uniform int x = edge < 2 ? edge : width - 4 + edge;
      uniform float total = 0.0f;
      for (uniform int k = 0; k < 5; ++k) {
        for (uniform int dx = -2; dx < 3; ++dx) total += rows[k][clamp(x + dx, 0, width - 1)];
      }
      out[x] = total * 0.04f;
    }
  }
}

export void ispc_nbody(uniform int count, uniform const float body[], uniform float o[]) {
  foreach (i = 0 ... count) {
    float x = body[4 * i], y = body[4 * i + 1], z = body[4 * i + 2];
    float pull_x = 0.0f, pull_y = 0.0f, pull_z = 0.0f;
    for (uniform int j = 0; j < count; ++j) {
      float dx = body[4 * j] - x, dy = body[4 * j + 1] - y, dz = body[4 * j + 2] - z;
      float r2 = dx * dx + dy * dy + dz * dz + 0.01f;
      float strength = body[4 * j + 3] / (r2 * sqrt(r2));
      pull_x += dx * strength;
      pull_y += dy * strength;
      pull_z += dz * strength;
    }
    o[3 * i] = pull_x;
    o[3 * i + 1] = pull_y;
    o[3 * i + 2] = pull_z;
  }
}

export void ispc_sum(uniform int count, uniform const float a[], uniform float total[]) {
  float partial = 0.0f;
  foreach (i = 0 ... count) {
    partial += a[i];
  }
  total[0] = reduce_add(partial);
}

// Lanes may meet in a bin, and a table for each lane is slower than scalar code that takes turns among a few.
export void ispc_histogram(uniform int count, uniform const unsigned int8 sample[], uniform int64 counts[]) {
  uniform int bins[4][256];
  foreach (k = 0 ... 256) {
    for (uniform int copy = 0; copy < 4; ++copy) bins[copy][k] = 0;
  }
  uniform int i = 0;
  for (; i + 4 <= count; i += 4) {
    for (uniform int copy = 0; copy < 4; ++copy) ++bins[copy][sample[i + copy]];
  }
  for (; i < count; ++i) ++bins[0][sample[i]];
  foreach (k = 0 ... 256) {
    counts[k] = bins[0][k] + bins[1][k] + bins[2][k] + bins[3][k];
  }
}

// `kept` must have room for all that is kept. Without AVX-512, a packed store has a branch for each lane, and
// scalar code that has none is faster.
export void ispc_filter(uniform int count, uniform const float a[], uniform float kept[]) {
  uniform int taken = 0;
#ifdef ISPC_TARGET_AVX512SKX
  foreach (i = 0 ... count) {
    float value = a[i];
    if (value > 0.5f) taken += packed_store_active((uniform int* uniform)kept + taken, (int)intbits(value));
  }
#else
  while (count > 0 && !(a[count - 1] > 0.5f)) --count;
  for (uniform int i = 0; i < count; ++i) {
    uniform float value = a[i];
    kept[taken] = value;
    taken += value > 0.5f ? 1 : 0;
  }
#endif
}
