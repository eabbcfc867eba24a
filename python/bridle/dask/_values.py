"""A caller's values, as Dask arrays by field."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import dask.array as da
import numpy as np
from dask.base import is_dask_collection, optimize

from .. import _core
from .._arrays import readable
from .._dtypes import DTYPES, Array
from .._errors import bad_input
from .._kernel import Kernel
from .._options import Options
from .._records import is_record
from ._worker import Input


@dataclasses.dataclass
class Values:
    arrays: dict[str, da.Array] = dataclasses.field(default_factory=dict)
    inputs: dict[str, Input] = dataclasses.field(default_factory=dict)
    params: dict[str, Array] = dataclasses.field(default_factory=dict)

    def stand_ins(self) -> dict[str, Array]:
        """They have the arrays' shapes and types, for one machine to judge the job by."""
        zeros = {}
        for name, array in self.arrays.items():
            dtype = readable(np.zeros(0, array.dtype), self.inputs[name].label).dtype.newbyteorder("=")
            zeros[name] = _core.sparse_zeros(DTYPES.index(dtype), array.shape)
        return zeros | self.params

    def may_misfit(self, name: str) -> bool:
        """Whether some value might be one that the declared type cannot hold."""
        array, declared = self.arrays[name], self.inputs[name].dtype
        is_masked = isinstance(array._meta, np.ma.MaskedArray)
        return declared.kind != "f" and (is_masked or not np.can_cast(array.dtype, declared))


def sort_values(kernel: Kernel, given: Any, options: Options) -> Values:
    if not isinstance(given, Mapping | None):
        raise bad_input(f"a kernel's values are given as a dict, not as {type(given).__name__}")
    records = {declared.name for declared in kernel.declarations if is_record(declared)}
    tables = {name: _as_table(value) if name in records else value for name, value in (given or {}).items()}
    found = {field.name: value for _, field, value in kernel._by_field(tables)}
    values = Values()
    for declared in kernel.declarations:
        for field in declared.fields:
            if field.name not in found:
                continue
            value, label = found[field.name], f"the {declared.kind} `{field.name}`"
            fill = kernel._fill_for(declared, field, options)
            if declared.kind == "param":
                values.params[field.name] = readable(value, label, field.dtype, fill)
            elif declared.kind in ("input", "inout"):
                taken = Input(label, field.dtype, (), fill, declared.kind == "inout")
                if not is_dask_collection(value):
                    value = da.from_array(taken.without_nulls(value), name=False)
                values.arrays[field.name] = _with_known_chunks(value, label)
                values.inputs[field.name] = dataclasses.replace(taken, shape=value.shape)
            else:
                raise bad_input(f"{label} cannot be given an array, since a cluster makes new ones")
    values.arrays = dict(zip(values.arrays, optimize(*values.arrays.values()), strict=True))
    return values


def _as_table(value: Any) -> Any:
    if isinstance(value, da.Array) and value.dtype.names is not None:
        return {name: _as_table(value[name]) for name in value.dtype.names}
    return {name: _as_table(each) for name, each in value.items()} if isinstance(value, Mapping) else value


def _with_known_chunks(value: Any, label: str) -> da.Array:
    if not isinstance(value, da.Array):
        raise bad_input(
            f"{label} is a Dask {type(value).__name__}, and must be an array",
            fix="for a column, give its `.to_dask_array(lengths=True)`",
        )
    if any(math.isnan(length) for length in value.shape):
        raise bad_input(f"{label} has chunks of unknown sizes", fix="call its `.compute_chunk_sizes()` first")
    return value
