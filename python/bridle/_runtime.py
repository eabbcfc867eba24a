"""The threads, the devices and the host functions."""

import collections
import functools
import os
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from . import _core
from ._arrays import readable
from ._device_array import DeviceArray
from ._errors import bad_input
from ._formula import Formula
from ._hosts import Definition, parse_type
from ._kernel import Kernel
from ._ledger import Ledger
from ._options import Options, Origin, choice, encoded, plain_name, shape_of, whole_number
from ._reports import Device, Probe, make_device

_MOST_KEPT_FORMULAS = 128
_runtimes: weakref.WeakSet["Runtime"] = weakref.WeakSet()


class Runtime:
    """Owns worker threads and open devices, which it starts when they are first needed."""

    def __init__(
        self,
        *,
        threads: int | None = None,
        ledger: Ledger | None = None,
        validate_vulkan: bool = False,
        device_memory: float | None = None,
        use_cache: bool = True,
    ) -> None:
        if not isinstance(ledger, Ledger | None):
            raise bad_input(f"`ledger` must be a Ledger, not {type(ledger).__name__}")
        self._ledger = ledger or Ledger()
        self._threads = 0 if threads is None else whole_number(threads, "threads", 32)
        self._validate_vulkan = bool(validate_vulkan)
        self._device_memory = None if device_memory is None else whole_number(device_memory, "device_memory")
        self._use_cache = bool(use_cache)
        self._definitions: dict[str, Definition] = {}
        self._native = self._start(())
        self._formula = functools.lru_cache(_MOST_KEPT_FORMULAS)(functools.partial(Formula, runtime=self))
        _runtimes.add(self)

    @property
    def ledger(self) -> Ledger:
        return self._ledger

    def compile(
        self, source: str | bytes, *, name: str = "kernel", modules: Mapping[str, str] | None = None
    ) -> Kernel:
        """Messages call the source `name`. `modules` has the sources that `use NAME` brings in."""
        return Kernel(self, source, name, {} if modules is None else modules)

    def evaluate(
        self,
        formula: str | bytes,
        /,
        local_dict: Any = None,
        global_dict: Mapping[str, Any] | None = None,
        out: Any = None,
        **options: Unpack[Options],
    ) -> Any:
        """Gives the array of a formula in NumExpr's syntax. It sees `local_dict`, and then `global_dict`.

        With neither, the host's own formula sees the caller's variables, and an untrusted one nothing.
        """
        if global_dict is not None:
            if not isinstance(global_dict, Mapping) or not isinstance(local_dict, Mapping | None):
                raise bad_input("`global_dict` must be a dict, and so must a `local_dict` beside it")
            local_dict = {**global_dict, **(local_dict or {})}
        elif local_dict is None and options.get("origin", "host") == "host":
            caller = sys._getframe(1)
            local_dict = collections.ChainMap(caller.f_locals, caller.f_globals)
        call, deliver = self._formula(encoded(formula, "a formula"))._bind(local_dict, options, out)
        return deliver(call.run)["result"]

    def devices(self) -> list[Device]:
        """Opens every GPU to test it."""
        return [make_device(each) for each in self._native.devices()]

    def probe(self, device: str = "auto") -> list[Probe]:
        """Measures the named devices, or else `cpu` and every GPU, which takes seconds."""
        return [Probe(*each) for each in self._native.probe(plain_name(device))]

    def to_device(self, values: Any, device: str = "gpu") -> DeviceArray:
        """A copy on one GPU."""
        return DeviceArray(self._native, readable(values, "the array"), True, plain_name(device))

    def device_zeros(self, shape: float | Sequence[float], dtype: Any, device: str = "gpu") -> DeviceArray:
        try:
            zeros = np.broadcast_to(np.zeros((), dtype), shape_of({"shape": shape}) or ())
        except (TypeError, ValueError) as error:
            raise bad_input(f"there can be no such array: {error}") from error
        return DeviceArray(self._native, readable(zeros, "the array"), False, plain_name(device))

    def define(
        self,
        name: str,
        function: Callable[..., Any],
        parameters: Sequence[str],
        result: str | None,
        *,
        worst_cost: float,
        cost: Callable[..., int] | None = None,
        open_to: Iterable[Origin] = (),
        thread_safe: bool = False,
        repeatable: bool = False,
    ) -> None:
        """Lets the kernels that are compiled from now on call `function` by a dotted name.

        Types are spelled as in kernels, and `[f32; 16]` is an array of up to 16 values.
        """
        if not callable(function) or not (cost is None or callable(cost)):
            raise bad_input(f"`{name}` cannot be defined: its `function` and its `cost` must be callable")
        for label, given in (("parameters", parameters), ("open_to", open_to)):
            if isinstance(given, str) or not isinstance(given, Iterable):
                raise bad_input(f"`{name}` cannot be defined: `{label}` must be a list")
        types = [parse_type(each) for each in parameters]
        definition = Definition(
            name=plain_name(name),
            function=function,
            parameters=[codes for codes, _ in types],
            longest=[longest for _, longest in types if longest is not None],
            result=None if result is None else parse_type(result)[0],
            worst_cost=whole_number(worst_cost, "worst_cost"),
            cost=cost,
            open_to=[choice(origin, "origin", Origin) for origin in open_to],
            thread_safe=bool(thread_safe),
            repeatable=bool(repeatable),
        )
        self._native.define(definition, self._definitions)

    def _start(self, definitions: Iterable[Definition]) -> _core.Runtime:
        native = _core.Runtime(
            self._ledger._native, self._threads, self._validate_vulkan, self._device_memory, self._use_cache
        )
        for definition in definitions:
            native.define(definition, {})
        return native

    def _definitions_for(self, sources: list[bytes]) -> tuple[Definition, ...]:
        """Those that the sources may call, and perhaps more."""
        return tuple(
            each
            for each in list(self._definitions.values())
            if any(each.name.rpartition(".")[2].encode() in source for source in sources)
        )


def _start_afresh() -> None:
    for runtime in _runtimes:
        runtime._native = runtime._start(runtime._definitions.values())


# This runs after the ledgers' hook, which was registered first.
os.register_at_fork(after_in_child=_start_afresh)

default_runtime = Runtime()
