"""Times the installed package: `evaluate` beside NumExpr, small calls beside NumPy, and Ctrl-C."""

import argparse
import contextlib
import os
import signal
import statistics
import threading
import time
import timeit
from functools import partial

import bridle
import numexpr
import numpy as np
from formulas import best_times, compare_formulas
from host_to_host import compare_host_to_host

SMALL = """
let a = input(f32); let gain = param(f32); let o = output(f32)
fn element(i) { o[i] = a[i] * gain + 1.0 }"""
ENDLESS = """
let total = reduce(f32, sum); domain(1000000000000)
fn element(i: i64) { total.add(sin(float(i))) }"""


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
    compare_formulas(options.threads, options.rounds)
    compare_small_calls(options.rounds)
    time_interrupts(options.rounds)
    print()
    compare_host_to_host()


if __name__ == "__main__":
    main()
