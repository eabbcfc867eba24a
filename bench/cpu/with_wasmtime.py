"""Wasmtime with fuel on: another way to run code that nobody trusts. An instance has one thread."""

import importlib.metadata
from pathlib import Path
from typing import Any

import numpy as np
import wasmtime
from native import HERE, made, program
from workloads import Run, Workload

_PAGE = 2**16


class Peer:
    version = importlib.metadata.version("wasmtime")

    def __init__(self, folder: Path) -> None:
        flags = "--target=wasm32-wasi -O3 -msimd128 -mnontrapping-fptoint -fno-math-errno"
        flags += " -nostartfiles -Wl,--no-entry"
        code = made(folder / "peers.wasm", [HERE / "peers.c"], program("clang-19"), *flags.split())
        config = wasmtime.Config()
        config.consume_fuel = True
        self._engine = wasmtime.Engine(config)
        self._module = wasmtime.Module.from_file(self._engine, str(code))

    def ways(self, work: Workload, threads: int) -> dict[str, Run]:
        """The arrays lie in its memory beforehand."""
        if threads > 1:
            return {}
        store = wasmtime.Store(self._engine)
        exports: Any = wasmtime.Instance(store, self._module, []).exports(store)
        memory, arrays = exports["memory"], (work.output, *work.inputs)
        places = [memory.grow(store, each.nbytes // _PAGE + 1) * _PAGE for each in arrays]
        whole = memory.get_buffer_ptr(store)
        copies = [
            np.frombuffer(whole, each.dtype, each.size, place)
            for each, place in zip(arrays, places, strict=True)
        ]
        for copy, array in zip(copies, arrays, strict=True):
            copy[:] = array.reshape(-1)

        def run() -> Any:
            store.set_fuel(2**62)
            return copies[0][: exports[work.name](store, work.elements, *places) or None]

        return {"": run}
