"""The types of Bridle's arrays, as NumPy has them."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
DType = np.dtype[Any]
# Values, and which of them are null. There is no mask if none is.
Masked = tuple[Array, Array | None]

# In the order of bridle::DataType.
TYPE_NAMES = ("bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64")
DTYPES = [np.dtype(code) for code in ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8")]
