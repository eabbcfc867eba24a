"""The kernels in NumPy. Each takes its output first, and computes in its arrays' types."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
XXH64_PRIMES = (
    0x9E3779B185EBCA87,
    0xC2B2AE3D27D4EB4F,
    0x165667B19E3779F9,
    0x85EBCA77C2B2AE63,
    0x27D4EB2F165667C5,
)


def triad(o: Array, a: Array, b: Array) -> Any:
    return np.add(a, np.multiply(b, 2, out=o), out=o)


def black_scholes(o: Array, spot: Array, strike: Array, years: Array) -> Any:
    def cdf(d: Array) -> Array:
        k = 1 / (1 + 0.2316419 * np.abs(d))
        poly = k * (
            0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
        )
        tail = 0.39894228 * np.exp(-0.5 * d * d) * poly
        return np.where(d > 0, 1 - tail, tail)

    spread = 0.3 * np.sqrt(years)
    d = (np.log(spot / strike) + (0.02 + 0.5 * 0.3 * 0.3) * years) / spread
    return np.subtract(spot * cdf(d), strike * np.exp(-0.02 * years) * cdf(d - spread), out=o)


def mandelbrot(o: Array) -> Any:
    """Always in f32, since the orbits are chaotic. Points that have left are dropped."""
    live = np.arange(o.size, dtype="i4")
    pitch = np.float32(3 / 2048)
    cx, cy = (live % 2048).astype("f4") * pitch - 2, (live // 2048).astype("f4") * pitch - 1.5
    x, y = np.zeros((2, o.size), "f4")
    o[:] = 256
    for turn in range(256):
        xx, yy = x * x, y * y
        if (leaves := xx + yy > 4).any():
            o[live[leaves]] = turn
            stays = ~leaves
            live, x, y, xx, yy, cx, cy = (each[stays] for each in (live, x, y, xx, yy, cx, cy))
        x, y = xx - yy + cx, (x + x) * y + cy
    return o


def sines(o: Array) -> Any:
    o[:] = np.arange(o.size)
    for _ in range(1000):
        np.sin(o, out=o)
    return o


def collatz(o: Array, start: Array) -> Any:
    live, n = np.arange(o.size, dtype="i4"), start
    o[:] = 1000
    for step in range(1000):
        if (ends := n == 1).any():
            o[live[ends]] = step
            live, n = live[~ends], n[~ends]
        n = np.where(n & 1, 3 * n + 1, n >> 1)
    return o


def blur(o: Array, image: Array) -> Any:
    padded = np.pad(image, 2, "edge")
    o[:] = 0
    for dy, dx in np.ndindex(5, 5):
        o += padded[dy : dy + o.shape[0], dx : dx + o.shape[1]]
    return np.multiply(o, 0.04, out=o)


def nbody(o: Array, body: Array) -> Any:
    places, mass = np.ascontiguousarray(body[:, :3].T), body[:, 3].copy()
    for i in range(len(body)):
        d = places - places[:, i : i + 1]
        r2 = np.einsum("ij,ij->j", d, d) + 0.01
        o[i] = d @ (mass / (r2 * np.sqrt(r2)))
    return o


def sum(o: Array, a: Array) -> Any:
    return a.sum()


def histogram(o: Array, sample: Array) -> Any:
    o[:] = 0
    for first in range(0, sample.size, 2**16):  # It widens its input first, which should stay in the cache.
        o += np.bincount(sample[first : first + 2**16], minlength=256)
    return o


def filter(o: Array, a: Array) -> Any:
    return np.compress(a > 0.5, a)


def gelu(o: Array, x: Array) -> Any:
    return np.multiply(0.5 * x, 1 + np.tanh(0.79788456 * (x + 0.044715 * x * x * x)), out=o)


def kepler(o: Array, mean: Array, e: Array) -> Any:
    live, anomaly = np.arange(o.size), np.where(e > 0.8, np.pi, mean)
    for _ in range(20):
        step = (anomaly - e * np.sin(anomaly) - mean) / (1 - e * np.cos(anomaly))
        o[live] = anomaly = anomaly - step
        stays = np.abs(step) >= 1e-4
        live, anomaly, mean, e = (each[stays] for each in (live, anomaly, mean, e))
    return o


def noise(o: Array) -> Any:
    def corner(x: Array, y: Array) -> Any:
        h = x * 0x9E3779B1 ^ y * 0x85EBCA77
        return ((h ^ h >> 15) * 0x2C1B3C6D >> 8).astype(o.dtype) / 2**24

    o[:] = 0
    for octave in range(4):
        part, whole = np.modf(np.arange(len(o), dtype=o.dtype) * 2.0 ** (octave - 6))
        x, u = whole.astype("u4"), part * part * (3 - 2 * part)
        y, v = x[:, None], u[:, None]
        top, bottom = (corner(x, row) * (1 - u) + corner(x + 1, row) * u for row in (y, y + 1))
        o += 0.5 ** (octave + 1) * (top + (bottom - top) * v)
    return o


def matrices(o: Array, a: Array, b: Array) -> Any:
    return np.matmul(b, a, out=o)  # They are stored by columns.


def hash(o: Array, key: Array) -> Any:
    p1, p2, p3, p4, p5 = XXH64_PRIMES
    h = key * p2
    h = (p5 + 8) ^ (h << 31 | h >> 33) * p1
    h = (h << 27 | h >> 37) * p1 + p4
    h = (h ^ h >> 33) * p2
    h = (h ^ h >> 29) * p3
    return np.bitwise_xor(h, h >> 32, out=o)
