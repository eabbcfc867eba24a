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
