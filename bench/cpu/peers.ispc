// The kernels of bench/kernels, as one would write them for ISPC. Each does the elements, or the rows, from `first` up to
// `end` of `count`, as task number `part`.
#define PEER(name) export void ispc_##name(uniform int first, uniform int end, uniform int count, uniform int part,
#define IN(type, name) uniform const type name[]
#define OUT(type, name) uniform type name[]

// For ranges of whole vectors. A streamed store passes the cache by.
#define EACH_VECTOR(i) for (uniform int i = first; i < end; i += programCount)

PEER(triad) OUT(float, o), IN(float, a), IN(float, b)) {
  foreach (i = first ... end) {
    o[i] = a[i] + 2.0f * b[i];
  }
}

PEER(triad_streamed) OUT(float, o), IN(float, a), IN(float, b)) {
  EACH_VECTOR(i) streaming_store(o + i, a[i + programIndex] + 2.0f * b[i + programIndex]);
}

static inline float cdf(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * abs(d));
  float poly = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * exp(-0.5f * d * d) * poly;
  return select(d > 0.0f, 1.0f - tail, tail);
}

PEER(black_scholes) OUT(float, o), IN(float, spot), IN(float, strike), IN(float, years)) {
  uniform const float rate = 0.02f, sigma = 0.3f;
  foreach (i = first ... end) {
    float spread = sigma * sqrt(years[i]);
    float d = (log(spot[i] / strike[i]) + (rate + 0.5f * sigma * sigma) * years[i]) / spread;
    o[i] = spot[i] * cdf(d) - strike[i] * exp(-rate * years[i]) * cdf(d - spread);
  }
}

// A loop over rows needs no vector division. The orbit is dead in lanes that have left, so it needs no mask.
PEER(mandelbrot) OUT(int, o)) {
  uniform int side = count;
  uniform float pitch = 3.0f / side;
  for (uniform int row = first; row < end; ++row) {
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

PEER(sines) OUT(float, o)) {
  foreach (i = first ... end) {
    float angle = i;
    for (uniform int k = 0; k < 1000; ++k) angle = sin(angle);
    o[i] = angle;
  }
}

PEER(collatz) OUT(int, o), IN(unsigned int, start)) {
  foreach (i = first ... end) {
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
PEER(blur) OUT(float, o), IN(float, image)) {
  uniform int height = count, width = count;
  for (uniform int y = first; y < end; ++y) {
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

PEER(nbody) OUT(float, o), IN(float, body)) {
  foreach (i = first ... end) {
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

PEER(sum) OUT(float, totals), IN(float, a)) {
  float partial = 0.0f;
  foreach (i = first ... end) {
    partial += a[i];
  }
  totals[part] = reduce_add(partial);
}

// Lanes may meet in a bin, and a table for each lane is slower than scalar code that takes turns among a few.
PEER(histogram) OUT(int64, counts), IN(unsigned int8, sample)) {
  uniform int bins[4][256];
  foreach (k = 0 ... 256) {
    for (uniform int copy = 0; copy < 4; ++copy) bins[copy][k] = 0;
  }
  uniform int i = first;
  for (; i + 4 <= end; i += 4) {
    for (uniform int copy = 0; copy < 4; ++copy) ++bins[copy][sample[i + copy]];
  }
  for (; i < end; ++i) ++bins[0][sample[i]];
  foreach (k = 0 ... 256) {
    counts[256 * part + k] = bins[0][k] + bins[1][k] + bins[2][k] + bins[3][k];
  }
}

PEER(count_kept) OUT(int, counts), IN(float, a)) {
  int taken = 0;
  foreach (i = first ... end) {
    if (a[i] > 0.5f) ++taken;
  }
  counts[part] = reduce_add(taken);
}

// Moves its place on past what it has kept. Without AVX-512, a packed store has a branch for each lane, and scalar code that
// has none is faster.
PEER(filter) OUT(float, kept), IN(float, a), OUT(int, places)) {
  uniform int taken = places[part];
#ifdef ISPC_TARGET_AVX512SKX
  foreach (i = first ... end) {
    float value = a[i];
    if (value > 0.5f) taken += packed_store_active((uniform int* uniform)kept + taken, (int)intbits(value));
  }
#else
  while (end > first && !(a[end - 1] > 0.5f)) --end;
  for (uniform int i = first; i < end; ++i) {
    uniform float value = a[i];
    kept[taken] = value;
    taken += value > 0.5f ? 1 : 0;
  }
#endif
  places[part] = taken;
}

// ISPC has no tanh, and this form needs none.
static inline float gelu(float x) { return x / (1.0f + exp(-1.59576912f * (x + 0.044715f * x * x * x))); }

PEER(gelu) OUT(float, o), IN(float, a)) {
  foreach (i = first ... end) {
    o[i] = gelu(a[i]);
  }
}

PEER(gelu_streamed) OUT(float, o), IN(float, a)) {
  EACH_VECTOR(i) streaming_store(o + i, gelu(a[i + programIndex]));
}

PEER(kepler) OUT(float, o), IN(float, mean), IN(float, eccentricity)) {
  foreach (i = first ... end) {
    float e = eccentricity[i], m = mean[i];
    float anomaly = select(e > 0.8f, 3.14159265f, m);
    for (uniform int k = 0; k < 20; ++k) {
      float sine, cosine;
      sincos(anomaly, &sine, &cosine);
      float step = (anomaly - e * sine - m) / (1.0f - e * cosine);
      anomaly -= step;
      if (abs(step) < 1e-4f) break;
    }
    o[i] = anomaly;
  }
}

static inline float corner(int x, uniform int y) {
  unsigned int h = ((unsigned int)x * 0x9E3779B1) ^ ((uniform unsigned int)y * 0x85EBCA77);
  h = (h ^ (h >> 15)) * 0x2C1B3C6D;
  return (float)(int)(h >> 8) * (1.0f / 16777216.0f);
}

PEER(noise) OUT(float, o)) {
  for (uniform int y = first; y < end; ++y) {
    foreach (x = 0 ... count) {
      float total = 0.0f;
      uniform float frequency = 1.0f / 64.0f, amplitude = 0.5f;
      for (uniform int octave = 0; octave < 4; ++octave, frequency *= 2.0f, amplitude *= 0.5f) {
        float left = floor(x * frequency);
        uniform float up = floor(y * frequency);
        float u = x * frequency - left;
        uniform float v = y * frequency - up;
        u = u * u * (3.0f - 2.0f * u);
        v = v * v * (3.0f - 2.0f * v);
        int column = left;
        uniform int row = up;
        float a = corner(column, row), b = corner(column + 1, row), c = corner(column, row + 1), d = corner(column + 1, row + 1);
        float top = a + (b - a) * u, bottom = c + (d - c) * u;
        total += amplitude * (top + (bottom - top) * v);
      }
      o[y * count + x] = total;
    }
  }
}

// With four lanes a vector is a column, so no gather is needed.
#if TARGET_WIDTH == 4
#define MATRICES(name, store) \
  PEER(name) OUT(float, o), IN(float, a), IN(float, b)) { \
    for (uniform int i = 16 * first; i < 16 * end; i += 16) { \
      float x = a[i + programIndex], y = a[i + 4 + programIndex], z = a[i + 8 + programIndex], w = a[i + 12 + programIndex]; \
      for (uniform int k = 0; k < 16; k += 4) store(o + i + k, x * b[i + k] + y * b[i + k + 1] + z * b[i + k + 2] + w * b[i + k + 3]); \
    } \
  }
static inline void plain_store(uniform float* uniform to, float values) { to[programIndex] = values; }
MATRICES(matrices, plain_store)
MATRICES(matrices_streamed, streaming_store)
#endif

static inline unsigned int64 hash(unsigned int64 key) {
  unsigned int64 h = key * 0xC2B2AE3D27D4EB4Full;
  h = 0x27D4EB2F165667CDull ^ (((h << 31) | (h >> 33)) * 0x9E3779B185EBCA87ull);
  h = ((h << 27) | (h >> 37)) * 0x9E3779B185EBCA87ull + 0x85EBCA77C2B2AE63ull;
  h = (h ^ (h >> 33)) * 0xC2B2AE3D27D4EB4Full;
  h = (h ^ (h >> 29)) * 0x165667B19E3779F9ull;
  return h ^ (h >> 32);
}

PEER(hash) OUT(unsigned int64, o), IN(unsigned int64, key)) {
  foreach (i = first ... end) {
    o[i] = hash(key[i]);
  }
}

PEER(hash_streamed) OUT(unsigned int64, o), IN(unsigned int64, key)) {
  EACH_VECTOR(i) streaming_store(o + i, hash(key[i + programIndex]));
}
