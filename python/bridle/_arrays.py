"""Whatever holds numbers, as a plain NumPy array: the same memory wherever that can be."""

import math
import numbers
import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from . import _core
from ._errors import Error, bad_input
from ._options import show

Array = np.ndarray[Any, np.dtype[Any]]
DType = np.dtype[Any]
# Values, and which of them are null. There is no mask if none is.
Masked = tuple[Array, Array | None]

# In the order of bridle::DataType.
TYPE_NAMES = ("bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64")
DTYPES = [np.dtype(code) for code in ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")]
_ARROW_TYPES = dict(zip("bcCsSiIlLefg", DTYPES, strict=True))
_MOST_AXES = 64  # NumPy's.


def converted(array: Array, dtype: DType, label: str) -> Array:
    """A copy by Bridle's rules, which the caller's rounding mode does not change."""
    return _core.converted(array, DTYPES.index(dtype), label)


def readable(value: Any, label: str, dtype: DType | None = None, fill: Any = None) -> Array:
    """`dtype` is the declared type. The library converts to it, so only nulls and lists need it here."""
    if type(value) is np.ndarray and not value.dtype.hasobject:
        values, nulls = value, None
    elif value is None:
        raise bad_input(f"{label} is given None")
    else:
        try:
            values, nulls = _with_nulls(value, label, dtype, fill)
        except Error:
            raise
        except (ArithmeticError, RuntimeError, TypeError, ValueError) as error:
            raise _unreadable(label, error) from error
    _require_numbers(values, label)
    if nulls is None or not nulls.any():
        return values
    return _filled(values, nulls, label, dtype, fill)


def writable(value: Any, label: str) -> Array:
    # Unless it is told not to, DLPack's producer may hand over a copy.
    array = _same_memory(value, label, copy=False)
    if array is None:
        raise bad_input(f"{label} is written where it lies, so it needs an array, not {type(value).__name__}")
    if not array.flags.writeable:
        raise bad_input(f"{label} is given an array that is read-only")
    array = readable(array, label)
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        raise bad_input(
            f"{label} is written where it lies, so it cannot have masked values",
            fix="give its `.data`, or a copy from `.filled(…)`",
        )
    return array


def _same_memory(value: Any, label: str, copy: bool | None = None) -> Array | None:
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, np.generic):
        return None
    try:
        try:
            return np.asarray(memoryview(value))
        except TypeError:
            return _from_dlpack(value, copy) if hasattr(value, "__dlpack__") else None
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise _unreadable(label, error) from error


def _from_dlpack(value: Any, copy: bool | None) -> Array:
    try:
        return np.from_dlpack(value, copy=copy)
    except TypeError:  # A producer from before version 1.0 takes no options, and its array is read-only.
        return np.from_dlpack(value)


def _unreadable(label: str, error: Exception) -> Error:
    return bad_input(f"{label} cannot be read as an array in this machine's memory: {error}")


def _with_nulls(value: Any, label: str, dtype: DType | None, fill: Any) -> Masked:
    if isinstance(value, np.ma.MaskedArray) and value.dtype.names is None:
        if value.dtype == object:
            return _from_objects(np.where(value.mask, np.asarray(None), value), label, dtype)
        return np.asarray(value), None if value.mask is np.ma.nomask else np.asarray(value.mask)
    pandas = sys.modules.get("pandas")
    is_pandas = pandas is not None and isinstance(
        value, pandas.Series | pandas.Index | pandas.DataFrame | pandas.api.extensions.ExtensionArray
    )
    if is_pandas and not hasattr(getattr(value, "dtype", None), "pyarrow_dtype"):
        return _from_pandas(value, label, dtype, fill)
    if is_pandas:
        value = getattr(value, "array", value).__arrow_array__()
    if _is_arrow(type(value)):
        return _from_arrow(value, label)
    array = _same_memory(value, label)
    if array is None:
        is_list = isinstance(value, Sequence) and not isinstance(value, str)
        if is_list and _holds_columns(value):
            return _stacked([_with_nulls(item, label, dtype, fill) for item in value], label, dtype)
        array = np.asarray(value)
        # On its way to one type for a list, NumPy may round a long integer.
        if is_list and array.dtype.kind == "f" and _is_exact(dtype):
            array = np.asarray(value, object)
    return _from_objects(array, label, dtype) if array.dtype == object else (array, None)


def _is_arrow(kind: type) -> bool:
    """An image of Pillow's has both interfaces, and through Arrow's it is one long row of padded pixels."""
    has_arrow = hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")
    return has_arrow and not hasattr(kind, "__array_interface__")


def _holds_columns(items: Sequence[Any]) -> bool:
    """At any depth. NumPy would read what lies under their nulls, or round their integers to make a NaN."""
    for _ in range(_MOST_AXES):
        kinds = set(map(type, items))
        if any(
            issubclass(kind, np.ma.MaskedArray) or _is_arrow(kind) or hasattr(kind, "isna") for kind in kinds
        ):
            return True
        if not any(issubclass(kind, list | tuple) for kind in kinds):
            break
        items = list(chain.from_iterable(item for item in items if isinstance(item, list | tuple)))
    return False


def _stacked(parts: list[Masked], label: str, dtype: DType | None) -> Masked:
    nulls = np.stack([np.zeros(values.shape, bool) if each is None else each for values, each in parts])
    arrays = [values for values, _ in parts]
    for array in arrays:
        _require_numbers(array, label)
    stacked = np.stack(arrays)
    if stacked.dtype.kind != "f" or all(array.dtype.kind == "f" for array in arrays):
        return stacked, nulls
    return _from_objects(np.where(nulls, np.asarray(None), np.stack(arrays, dtype=object)), label, dtype)


def _require_numbers(values: Array, label: str) -> None:
    if values.dtype.kind not in "biuf" or values.itemsize > 8:
        raise bad_input(f"{label} holds {values.dtype}, and must hold bools or real numbers of up to 64 bits")


def _is_exact(dtype: DType | None) -> bool:
    return dtype is not None and dtype.kind != "f"


def _from_pandas(value: Any, label: str, dtype: DType | None, fill: Any) -> Masked:
    """Its own way to Arrow needs PyArrow, and copies a column that has a NaN."""
    kind = getattr(value, "dtype", None)
    if isinstance(kind, sys.modules["pandas"].CategoricalDtype) and len(kind.categories) > 0:
        codes = getattr(value, "array", value).codes
        return _with_nulls(kind.categories, label, dtype, fill)[0][codes], codes < 0
    stored = getattr(kind, "numpy_dtype", None)
    values = np.asarray(value) if stored is None else value.to_numpy(stored, na_value=stored.type(0))
    if stored is None and values.dtype.kind == "f" and fill is None and not _is_exact(dtype):
        return values, None
    # A frame's columns meet in a float, which may round a long integer.
    has_one_type = stored is not None or isinstance(kind, np.dtype)
    if values.dtype.kind == "f" and _is_exact(dtype) and not has_one_type:
        values = np.asarray(value.astype(object))
    nulls = np.asarray(value.isna())
    if values.dtype == object:
        return _from_objects(np.where(nulls, np.asarray(None), values), label, dtype)
    return values, nulls


def _from_objects(objects: Array, label: str, dtype: DType | None) -> Masked:
    """Python's own numbers, with None for a null."""
    missing = getattr(sys.modules.get("pandas"), "NA", None)
    items: list[Any] = [None if item is missing else item for item in objects.ravel().tolist()]
    for item in items:
        # NumPy counts a duration among its integers.
        if not isinstance(item, numbers.Real | np.bool_ | None) or isinstance(item, np.timedelta64):
            raise bad_input(f"{label} must hold real numbers, and has {show(item)}")
    nulls = np.array([item is None for item in items], bool).reshape(objects.shape)
    items = [False if item is None else item for item in items]
    if dtype is None:
        values = np.array(items, np.float64 if nulls.all() else None)
        if values.dtype == object:
            raise bad_input(f"{label} has a number that no type of 64 bits holds")
    elif dtype.kind == "f":
        values = np.array(items, np.float64)
    else:
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        for index, item in enumerate(items):
            if not (least <= item <= most and item == int(item) <= most):
                name = TYPE_NAMES[DTYPES.index(dtype)]
                place = f" at index {index}" if objects.ndim else ""
                raise bad_input(
                    f"{label} has {show(item)}{place}, which {name} cannot hold exactly", index=index
                )
        values = np.array([int(item) for item in items], dtype)
    return values.reshape(objects.shape), nulls


def _from_arrow(value: Any, label: str) -> Masked:
    import nanoarrow  # Slow to import, and most programs never need it.

    with nanoarrow.c_array_stream(value) as stream:
        schema = stream.get_schema()
        if schema.format == "n":  # The type of a column that has only nulls.
            count = sum(chunk.length for chunk in stream)
            return np.zeros(count), np.ones(count, bool)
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
    view: Any = None if chunk is None else chunk.view()
    rows = slice(0, 0) if view is None else slice(view.offset, view.offset + view.length)
    count = rows.stop - rows.start

    def bits(buffer: int) -> Array:
        packed = np.frombuffer(view.buffer(buffer), np.uint8)
        return np.unpackbits(packed, count=rows.stop, bitorder="little")[rows].view(bool)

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


def _filled(values: Array, nulls: Array, label: str, dtype: DType | None, fill: Any) -> Array:
    if dtype is None:
        dtype = values.dtype.newbyteorder("=")
        if dtype.kind != "f" and isinstance(fill, float | np.floating):
            dtype = np.dtype(np.float64)
    if fill is None and dtype.kind != "f":
        row = int(nulls.argmax()) // math.prod(values.shape[1:])
        name = TYPE_NAMES[DTYPES.index(dtype)]
        raise bad_input(
            f"{label} has a null in row {row}, which {name} cannot hold",
            index=row,
            fix="give a value for nulls, as in `fill=0`",
        )
    fill_label = f"the fill for {label}"
    filler = readable(math.nan if fill is None else fill, fill_label, dtype)
    if filler.ndim > 0:
        raise bad_input(f"{fill_label} must be one number")
    # What lies under a null is arbitrary, and need not convert.
    filled = converted(np.where(nulls, values.dtype.type(0), values), dtype, label)
    np.copyto(filled, converted(filler, dtype, fill_label), where=nulls)
    return filled
