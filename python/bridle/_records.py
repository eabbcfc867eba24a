"""A record is one array for each field in the library, and a table or a structured array here."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from ._dtypes import Array
from ._errors import bad_input
from ._reports import Declaration


def is_record(declared: Declaration) -> bool:
    return declared.fields[0].name != declared.name


def names_in(table: Any) -> Collection[Any] | None:
    """Of a mapping, a structured array, or a table of pandas, Polars or Arrow. None for anything else."""
    if isinstance(table, Mapping):
        return table.keys()
    if isinstance(table, np.ndarray | np.void):
        return table.dtype.names
    if hasattr(type(table), "collect"):  # A lazy frame has no values yet.
        return None
    for attribute in ("column_names", "columns"):
        if hasattr(type(table), attribute):
            return list(getattr(table, attribute))
    return None


def column_of(table: Any, names: Collection[Any], name: str) -> Any:
    if isinstance(names, list) and names.count(name) > 1:
        raise bad_input(f"the table has several columns named `{name}`")
    return table[name]


def field_of(record: Any, name: str) -> Any:
    """`name` is whole, as in `p.pose.id`. A nested field may also be a column `pose.id`."""
    path = name.split(".")
    for depth in range(1, len(path)):
        names = names_in(record)
        if names is None:
            raise bad_input(
                f"`{'.'.join(path[:depth])}` is a record, so it needs a structured array, a table or a dict"
            )
        if (rest := ".".join(path[depth:])) in names:
            return column_of(record, names, rest)
        if path[depth] not in names:
            break
        record = record[path[depth]]
    raise bad_input(f"what is given for `{path[0]}` has no field `{name.partition('.')[2]}`")


def structured(declared: Declaration, arrays: Mapping[str, Array]) -> Array:
    """A packed copy, with the fields in their declared order."""
    layout: dict[str, Any] = {}
    for field in declared.fields:
        *outer, last = field.name.split(".")[1:]
        level = layout
        for part in outer:
            level = level.setdefault(part, {})
        level[last] = np.dtype((field.dtype, field.shape))

    def dtype_of(level: Any) -> Any:
        return (
            [(name, dtype_of(inner)) for name, inner in level.items()] if isinstance(level, dict) else level
        )

    first = arrays[declared.fields[0].name]
    records = np.empty(first.shape[: first.ndim - len(declared.fields[0].shape)], dtype_of(layout))
    for field in declared.fields:
        field_of(records, field.name)[...] = arrays[field.name]
    return records
