"""Formulas in NumExpr's syntax."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._device_array import DeviceArray, as_input, as_output
from ._dtypes import Array
from ._errors import bad_input
from ._jobs import Delivery, Runnable
from ._options import Options, encoded, native_options, plain_name, shape_of, unknown
from ._records import column_of, names_in

if TYPE_CHECKING:
    from ._runtime import Runtime

_VALUES_BETWEEN_SIGNALS = 1 << 18


class Formula(Runnable):
    """A parsed formula, whose one result is named `result`. It pickles as its text."""

    def __init__(self, text: str | bytes, runtime: "Runtime | None" = None) -> None:
        from ._runtime import Runtime, default_runtime

        if not isinstance(runtime, Runtime | None):
            raise bad_input(f"`runtime` must be a Runtime, not {type(runtime).__name__}")
        self.text = text
        self.runtime = runtime or default_runtime
        self._native = _core.Formula(encoded(text, "a formula"))
        self.names = tuple(self._native.names())

    def __call__(self, /, **values: Any) -> Any:
        """Runs with the default options, and gives the array."""
        for name in values.keys() & Options.__optional_keys__ - set(self.names):
            raise bad_input(
                f"`{name}` is an option, and a call takes only values",
                fix=f"write `formula.run(values, {name}=…)`",
            )
        return self.run(values)["result"]

    def __reduce__(self) -> tuple[Any, ...]:
        return Formula, (self.text,)

    def __copy__(self) -> "Formula":
        return self

    def __deepcopy__(self, memo: object) -> "Formula":
        return self

    def __repr__(self) -> str:
        return f"bridle.Formula({self.text!r})"

    def _bind(self, values: Any, options: Options, out: Any = None) -> tuple[_core.Call, Delivery]:
        known = () if values is None else names_in(values)
        if known is None:
            raise bad_input(
                f"a formula's values are given as a dict or a table, not as {type(values).__name__}"
            )
        fill = options.get("fill")
        for name in fill if isinstance(fill, Mapping) else ():
            if name not in known:
                raise unknown("value to fill named", name, [str(each) for each in known])
        inputs = {}
        for name in self.names:
            if name in known:
                filler = fill.get(name) if isinstance(fill, Mapping) else fill
                inputs[name] = _signed(as_input(column_of(values, known, name), f"`{name}`", None, filler))
        # The library suggests the nearest of the names that it sees. It needs none of their values for that.
        others = [name for name in known if isinstance(name, str)] if len(inputs) < len(self.names) else []
        params = {plain_name(name): 0 for name in others if name not in inputs}
        outputs = {} if out is None else {"result": as_output(out, "`out`")}
        if self._native.is_inherited():
            self._native = _core.Formula(encoded(self.text, "a formula"))
        if options.get("rows") is not None:
            raise bad_input("`rows` is for kernels; slice a formula's arrays instead")
        given = _core.Values(inputs, params, outputs, shape_of(options))
        call = self._native.bind(self.runtime._native, given, native_options(options))
        return call, Delivery(lambda made: made if out is None else {"result": out})


def _signed(array: Array | DeviceArray) -> Array | DeviceArray:
    """A long array of u64 as i64, if it fits. Ctrl-C cannot stop the check that the library makes."""
    if isinstance(array, DeviceArray):
        return array
    if array.size <= _VALUES_BETWEEN_SIGNALS or array.dtype.kind != "u" or array.itemsize != 8:
        return array
    signed = array.view(np.dtype(np.int64).newbyteorder(array.dtype.byteorder))
    distinct = signed[tuple(slice(None) if stride else slice(1) for stride in signed.strides)]
    pieces = np.nditer(distinct, ["external_loop", "buffered"], buffersize=_VALUES_BETWEEN_SIGNALS)
    return signed if all(np.min(piece) >= 0 for piece in pieces) else array
