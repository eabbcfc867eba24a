"""Whatever holds numbers, as a plain NumPy array: the same memory wherever that can be."""

import math
import numbers
import sys
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from . import _core
from ._arrow import from_arrow, is_arrow
from ._dtypes import DTYPES, TYPE_NAMES, Array, DType, Masked
from ._errors import Error, bad_input
from ._options import show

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


def _is_of(value: Any, module: str, *classes: str) -> bool:
    """Imports nothing. A module that another thread is still importing may lack its classes."""
    loaded = sys.modules.get(module)
    return loaded is not None and any(isinstance(value, getattr(loaded, name, ())) for name in classes)


def _with_nulls(value: Any, label: str, dtype: DType | None, fill: Any) -> Masked:
    if isinstance(value, np.ma.MaskedArray) and value.dtype.names is None:
        if value.dtype == object:
            return _from_objects(np.where(value.mask, np.asarray(None), value), label, dtype)
        return np.asarray(value), None if value.mask is np.ma.nomask else np.asarray(value.mask)
    is_pandas = _is_of(value, "pandas", "Series", "Index", "DataFrame") or _is_of(
        value, "pandas.api.extensions", "ExtensionArray"
    )
    if is_pandas and not hasattr(getattr(value, "dtype", None), "pyarrow_dtype"):
        return _from_pandas(value, label, dtype, fill)
    if is_pandas:
        value = getattr(value, "array", value).__arrow_array__()
    if _is_of(value, "pyarrow", "Scalar"):
        # One of text has a buffer, whose bytes are not its value.
        return _from_objects(np.array(value.as_py(), object), label, dtype)
    if is_arrow(type(value)):
        return from_arrow(value, label)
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


def _holds_columns(items: Sequence[Any]) -> bool:
    """At any depth. NumPy would read what lies under their nulls, or round their integers to make a NaN."""
    for _ in range(_MOST_AXES):
        kinds = set(map(type, items))
        if any(
            issubclass(kind, np.ma.MaskedArray) or is_arrow(kind) or hasattr(kind, "isna") for kind in kinds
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
