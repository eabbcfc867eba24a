"""ISPC, with each of its widths for this processor."""

import ctypes
import functools
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from native import HERE, made, program
from workloads import Array, Run, Workload

_TARGETS = {
    "avx512bw": ("avx512skx-i32x4", "avx512skx-i32x16", "avx512skx-i16x32", "avx512skx-i8x64"),
    "avx2": ("avx2-i32x4", "avx2-i32x8", "avx2-i32x16", "avx2-i8x32"),
    "sse4_2": ("sse4-i32x4", "sse4-i32x8", "sse4-i8x16"),
    "asimd": ("neon-i32x4", "neon-i32x8"),
}
_TASKS_FOR_EACH_THREAD = 16
_BY_ROWS = ("mandelbrot", "blur", "noise")


class Peer:
    def __init__(self, folder: Path) -> None:
        # Threads that spin would take a core from the next contender.
        os.environ["OMP_WAIT_POLICY"] = "passive"
        ispc = program("ispc", HERE.parents[1] / ".tools/ispc/bin")
        self.version = subprocess.check_output([ispc, "--version"], text=True).split(", ")[1].split()[0]
        flags = Path("/proc/cpuinfo").read_text().split()
        self._builds = {}
        for target in next(targets for flag, targets in _TARGETS.items() if flag in flags):
            # Its defaults are the rules of the comparison: FMA, exact divide and root, its own maths library.
            code = made(
                folder / f"{target}.o",
                [HERE / "peers.ispc"],
                ispc,
                "-O3",
                "--pic",
                "--woff",
                f"--target={target}",
            )
            library = made(
                folder / f"{target}.so", [HERE / "share.c", code], "cc", "-O2", "-shared", "-fPIC", "-fopenmp"
            )
            self._builds[target] = ctypes.CDLL(str(library))

    def ways(self, work: Workload, threads: int) -> dict[str, Run]:
        return {
            f"×{target.rpartition('x')[2]}{note}": _Shared(build, work, threads).way(work.name + suffix)
            for target, build in self._builds.items()
            for suffix, note in (("", ""), ("_streamed", ", streamed"))
            if hasattr(build, f"ispc_{work.name}{suffix}")
        }


class _Shared:
    def __init__(self, build: Any, work: Workload, threads: int) -> None:
        self._build = build
        self._work = work
        self._threads = threads
        self._tasks = 1 if threads == 1 else threads * _TASKS_FOR_EACH_THREAD
        units, grain = (round(work.elements**0.5), 1) if work.name in _BY_ROWS else (work.elements, 64)
        self._edges = np.linspace(0, units, self._tasks + 1).astype("i4")
        self._edges[:-1] -= self._edges[:-1] % grain

    def way(self, name: str) -> Run:
        work = self._work
        if name == "filter":
            return self._filter
        if name not in ("sum", "histogram"):
            return functools.partial(self._share, name, work.output, *work.inputs)
        parts = np.zeros((self._tasks, *work.output.shape), work.output.dtype)
        return lambda: self._share(name, parts, *work.inputs).sum(0)

    def _share(self, name: str, *arrays: Array) -> Array:
        pointers = [*(each.ctypes for each in arrays), None, None, None][:4]
        self._build.share(
            getattr(self._build, f"ispc_{name}"), self._threads, self._tasks, self._edges.ctypes, *pointers
        )
        return arrays[0]

    def _filter(self) -> Array:
        """The result is a new array, as Bridle's is. Several threads must count first."""
        (a,) = self._work.inputs
        places = np.zeros(self._tasks + 1, "i4")
        if self._tasks > 1:
            places[1:] = self._share("count_kept", places[1:], a).cumsum()
        return self._share("filter", np.empty_like(a), a, places[:-1])[: places[-2]]
