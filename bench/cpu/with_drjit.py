"""The kernels in Dr.Jit, on its LLVM backend. Inputs and results lie in its own arrays."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from native import MissingPeerError
from with_numpy import XXH64_PRIMES
from workloads import Run, Workload

os.environ.setdefault("DRJIT_LIBLLVM_PATH", "libLLVM.so.19.1")

import drjit as dr  # noqa: E402
from drjit.llvm import Array3f, Array4f, Bool, Float, Int, Matrix4f, UInt, UInt64  # noqa: E402


class Peer:
    version: str = dr.__version__

    def __init__(self, folder: Path) -> None:
        if not dr.has_backend(dr.JitBackend.LLVM):
            raise MissingPeerError("it finds no LLVM")
        dr.set_flag(dr.JitFlag.FastMath, False)

    def ways(self, work: Workload, threads: int) -> dict[str, Run]:
        dr.set_thread_count(threads)
        kinds = {
            "f4": Float,
            "u4": UInt,
            "u8": UInt64,
            "u1": UInt,
        }  # It has no bytes, so they go four to a word.
        inputs = [
            kinds[each.dtype.str[1:]](each.reshape(-1).view(np.uint32 if each.itemsize == 1 else each.dtype))
            for each in work.inputs
        ]

        def run() -> Any:
            result = globals()[work.name](work.elements, *inputs)
            dr.eval(result)
            dr.sync_thread()
            return result

        return {"": run}


def triad(count: int, a: Any, b: Any) -> Any:
    return dr.fma(b, 2, a)


def black_scholes(count: int, spot: Any, strike: Any, years: Any) -> Any:
    def cdf(d: Any) -> Any:
        k = 1 / dr.fma(dr.abs(d), 0.2316419, 1)
        poly = Float(1.330274429)
        for coefficient in -1.821255978, 1.781477937, -0.356563782, 0.31938153:
            poly = dr.fma(poly, k, coefficient)
        tail = 0.39894228 * dr.exp(-0.5 * d * d) * poly * k
        return dr.select(d > 0, 1 - tail, tail)

    spread = 0.3 * dr.sqrt(years)
    d = dr.fma(years, 0.065, dr.log(spot / strike)) / spread
    return spot * cdf(d) - strike * dr.exp(-0.02 * years) * cdf(d - spread)


def mandelbrot(count: int) -> Any:
    i = dr.arange(Int, count)
    cx, cy = Float(i & 2047) * (3 / 2048) - 2, Float(i >> 11) * (3 / 2048) - 1.5
    return dr.while_loop(
        (dr.zeros(Float, count), dr.zeros(Float, count), dr.zeros(Int, count)),
        lambda x, y, turns: (turns < 256) & (x * x + y * y <= 4),
        lambda x, y, turns: (x * x - y * y + cx, dr.fma(x + x, y, cy), turns + 1),
    )[2]


def _repeated(turns: int, step: Any, first: Any) -> Any:
    return dr.while_loop((UInt(0), first), lambda k, _: k < turns, lambda k, value: (k + 1, step(k, value)))[
        1
    ]


def sines(count: int) -> Any:
    return _repeated(1000, lambda _, angle: dr.sin(angle), dr.arange(Float, count))


def collatz(count: int, start: Any) -> Any:
    return dr.while_loop(
        (UInt(start), dr.zeros(Int, count)),
        lambda n, steps: (n != 1) & (steps < 1000),
        lambda n, steps: (dr.select(n & 1 == 1, 3 * n + 1, n >> 1), steps + 1),
    )[1]


def blur(count: int, image: Any) -> Any:
    side, i, total = math.isqrt(count), dr.arange(Int, count), Float(0)
    for dy, dx in np.ndindex(5, 5):
        y, x = dr.clip(i // side + (dy - 2), 0, side - 1), dr.clip(i % side + (dx - 2), 0, side - 1)
        total += dr.gather(Float, image, y * side + x)
    return total * 0.04


def nbody(count: int, body: Any) -> Any:
    own = dr.gather(Array4f, body, dr.arange(UInt, count)).xyz

    def pulled(j: Any, pull: Any) -> Any:
        other = dr.gather(Array4f, body, j)
        d = other.xyz - own
        r2 = dr.dot(d, d) + 0.01
        return dr.fma(d, other.w / (r2 * dr.sqrt(r2)), pull)

    return dr.ravel(_repeated(count, pulled, dr.zeros(Array3f, count)))


def sum(count: int, a: Any) -> Any:
    return dr.sum(a)


def histogram(count: int, words: Any) -> Any:
    counts = dr.zeros(UInt, 256)
    for shift in 0, 8, 16, 24:
        dr.scatter_add(counts, 1, words >> shift & 255, mode=dr.ReduceMode.Expand)
    return counts


def filter(count: int, a: Any) -> Any:
    return dr.gather(Float, a, dr.compress(a > 0.5))


def gelu(count: int, x: Any) -> Any:
    return x / (1 + dr.exp(-1.59576912 * dr.fma(0.044715 * x * x, x, x)))


def kepler(count: int, mean: Any, e: Any) -> Any:
    def turn(anomaly: Any, k: Any, _: Any) -> Any:
        sine, cosine = dr.sincos(anomaly)
        step = (dr.fma(-e, sine, anomaly) - mean) / dr.fma(-e, cosine, 1)
        return anomaly - step, k + 1, dr.abs(step) >= 1e-4

    first = (dr.select(e > 0.8, math.pi, mean), UInt(0), Bool(True))
    return dr.while_loop(first, lambda _, k, goes_on: goes_on & (k < 20), turn)[0]


def noise(count: int) -> Any:
    def corner(x: Any, y: Any) -> Any:
        h = x * 0x9E3779B1 ^ y * 0x85EBCA77
        return Float(Int((h ^ h >> 15) * 0x2C1B3C6D >> 8)) * (1 / 16777216)

    def mix(a: Any, b: Any, t: Any) -> Any:
        return dr.fma(b - a, t * t * dr.fma(t, -2, 3), a)

    side, i, total = math.isqrt(count), dr.arange(Int, count), Float(0)
    for octave in range(4):
        x, y = (Float(index) * 2.0 ** (octave - 6) for index in (i % side, i // side))
        column, row, u, v = UInt(Int(x)), UInt(Int(y)), x - dr.floor(x), y - dr.floor(y)
        top, bottom = (mix(corner(column, each), corner(column + 1, each), u) for each in (row, row + 1))
        total = dr.fma(mix(top, bottom, v), 0.5 ** (octave + 1), total)
    return total


def matrices(count: int, a: Any, b: Any) -> Any:
    i, result = dr.arange(UInt, count), dr.empty(Float, 16 * count)
    dr.scatter(result, dr.gather(Matrix4f, b, i) @ dr.gather(Matrix4f, a, i), i)
    return result


def hash(count: int, key: Any) -> Any:
    p1, p2, p3, p4, p5 = map(UInt64, XXH64_PRIMES)
    h = key * p2
    h = (p5 + 8) ^ (h << 31 | h >> 33) * p1
    h = (h << 27 | h >> 37) * p1 + p4
    h = (h ^ h >> 33) * p2
    h = (h ^ h >> 29) * p3
    return h ^ h >> 32
