"""A job as Dask's tasks."""

import collections
import itertools
import math
import uuid
from typing import Any

from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef

from .. import _core
from .._kernel import Kernel
from . import _worker
from ._geometry import Box, Grid, Interval, Portion, Shape, boxes_of
from ._values import Values
from ._worker import Spent, Terms

Key = tuple[Any, ...]
_MERGED_AT_ONCE = {"reduce": 16, "scatter": 2}  # A table may be large.


class JobGraph:
    """`misfits`, `accounts` and `results` are the keys that the client asks for."""

    def __init__(self, kernel: Kernel, outline: _core.Outline, values: Values, terms: Terms) -> None:
        self._kernel = kernel
        self._outline = outline
        self._values = values
        self._source = terms.source
        self._grids = {name: Grid(array.chunks) for name, array in values.arrays.items()}
        self._token = uuid.uuid4().hex
        self._tasks: dict[Any, Any] = {}
        self._terms = self.key("terms", 0)
        self._tasks[self._terms] = DataNode(self._terms, terms)
        self.misfits: list[list[Key]] = [
            self._check(name) for name in values.arrays if values.may_misfit(name)
        ]
        self.accounts: list[Key] = []
        self.results: dict[str, list[Key]] = {declared.name: [] for declared in kernel._results}

    def key(self, kind: str, *place: int) -> Key:
        return (f"bridle-{kind}-{self._token}", *place)

    def add_portions(self, portions: list[Portion], window: int | None) -> None:
        """A portion waits for all that are `window` or more before it, and gets what they left."""
        spent: list[Any] = [Spent()]
        for k, portion in enumerate(portions):
            before = spent[0 if window is None else max(k + 1 - window, 0)]
            read = self._cells_read(portion)
            parts = [self._parts_for(k, name, *read[name]) for name in self._values.inputs]
            outcome = self._add(
                self.key("run", k),
                _worker.run_portion,
                TaskRef(self._terms),
                portion,
                before,
                *parts,
            )
            account = self._add(self.key("account", k), _worker.account_of, outcome)
            self.accounts.append(account.key)
            if window is not None:
                spent.append(self._add(self.key("spent", k), _worker.spent_after, spent[-1], account))
            for name, keys in self.results.items():
                keys.append(self._add(self.key(f"result-{name}", k), _worker.result_in, outcome, name).key)
        for declared in self._kernel._results:
            if declared.kind in _MERGED_AT_ONCE:
                self._merge(declared.name, _MERGED_AT_ONCE[declared.kind])

    def whole(self) -> HighLevelGraph:
        arrays: Any = list(self._values.arrays.values())
        return HighLevelGraph.from_collections(self.key("job")[0], self._tasks, dependencies=arrays)

    def _add(self, key: Key, function: Any, *arguments: Any) -> Any:
        self._tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def _check(self, name: str) -> list[Key]:
        """One machine converts all of an input, even what no element reads."""
        array, field, keys = self._values.arrays[name], self._values.inputs[name], []
        for k, block in enumerate(itertools.product(*map(range, array.numblocks))):
            keys.append(self.key(f"check-{name}", k))
            box = self._grids[name].box_of(block)
            self._add(keys[-1], _worker.first_misfit, field, box, TaskRef((array.name, *block)))
        return keys

    def _cells_read(self, portion: Portion) -> dict[str, tuple[Shape, list[Interval]]]:
        """Intervals of flat indices into that shape."""
        reads = self._outline.reads(portion.elements)
        found = {}
        for declared in self._kernel.declarations:
            for field in declared.fields if declared.kind in ("input", "inout") else ():
                whole = self._values.inputs[field.name].shape
                if declared.kind == "inout":
                    found[field.name] = whole[: len(portion.shape)], [portion.elements]
                else:
                    found[field.name] = whole[: len(whole) - len(field.shape)], reads[field.name]
        return found

    def _parts_for(self, k: int, name: str, shape: Shape, intervals: list[Interval]) -> List:
        """For `assembled`. An array that is read whole is put together only once."""
        field = self._values.inputs[name]
        if intervals != [(0, math.prod(shape))]:
            return self._parts_in(
                k, name, [box for interval in intervals for box in boxes_of(*interval, shape)]
            )
        key = self.key(f"whole-{name}", 0)
        if key not in self._tasks:
            self._add(key, _worker.assembled, field, self._parts_in(k, name, [()]))
        return List(List(tuple(slice(0, length) for length in field.shape), TaskRef(key)))

    def _parts_in(self, k: int, name: str, boxes: list[Box]) -> List:
        array, grid, field = self._values.arrays[name], self._grids[name], self._values.inputs[name]
        by_block = collections.defaultdict(list)
        for overlap in itertools.chain.from_iterable(map(grid.overlaps, boxes)):
            by_block[overlap.block].append(overlap)
        parts = []
        for block, overlaps in by_block.items():
            own, chunk = grid.box_of(block), TaskRef((array.name, *block))
            if overlaps[0].in_array == own:
                parts.append(List(own, chunk))
            else:  # A halo is cut where its chunk lies, so that no more of it travels.
                key = self.key(f"cut-{name}", k, len(parts))
                parts.append(List(None, self._add(key, _worker.cut, field, own, overlaps, chunk)))
        return List(*parts)

    def _merge(self, name: str, at_once: int) -> None:
        keys = self.results[name]
        for level in itertools.count():
            if len(keys) == 1:
                break
            groups = [keys[k : k + at_once] for k in range(0, len(keys), at_once)]
            keys = [self.key(f"merge-{name}", level, k) for k in range(len(groups))]
            for key, group in zip(keys, groups, strict=True):
                self._add(key, _worker.merged, self._source, name, *map(TaskRef, group))
        self.results[name] = keys
