"""Each benchmark kernel's data, and how its results are checked."""

import dataclasses
import functools
import math
import mmap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import with_numpy

Array = np.ndarray[Any, np.dtype[Any]]
Run = Callable[[], Any]  # Gives the result, as anything that NumPy can read.

# The usual numbers of elements. The five are of other kinds than the compiler was designed around.
TEN = {
    "triad": 2**25,
    "black_scholes": 2**23,
    "mandelbrot": 2048**2,
    "sines": 10**5,
    "collatz": 2**22,
    "blur": 4096**2,
    "nbody": 8192,
    "sum": 2**25,
    "histogram": 2**26,
    "filter": 2**26,
}
FIVE = {"gelu": 2**24, "kepler": 2**22, "noise": 2048**2, "matrices": 2**20, "hash": 2**24}
STREAMING = ("triad", "blur", "sum", "filter", "matrices", "hash")


def aligned(values: Array) -> Array:
    """A copy in pages of its own, so that no contender's loads straddle cache lines."""
    pages = mmap.mmap(-1, values.nbytes, mmap.MAP_PRIVATE)
    pages.madvise(mmap.MADV_HUGEPAGE)
    copy = np.frombuffer(pages, values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@dataclasses.dataclass
class Workload:
    name: str
    elements: int
    output: Array  # Every contender writes here, unless it makes a new array.
    inputs: list[Array]
    tolerance: float = 0
    peer_strays: float = 0  # The share of a peer's results that may be further off. None of Bridle's may.

    @property
    def source(self) -> bytes:
        return (Path(__file__).parents[1] / "kernels" / f"{self.name}.bridle").read_bytes()

    @functools.cached_property
    def expected(self) -> Array:
        """NumPy's result, with f64 in the place of f32."""
        output, *inputs = (
            each.astype("f8" if each.dtype == "f4" else each.dtype) for each in (self.output, *self.inputs)
        )
        return np.asarray(getattr(with_numpy, self.name)(output, *inputs))

    @property
    def moved_bytes(self) -> int:
        return sum(each.nbytes for each in self.inputs) + self.expected.size * self.output.itemsize

    def check(self, contender: str, run: Run, is_peer: bool) -> None:
        self.output.reshape(-1).view("u1")[:] = 0xFF
        found, wanted = np.asarray(run()).reshape(-1), self.expected.reshape(-1)
        if found.size != wanted.size:
            raise SystemExit(f"{contender} gave {found.size} results for {self.name}, not {wanted.size}")
        right = np.abs(found - wanted) <= self.tolerance if self.tolerance else found == wanted
        if (wrong := right.size - np.count_nonzero(right)) > self.peer_strays * is_peer * right.size:
            raise SystemExit(f"{contender} got {wrong} of {right.size} results of {self.name} wrong")


def make(name: str, count: int) -> Workload:
    random = np.random.default_rng(1)
    square = (math.isqrt(count),) * 2

    def floats(low: float, high: float, shape: Any = count) -> Array:
        return np.asarray(low + (high - low) * random.random(shape, np.float32))

    def work(shape: Any, dtype: str, *inputs: Array, **margins: float) -> Workload:
        elements = math.prod(square) if shape is square else count
        return Workload(
            name, elements, aligned(np.zeros(shape, dtype)), list(map(aligned, inputs)), **margins
        )

    makers: dict[str, Callable[[], Workload]] = {
        "triad": lambda: work(count, "f4", floats(-1, 1), floats(-1, 1), tolerance=2e-7),
        "black_scholes": lambda: work(
            count, "f4", floats(5, 30), floats(1, 100), floats(0.25, 10), tolerance=1e-4
        ),
        # FMA moves the chaotic orbits at the set's edge.
        "mandelbrot": lambda: work(count, "i4", peer_strays=0.01),
        # A peer's first sine may be coarse at large angles, which shows near multiples of pi.
        "sines": lambda: work(count, "f4", tolerance=2e-5, peer_strays=0.2),
        "collatz": lambda: work(count, "i4", random.integers(1, count + 1, count, "u4")),
        "blur": lambda: work(square, "f4", floats(0, 1, square), tolerance=1e-6),
        # Thousands of roundings, in sums of up to 10,000.
        "nbody": lambda: work((count, 3), "f4", floats(0, 1, (count, 4)), tolerance=0.1),
        # For a peer, each of whose lanes rounds millions of sums of about 1,000.
        "sum": lambda: work((), "f4", floats(-1, 1), tolerance=1),
        "histogram": lambda: work(256, "i8", random.integers(0, 256, count, "u1")),
        "filter": lambda: work(count, "f4", floats(0, 1)),
        "gelu": lambda: work(count, "f4", floats(-5, 5), tolerance=2e-6),
        "kepler": lambda: work(count, "f4", floats(0, 6.28), floats(0, 0.9), tolerance=2e-5),
        "noise": lambda: work(square, "f4", tolerance=1e-6),
        "matrices": lambda: work((count, 4, 4), "f4", *floats(-1, 1, (2, count, 4, 4)), tolerance=1e-6),
        "hash": lambda: work(count, "u8", random.integers(0, 2**64, count, "u8")),
    }
    return makers[name]()
