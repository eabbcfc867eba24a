"""Bridle's side, through jobs.cpp."""

import ctypes
import functools
from pathlib import Path
from typing import Any

import numpy as np
from workloads import Workload


@functools.cache
def library(folder: Path, name: str) -> Any:
    loaded = ctypes.CDLL(str(folder / f"libbench_{name}.so"))
    loaded.job_new.restype = loaded.job_emitted.restype = ctypes.c_void_p
    loaded.job_compile.restype = loaded.job_run.restype = ctypes.c_char_p
    return loaded


class Job:
    """It has a runtime of its own, and no cache on disk."""

    def __init__(self, library: Any, work: Workload) -> None:
        self._library = library
        self._output = work.output
        self._handle = ctypes.c_void_p(library.job_new())
        self.work = ctypes.c_uint64()
        _require(library.job_compile(self._handle, work.source))
        for array in *work.inputs, work.output:
            library.job_bind(self._handle, array.ctypes, array.ctypes.shape, array.ndim)

    def __del__(self) -> None:
        self._library.job_free(self._handle)

    def run(self, threads: int, device: bytes = b"cpu") -> Any:
        _require(self._library.job_run(self._handle, device, threads, ctypes.byref(self.work)))
        count = ctypes.c_uint64()
        emitted = self._library.job_emitted(self._handle, ctypes.byref(count))
        if emitted is None:
            return self._output
        memory = (ctypes.c_char * (count.value * self._output.itemsize)).from_address(emitted)
        return np.frombuffer(memoryview(memory), self._output.dtype)


def _require(failure: bytes | None) -> None:
    if failure is not None:
        raise SystemExit(f"Bridle failed: {failure.decode()}")
