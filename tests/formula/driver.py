"""Calls Bridle's formulas on NumPy's arrays, in this process, through driver.cpp."""

import ctypes
import math
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = os.environ.get("BRIDLE_FORMULA_DRIVER", str(ROOT / "build" / "libformula_driver.so"))
# In the order of bridle::DataType.
TYPES = [np.dtype(code) for code in ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]]


class Array(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("data", c_void_p),
        ("type", c_int),
        ("rank", c_int),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_swapped", c_bool),
    ]


class Reply(ctypes.Structure):
    _fields_ = [
        ("status", c_char_p),
        ("message", c_char_p),
        ("device", c_char_p),
        ("work", c_uint64),
        ("result", Array),
    ]


class FormulaError(Exception):
    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


def describe(name: bytes | None, array: np.ndarray[Any, Any]) -> Array:
    shape, strides = ((c_int64 * array.ndim)(*numbers) for numbers in (array.shape, array.strides))
    code = TYPES.index(array.dtype.newbyteorder("="))
    return Array(name, array.ctypes.data, code, array.ndim, shape, strides, not array.dtype.isnative)


class Driver:
    """One runtime, and the last formula with its kernels. `device` and `work` are the last run's."""

    def __init__(self) -> None:
        library = ctypes.CDLL(LIBRARY)
        library.open_session.restype = c_void_p
        self._run = library.run_formula
        self._run.argtypes = [c_void_p, c_char_p, c_size_t, c_void_p, c_size_t, c_char_p, c_uint, c_bool]
        self._run.restype = Reply
        self._session = library.open_session()
        self.device = ""
        self.work = 0

    def evaluate(
        self,
        formula: str | bytes,
        values: dict[str, Any],
        out: np.ndarray[Any, Any] | None = None,
        device: str = "auto",
        threads: int = 0,
        trusted: bool = True,
    ) -> np.ndarray[Any, Any]:
        text = formula.encode() if isinstance(formula, str) else formula
        arrays = {name.encode(): np.asarray(value) for name, value in values.items()}
        given = [describe(*each) for each in arrays.items()] + ([] if out is None else [describe(None, out)])
        packed = (Array * len(given))(*given)
        reply = self._run(
            self._session, text, len(text), packed, len(given), device.encode(), threads, trusted
        )
        if reply.status != b"ok":
            raise FormulaError(reply.status.decode(), reply.message.decode())
        self.device, self.work = reply.device.decode(), reply.work
        if out is not None:
            return out
        dtype, shape = TYPES[reply.result.type], reply.result.shape[: reply.result.rank]
        memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(reply.result.data)
        # That memory lasts only until the next call.
        return np.frombuffer(memory, dtype).reshape(shape).copy()
