"""Arrays that stay on a GPU between runs."""

from typing import Any

from . import _core
from ._arrays import readable, writable
from ._dtypes import Array, DType
from ._errors import bad_input


class DeviceArray(_core.DeviceArray):
    """Any run takes one in place of a NumPy array, and a run on its GPU uses it where it lies."""

    def __init__(self, runtime: _core.Runtime, values: Array, copies: bool, device: str) -> None:
        super().__init__(runtime, values, copies, device)
        self.shape: tuple[int, ...] = values.shape
        self.dtype: DType = values.dtype.newbyteorder("=")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise bad_input("a device array cannot become a NumPy array without a copy")
        return self.to_numpy().astype(dtype or self.dtype, copy=False)

    def __repr__(self) -> str:
        return f"<bridle.DeviceArray: {self.dtype} {self.shape} on {self.device}>"


def as_input(value: Any, label: str, dtype: DType | None, fill: Any) -> Array | DeviceArray:
    return value if isinstance(value, DeviceArray) else readable(value, label, dtype, fill)


def as_output(value: Any, label: str) -> Array | DeviceArray:
    return value if isinstance(value, DeviceArray) else writable(value, label)
