"""From what the portions made to the caller's results."""

import dataclasses
import functools
import itertools
import uuid
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from distributed import Future

from .. import _core
from .._dtypes import Array
from .._kernel import Kernel
from .._records import is_record, structured
from .._reports import Declaration, Estimate
from . import _worker
from ._geometry import Chunks, portions_of
from ._worker import Account, Source


@dataclasses.dataclass
class Assembly:
    """For a job that has succeeded."""

    client: Any
    kernel: Kernel
    source: Source
    estimate: Estimate
    chunks: Chunks
    accounts: Sequence[Account]

    def result(self, declared: Declaration, futures: list[Future[Any]]) -> Any:
        name = declared.name
        if declared.kind in ("reduce", "scatter"):
            return _core.result_of(self.kernel._native, name, futures[0].result())
        if declared.kind == "emit":
            counts = [account.emitted_counts[name] for account in self.accounts]
            kept = [k for k, count in enumerate(counts) if count > 0] or [0]
            return _array_of(declared, [futures[k] for k in kept], (tuple(counts[k] for k in kept),))
        if declared.kind == "scan":
            futures = self._running_values(name, futures)
        field = declared.fields[0]
        whole = self.estimate.results[field.name]
        row = whole[len(self.chunks) : len(whole) - len(field.shape)]
        return _array_of(declared, futures, (*self.chunks, *((length,) for length in row)))

    def _running_values(self, name: str, leaves: list[Future[Any]]) -> Any:
        def merged(before: Array, account: Account) -> Array:
            return _core.merged(self.kernel._native, name, [before, account.summaries_of_leaves[name]])

        befores = list(itertools.accumulate(self.accounts[:-1], merged, initial=np.zeros(0, np.uint64)))
        finish = functools.partial(_worker.running_values, self.source, name)
        return self.client.map(
            finish, portions_of(self.chunks), leaves, befores, key="bridle-scan", pure=False
        )


def _array_of(declared: Declaration, futures: list[Future[Any]], chunks: Chunks) -> da.Array:
    empty = {field.name: np.zeros((0, *field.shape), field.dtype) for field in declared.fields}
    example = structured(declared, empty) if is_record(declared) else empty[declared.name]
    chunks = (*chunks, *((length,) for length in example.shape[1:]))
    name = f"{declared.name}-{uuid.uuid4().hex}"
    blocks = itertools.product(*(range(len(lengths)) for lengths in chunks))
    graph = {(name, *block): future for block, future in zip(blocks, futures, strict=True)}
    return da.Array(graph, name, chunks, example.dtype)
