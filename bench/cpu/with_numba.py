"""The kernels in Numba, each compiled for one thread and for all."""

import functools
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import prange
from with_numpy import XXH64_PRIMES
from workloads import Array, Run, Workload

# As for every peer: FMA, and exact divide and root. Sums may be reordered too.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy"}
_inlined: Any = functools.partial(numba.njit, inline="always", **_OPTIONS)
f32, i32, u32, u64 = np.float32, np.int32, np.uint32, np.uint64
P1, P2, P3, P4, P5 = map(u64, XXH64_PRIMES)
_PARTS = 64


class Peer:
    version: str = numba.__version__

    def __init__(self, folder: Path) -> None:
        # Its other thread pools spin, and would take a core from the next contender.
        numba.config.THREADING_LAYER = "workqueue"

    def ways(self, work: Workload, threads: int) -> dict[str, Run]:
        name = "filter_in_parts" if work.name == "filter" and threads > 1 else work.name
        compiled = numba.njit(parallel=threads > 1, **_OPTIONS)(globals()[name])
        if threads > 1:
            numba.set_num_threads(threads)
        return {"": functools.partial(compiled, work.output, *work.inputs)}


def triad(o: Array, a: Array, b: Array) -> Any:
    for i in prange(o.size):
        o[i] = a[i] + f32(2) * b[i]
    return o


@_inlined
def _cdf(d: Any) -> Any:
    k = f32(1) / (f32(1) + f32(0.2316419) * abs(d))
    poly = f32(1.781477937) + k * (f32(-1.821255978) + k * f32(1.330274429))
    poly = k * (f32(0.31938153) + k * (f32(-0.356563782) + k * poly))
    tail = f32(0.39894228) * np.exp(f32(-0.5) * d * d) * poly
    return f32(1) - tail if d > 0 else tail


def black_scholes(o: Array, spot: Array, strike: Array, years: Array) -> Any:
    for i in prange(o.size):
        spread = f32(0.3) * np.sqrt(years[i])
        d = (np.log(spot[i] / strike[i]) + f32(0.065) * years[i]) / spread
        o[i] = spot[i] * _cdf(d) - strike[i] * np.exp(f32(-0.02) * years[i]) * _cdf(d - spread)
    return o


def mandelbrot(o: Array) -> Any:
    for k in prange(2048):
        row = k * 331 % 2048  # Threads take equal ranges, so the slow rows are spread among them.
        cy = f32(row) * f32(3 / 2048) - f32(1.5)
        for column in range(2048):
            cx = f32(column) * f32(3 / 2048) - f32(2)
            x, y, turns = f32(0), f32(0), 0
            while turns < 256 and x * x + y * y <= f32(4):
                x, y, turns = x * x - y * y + cx, (x + x) * y + cy, turns + 1
            o[row * 2048 + column] = turns
    return o


def sines(o: Array) -> Any:
    """In blocks, so that the sines do not wait for each other."""
    for block in prange(o.size // 100):
        angles = np.arange(100 * block, 100 * block + 100).astype(f32)
        for _ in range(1000):
            for k in range(100):
                angles[k] = np.sin(angles[k])
        o[100 * block : 100 * block + 100] = angles
    return o


def collatz(o: Array, start: Array) -> Any:
    for i in prange(o.size):
        n, steps = start[i], 0
        while n != 1 and steps < 1000:
            n, steps = u32(3 * n + 1 if n & 1 else n >> 1), steps + 1
        o[i] = steps
    return o


def blur(o: Array, image: Array) -> Any:
    height, width = o.shape
    for y in prange(height):
        out = o[y]
        out[:] = 0
        for dy in range(-2, 3):
            row = image[min(max(y + dy, 0), height - 1)]
            for x in range(width - 4):
                out[x + 2] += row[x] + row[x + 1] + row[x + 2] + row[x + 3] + row[x + 4]
            for x in (0, 1, width - 2, width - 1):
                for dx in range(-2, 3):
                    out[x] += row[min(max(x + dx, 0), width - 1)]
        for x in range(width):
            out[x] *= f32(0.04)
    return o


def nbody(o: Array, body: Array) -> Any:
    x, y, z, mass = body[:, 0].copy(), body[:, 1].copy(), body[:, 2].copy(), body[:, 3].copy()
    for i in prange(len(o)):
        pull_x, pull_y, pull_z = f32(0), f32(0), f32(0)
        for j in range(len(o)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            r2 = dx * dx + dy * dy + dz * dz + f32(0.01)
            strength = mass[j] / (r2 * np.sqrt(r2))
            pull_x += dx * strength
            pull_y += dy * strength
            pull_z += dz * strength
        o[i, 0], o[i, 1], o[i, 2] = pull_x, pull_y, pull_z
    return o


def sum(o: Array, a: Array) -> Any:
    total = f32(0)
    for i in prange(a.size):
        total += a[i]
    return total


def histogram(o: Array, sample: Array) -> Any:
    parts = sample.reshape(_PARTS, -1, 4)
    bins = np.zeros((_PARTS, 4, 256), i32)
    for part in prange(_PARTS):
        own, values = bins[part], parts[part]
        for i in range(len(values)):
            for copy in range(4):
                own[copy, values[i, copy]] += 1
    return bins.reshape(-1, 256).sum(0)


def filter(o: Array, a: Array) -> Any:
    kept, taken = np.empty_like(a), u64(0)
    for value in a:
        kept[taken] = value
        taken += u64(value > f32(0.5))
    return kept[:taken]


def filter_in_parts(o: Array, a: Array) -> Any:
    parts = a.reshape(_PARTS, -1)
    counts = np.zeros(_PARTS + 1, np.int64)
    for part in prange(_PARTS):
        count = 0
        for i in range(parts.shape[1]):
            count += parts[part, i] > f32(0.5)
        counts[part + 1] = count
    places = counts.cumsum()
    kept = np.empty(places[-1], f32)
    for part in prange(_PARTS):
        taken, end = u64(places[part]), u64(places[part + 1])
        for value in parts[part]:
            if taken == end:
                break
            kept[taken] = value
            taken += u64(value > f32(0.5))
    return kept


def gelu(o: Array, a: Array) -> Any:
    for i in prange(o.size):
        x = a[i]
        o[i] = x / (f32(1) + np.exp(f32(-1.59576912) * (x + f32(0.044715) * x * x * x)))
    return o


def kepler(o: Array, mean: Array, e: Array) -> Any:
    for i in prange(o.size):
        anomaly = f32(np.pi) if e[i] > f32(0.8) else mean[i]
        for _ in range(20):
            step = (anomaly - e[i] * np.sin(anomaly) - mean[i]) / (f32(1) - e[i] * np.cos(anomaly))
            anomaly -= step
            if abs(step) < f32(1e-4):
                break
        o[i] = anomaly
    return o


@_inlined
def _corner(x: Any, y: Any) -> Any:
    h = u32(u32(x) * u32(0x9E3779B1)) ^ u32(u32(y) * u32(0x85EBCA77))
    return f32(i32(u32(u32(h ^ h >> u32(15)) * u32(0x2C1B3C6D)) >> u32(8))) * f32(1 / 16777216)


@_inlined
def _mix(a: Any, b: Any, t: Any) -> Any:
    return a + (b - a) * (t * t * (f32(3) - f32(2) * t))


def noise(o: Array) -> Any:
    for y in prange(len(o)):
        out = o[y]
        out[:] = 0
        for octave in range(4):
            frequency, amplitude = f32(2.0 ** (octave - 6)), f32(0.5 ** (octave + 1))
            row = i32(f32(y) * frequency)
            v = f32(y) * frequency - f32(row)
            for x in range(len(out)):
                column = i32(f32(i32(x)) * frequency)
                u = f32(i32(x)) * frequency - f32(column)
                top = _mix(_corner(column, row), _corner(column + 1, row), u)
                out[x] += amplitude * _mix(
                    top, _mix(_corner(column, row + 1), _corner(column + 1, row + 1), u), v
                )
    return o


def matrices(o: Array, a: Array, b: Array) -> Any:
    out, left, right = o.reshape(-1, 16), a.reshape(-1, 16), b.reshape(-1, 16)
    for i in prange(len(o)):
        for column in range(4):
            for row in range(4):
                total = f32(0)
                for k in range(4):
                    total += left[i, 4 * k + row] * right[i, 4 * column + k]
                out[i, 4 * column + row] = total
    return o


def hash(o: Array, key: Array) -> Any:
    for i in prange(o.size):
        h = key[i] * P2
        h = (P5 + u64(8)) ^ (h << u64(31) | h >> u64(33)) * P1
        h = (h << u64(27) | h >> u64(37)) * P1 + P4
        h = (h ^ h >> u64(33)) * P2
        h = (h ^ h >> u64(29)) * P3
        o[i] = h ^ h >> u64(32)
    return o
