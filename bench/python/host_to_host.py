"""Times a triad on a GPU, from NumPy arrays to a NumPy array, beside CuPy."""

import importlib
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bridle
import numpy as np

ELEMENTS = 2**28
ROUNDS = 7


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    kept = call()
    seconds = time.perf_counter() - start
    del kept
    return seconds


def compare_host_to_host() -> None:
    try:
        cupy = importlib.import_module("cupy")
        cupy.zeros(1)
    except (ImportError, RuntimeError) as error:
        print(f"The triad from host to host did not run, since it needs CuPy and a GPU: {error}")
        return
    kernel = bridle.compile((Path(__file__).parents[1] / "kernels" / "triad.bridle").read_text())
    fused = cupy.ElementwiseKernel("float32 a, float32 b", "float32 o", "o = a + 2 * b", "triad")
    random = np.random.default_rng(1)
    a, b = (random.random(ELEMENTS, np.float32) for _ in range(2))
    o = np.ones_like(a)
    cases: dict[str, tuple[Callable[[], Any], ...]] = {
        "into an array that is there": (
            lambda: kernel.run({"a": a, "b": b, "o": o}, device="gpu")["o"],
            lambda: fused(cupy.asarray(a), cupy.asarray(b)).get(out=o),
        ),
        "into a new array": (
            lambda: kernel.run({"a": a, "b": b}, device="gpu")["o"],
            lambda: fused(cupy.asarray(a), cupy.asarray(b)).get(),
        ),
    }
    print(f"{'triad over 2^28 floats, host to host':40}{'Bridle ms':>10}{'CuPy ms':>10}{'ratio':>8}")
    for name, calls in cases.items():
        for call in calls:
            o.fill(0)
            if not np.array_equal(call(), a + 2 * b):
                raise SystemExit("a triad is wrong")
        times = [[seconds_of(call) for call in calls] for _ in range(ROUNDS)]
        own, peer = (statistics.median(each) for each in zip(*times, strict=True))
        print(f"{name:40}{own * 1e3:10.1f}{peer * 1e3:10.1f}{own / peer:8.2f}")


if __name__ == "__main__":
    compare_host_to_host()
