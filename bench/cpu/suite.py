"""Times the benchmark kernels on the `cpu` device beside their peers, and writes tables and a chart."""

import argparse
import functools
import importlib
import multiprocessing
import os
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
import report
import with_numpy
import workloads
from native import MissingPeerError
from timing import Way, race, seconds_of
from with_bridle import Job, library
from workloads import FIVE, TEN, Run, Workload

PEERS = {"ispc": "ISPC", "drjit": "Dr.Jit", "numba": "Numba", "numpy": "NumPy", "wasmtime": "Wasmtime"}
FIRST_ELEMENTS = 1000
FIRST_OPS = 10**6
FIRST_TRIES = 7


class NumPyPeer:
    version = np.__version__

    def ways(self, work: Workload, threads: int) -> dict[str, Run]:
        run = functools.partial(getattr(with_numpy, work.name), work.output, *work.inputs)
        return {"": run} if threads == 1 else {}


def load_peers(names: list[str], folder: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """Those that can be had, and why the others cannot."""
    peers, missing = {}, {}
    for name in names:
        try:
            peers[PEERS[name]] = (
                NumPyPeer() if name == "numpy" else importlib.import_module(f"with_{name}").Peer(folder)
            )
        except (ImportError, MissingPeerError) as error:
            missing[PEERS[name]] = str(error)
    return peers, missing


def time_first_result(folder: Path, name: str, count: int) -> tuple[float, int]:
    work, loaded, jobs = workloads.make(name, count), library(folder, "bridle"), []

    def first_run() -> None:
        jobs.append(Job(loaded, work))
        jobs[0].run(0, b"auto")

    seconds = seconds_of(first_run)
    work.check("Bridle", lambda: jobs[0].run(0, b"auto"), is_peer=False)
    return seconds, jobs[0].work.value


def first_result_seconds(folder: Path, name: str) -> float:
    """Each try is in a new process, in which Bridle has done nothing yet."""
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        count = FIRST_ELEMENTS
        while (work := pool.apply(time_first_result, (folder, name, count))[1]) > 1.1 * FIRST_OPS:
            count = max(count * FIRST_OPS // work, int(0.9 * count * (FIRST_OPS / work) ** 0.5))
        return statistics.median(
            pool.apply(time_first_result, (folder, name, count))[0] for _ in range(FIRST_TRIES)
        )


def measure(work: Workload, threads: int, peers: dict[str, Any], folder: Path, rounds: int) -> list[Way]:
    builds = {"Bridle": "bridle", "Unguarded": "unguarded"} if threads == 1 else {"Bridle": "bridle"}
    ways = [
        Way(name, "", functools.partial(Job(library(folder, build), work).run, threads), is_peer=False)
        for name, build in builds.items()
    ]
    for name, peer in peers.items():
        ways += [Way(name, detail, run, is_peer=True) for detail, run in peer.ways(work, threads).items()]
    for way in ways:  # This also compiles, touches the output and starts the threads.
        work.check(f"{way.contender} {way.detail}".strip(), way.run, way.is_peer)
    race(ways, rounds, threads)
    for way in ways:
        way.run = tuple  # Frees its arrays.
    return ways


def main() -> None:
    sizes = TEN | FIVE
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", metavar="KERNEL", help=f"of {', '.join(sizes)}; all by default")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))}))
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[2] / "build/bench/cpu")
    options = parser.parse_args()
    if unknown := set(options.kernels) - set(sizes):
        parser.error(f"there is no kernel {', '.join(sorted(unknown))}")
    names, folder = options.kernels or list(sizes), options.folder

    first_seconds = {name: first_result_seconds(folder, name) for name in names}
    peers, missing = load_peers(options.peers, folder)
    rows = []
    for name in names:
        print(f"timing {name}", file=sys.stderr)
        work = workloads.make(name, sizes[name])
        ways = {threads: measure(work, threads, peers, folder, options.rounds) for threads in options.threads}
        rows.append(report.Row(name, work.elements, work.moved_bytes, first_seconds[name], ways))
    text = report.tables(rows, {name: peer.version for name, peer in peers.items()}, missing)
    print(text)
    (folder / "speed.md").write_text(text)
    try:
        importlib.import_module("chart").draw(rows, folder / "speed.png")
    except ImportError as error:
        print(f"There is no chart: {error}")
    else:
        print(f"The tables and a chart are in {folder}, as speed.md and speed.png")


if __name__ == "__main__":
    main()
