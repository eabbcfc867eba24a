"""Times the installed package: `evaluate` beside NumExpr, small calls beside NumPy, and Ctrl-C."""

import argparse
import contextlib
import math
import os
import signal
import statistics
import sys
import threading
import time
import timeit
from functools import partial
from pathlib import Path

import bridle
import numexpr
import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "formula"))

from compare import FORMULAS, LARGE, TILE, best_times, make_values, milliseconds  # noqa: E402

SMALL = """
let a = input(f32); let gain = param(f32); let o = output(f32)
fn element(i) { o[i] = a[i] * gain + 1.0 }"""
ENDLESS = """
let total = reduce(f32, sum); domain(1000000000000)
fn element(i: i64) { total.add(sin(float(i))) }"""


def compare_formulas(threads: int, rounds: int) -> None:
    large, tile = make_values(LARGE), make_values(TILE)
    print(f"In ms, with {threads} thread(s) each: {math.prod(LARGE):,} values, the best of {rounds};")
    print(f"and a new formula on a {TILE[0]} x {TILE[1]} tile, the median")
    print(f"{'':14}{'NumExpr':>9}{'Bridle':>9}{'faster':>9}{'new':>9}")
    ratios = []
    for name, formula in FORMULAS.items():
        peer = partial(numexpr.evaluate, formula, large)
        ours = partial(bridle.evaluate, formula, large, threads=threads, origin="ai")
        expected = peer()
        np.testing.assert_allclose(
            ours(), expected, 1e-6 if expected.dtype == np.float32 else 1e-11, strict=True
        )
        theirs, mine = best_times([peer, ours], rounds)
        ratios.append(theirs / mine)
        # Formulas are kept by their text.
        texts = [formula + " " * (turn + 1) for turn in range(rounds)]
        new = statistics.median(
            milliseconds(partial(bridle.evaluate, text, tile, threads=threads, origin="ai")) for text in texts
        )
        print(f"{name:14}{theirs:9.1f}{mine:9.1f}{theirs / mine:8.1f}x{new:9.1f}")
    print(f"{'geometric mean':14}{statistics.geometric_mean(ratios):26.1f}x")


def compare_small_calls(rounds: int) -> None:
    a = np.arange(100, dtype=np.float32)
    names = {"a": a, "o": a.copy(), "bridle": bridle, "numexpr": numexpr}
    names |= {"kernel": bridle.compile(SMALL), "native": (native := bridle.compile(SMALL))}
    native.run({"a": a, "gain": 3}, device="cpu")
    calls = {
        "kernel(a=a, gain=3.0)": "interpreted",
        "native(a=a, gain=3.0)": "once it has run on cpu",
        "native(a=a, gain=3.0, o=o)": "",
        "native.run({'a': a, 'gain': 3.0})": "",
        "bridle.evaluate('a * 3 + 1', {'a': a})": "",
        "numexpr.evaluate('a * 3 + 1', {'a': a})": "",
        "a * 3 + 1": "NumPy",
    }
    timers = [partial(timeit.Timer(call, globals=names).timeit, 1000) for call in calls]
    print(f"\nIn µs, on {len(a)} values: the best of {20 * rounds} runs of 1,000 calls")
    for (call, note), best in zip(calls.items(), best_times(list(timers), 20 * rounds), strict=True):
        print(f"{call:42}{best:6.1f}  {note}")


def milliseconds_to_interrupt(kernel: bridle.Kernel) -> float:
    sent = []

    def interrupt() -> None:
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Timer(0.1, interrupt).start()
    with contextlib.suppress(KeyboardInterrupt):
        kernel()
    return 1000 * (time.perf_counter() - sent[0])


def time_interrupts(rounds: int) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    kernel = bridle.compile(ENDLESS)
    times = [milliseconds_to_interrupt(kernel) for _ in range(2 * rounds)]
    median, most = statistics.median(times), max(times)
    print(f"\nFrom Ctrl-C to KeyboardInterrupt: a median of {median:.0f} ms, and at most {most:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    numexpr.set_num_threads(options.threads)
    compare_formulas(options.threads, options.rounds)
    compare_small_calls(options.rounds)
    time_interrupts(options.rounds)


if __name__ == "__main__":
    main()
