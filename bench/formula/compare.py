"""Times formulas beside NumExpr, in one process and with the same threads."""

import argparse
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numexpr
import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests" / "formula"))

from driver import Driver  # noqa: E402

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


def compare_large(threads: int, rounds: int) -> None:
    driver, values = Driver(), make_values(LARGE)
    print(f"{math.prod(LARGE):,} values, {threads} thread(s), the best of {rounds}, in ms")
    print(
        f"{'':14}{'a new array':^27}{'out=':^27}\n{'':14}" + f"{'NumExpr':>9}{'Bridle':>9}{'faster':>9}" * 2
    )
    ratios = []
    for name, formula in FORMULAS.items():
        peer = partial(numexpr.evaluate, formula, values)
        ours = partial(driver.borrow, formula, values, threads=threads)
        out = peer()
        np.testing.assert_allclose(ours(), out, 1e-6 if out.dtype == np.float32 else 1e-11, strict=True)
        times = best_times([peer, ours], rounds) + best_times(
            [partial(peer, out=out), partial(ours, out=out)], rounds
        )
        pairs = [times[:2], times[2:]]
        ratios.append([theirs / mine for theirs, mine in pairs])
        print(
            f"{name:14}" + "".join(f"{theirs:9.1f}{mine:9.1f}{theirs / mine:8.1f}x" for theirs, mine in pairs)
        )
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"{'geometric mean':14}" + "".join(f"{mean:26.1f}x" for mean in means))


def compare_new(threads: int, rounds: int) -> None:
    driver, values = Driver(), make_values(TILE)
    print(f"\nA new formula on a {TILE[0]} x {TILE[1]} tile, the median of {rounds}, in ms")
    print(f"{'':14}{'NumExpr':>9}{'Bridle':>9}  device")
    for name, formula in FORMULAS.items():
        # Both sides keep formulas by their text.
        texts = [formula + " " * (turn + 1) for turn in range(rounds)]
        theirs = statistics.median(milliseconds(partial(numexpr.evaluate, text, values)) for text in texts)
        mine = statistics.median(
            milliseconds(partial(driver.borrow, text, values, threads=threads)) for text in texts
        )
        print(f"{name:14}{theirs:9.2f}{mine:9.2f}  {driver.device}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    numexpr.set_num_threads(options.threads)
    compare_large(options.threads, options.rounds)
    compare_new(options.threads, options.rounds)


if __name__ == "__main__":
    main()
