"""Columns that have Arrow's C interface, as NumPy arrays."""

import sys
from typing import Any

import numpy as np

from ._dtypes import DTYPES, Array, Masked
from ._errors import bad_input

_ARROW_TYPES = dict(zip("bcCsSiIlLefg", DTYPES, strict=True))


def is_arrow(kind: type) -> bool:
    """An image of Pillow's has both interfaces, and through Arrow's it is one long row of padded pixels."""
    has_arrow = hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")
    return has_arrow and not hasattr(kind, "__array_interface__")


def from_arrow(value: Any, label: str) -> Masked:
    import nanoarrow  # Slow to import, and most programs never need it.

    with nanoarrow.c_array_stream(value) as stream:
        schema = stream.get_schema()
        chunks = [_from_chunk(schema, chunk, label) for chunk in stream if chunk.length > 0]
    if len(chunks) <= 1:
        return chunks[0] if chunks else _from_chunk(schema, None, label)
    values = np.concatenate([values for values, _ in chunks])
    if all(nulls is None for _, nulls in chunks):
        return values, None
    return values, np.concatenate(
        [np.zeros(each.shape, bool) if nulls is None else nulls for each, nulls in chunks]
    )


def _from_chunk(schema: Any, chunk: Any, label: str) -> Masked:
    """A list of fixed size is one more axis. An empty column has no chunk."""
    if schema.format == "n":  # It has only nulls. Polars gives it a buffer, for which there can be no view.
        count = 0 if chunk is None else chunk.length
        return np.zeros(count), np.ones(count, bool)
    view: Any = None if chunk is None else chunk.view()
    rows = slice(0, 0) if view is None else slice(view.offset, view.offset + view.length)
    count = rows.stop - rows.start

    def bits(buffer: int) -> Array:
        first_byte, skipped = divmod(rows.start, 8)
        packed = np.frombuffer(view.buffer(buffer), np.uint8)[first_byte:]
        return np.unpackbits(packed, count=skipped + count, bitorder="little")[skipped:].view(bool)

    # What it stores is not what it means: a period is a count, and a tensor may be transposed.
    if extension := dict((schema.metadata or {}).items()).get(b"ARROW:extension:name"):
        kind = extension.decode(errors="replace")
        raise bad_input(f"{label} is an Arrow column of {kind}, and must hold plain numbers or bools")
    nulls: Array | None = None
    if schema.format.startswith("+w:"):
        width = int(schema.format.removeprefix("+w:"))
        # The chunk's child keeps the memory alive, and the view's does not.
        values, nulls = _from_chunk(schema.child(0), None if chunk is None else chunk.child(0), label)
        cells, shape = slice(rows.start * width, rows.stop * width), (count, width, *values.shape[1:])
        values, nulls = values[cells].reshape(shape), None if nulls is None else nulls[cells].reshape(shape)
    elif schema.format not in _ARROW_TYPES or schema.dictionary is not None:
        kind = sys.modules["nanoarrow"].schema(schema).type.name.lower()
        raise bad_input(f"{label} is an Arrow column of {kind}, and must hold numbers or bools")
    elif count == 0:
        values = np.zeros(0, _ARROW_TYPES[schema.format])
    else:
        values = (
            bits(1)
            if schema.format == "b"
            else np.frombuffer(view.buffer(1), _ARROW_TYPES[schema.format])[rows]
        )
    if count > 0 and view.null_count != 0 and view.buffer(0).size_bytes > 0:
        absent = np.broadcast_to(~bits(0).reshape(count, *[1] * (values.ndim - 1)), values.shape)
        nulls = absent if nulls is None else absent | nulls
    return values, nulls
