"""Times formulas beside NumExpr, in one process and with the same threads."""

import math
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import bridle
import numexpr
import numpy as np

LARGE = (10_000, 1000)
TILE = (256, 256)
FORMULAS = {
    "linear": "2*a + 3*b",
    "polynomial": "0.25*a**3 + 0.75*a**2 - 1.5*a - 2",
    "ndvi": "(nir - red) / (nir + red)",
    "mask": "(a*b - 4.1*a > 2.5*b) & (c < 0.5)",
    "choice": "where(a > 0, sqrt(a) * b, log1p(c))",
    "trigonometry": "sin(a)**2 + cos(b)**2",
    "gaussian": "exp(-(x*x + y*y) / 2)",
    "integers": "(k // 7 + k % 13) ^ (k >> 3)",
    "broadcast": "(a - mean) / deviation",
    "sum": "sum((a - b)**2)",
}

Values = dict[str, np.ndarray[Any, Any]]


def make_values(shape: tuple[int, int]) -> Values:
    random = np.random.default_rng(0)
    return {
        "a": random.normal(size=shape),
        "b": random.normal(size=shape),
        "c": random.random(shape),
        "x": random.standard_normal(shape, np.float32),
        "y": random.standard_normal(shape, np.float32),
        "nir": random.integers(1, 10_000, shape, np.uint16),
        "red": random.integers(1, 10_000, shape, np.uint16),
        "k": random.integers(-(10**6), 10**6, shape, np.int32),
        "mean": random.normal(size=shape[1]),
        "deviation": random.uniform(1, 2, (shape[0], 1)),
    }


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def best_times(calls: list[Callable[[], object]], rounds: int) -> list[float]:
    """The contenders take turns, so that a busy machine slows them alike."""
    times = [[milliseconds(call) for call in calls] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def compare_formulas(threads: int, rounds: int) -> None:
    large, tile = make_values(LARGE), make_values(TILE)
    numexpr.set_num_threads(threads)
    evaluate = partial(bridle.evaluate, threads=threads, origin="ai")
    print(f"In ms, with {threads} thread(s) each: {math.prod(LARGE):,} values, the best of {rounds};")
    print(f"and a new formula on a {TILE[0]} x {TILE[1]} tile, the median")
    print(f"{'':14}{'NumExpr':>9}{'Bridle':>9}{'faster':>9}{'out=':>9}{'new':>9}")
    ratios = []
    for name, formula in FORMULAS.items():
        peer, ours = partial(numexpr.evaluate, formula, large), partial(evaluate, formula, large)
        out = peer()
        np.testing.assert_allclose(ours(), out, 1e-6 if out.dtype == np.float32 else 1e-11, strict=True)
        theirs, mine = best_times([peer, ours], rounds)
        theirs_in_place, mine_in_place = best_times([partial(peer, out=out), partial(ours, out=out)], rounds)
        ratios.append((theirs / mine, theirs_in_place / mine_in_place))
        # Formulas are kept by their text.
        texts = [formula + " " * (turn + 1) for turn in range(rounds)]
        new = statistics.median(milliseconds(partial(evaluate, text, tile)) for text in texts)
        print(f"{name:14}{theirs:9.1f}{mine:9.1f}{ratios[-1][0]:8.1f}x{ratios[-1][1]:8.1f}x{new:9.1f}")
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"{'geometric mean':32}" + "".join(f"{mean:8.1f}x" for mean in means))
