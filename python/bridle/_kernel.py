"""Checked source, and the way from Python's values to its fields and back."""

import functools
from collections import namedtuple
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import readable
from ._device_array import as_input, as_output
from ._dtypes import DTYPES, Array
from ._errors import bad_input
from ._jobs import Delivery, Runnable
from ._options import Options, cut_to_rows, encoded, native_options, plain_name, shape_of, unknown
from ._records import field_of, is_record, structured
from ._reports import Declaration, Field

if TYPE_CHECKING:
    from ._runtime import Runtime


class Kernel(Runnable):
    """What `compile` gives. Any number of threads may use it, and it pickles as its source."""

    def __init__(
        self, runtime: "Runtime", source: str | bytes, name: str, modules: Mapping[str, str]
    ) -> None:
        if not isinstance(modules, Mapping):
            raise bad_input("`modules` must map each module's name to its source")
        self.runtime = runtime
        self.source = source
        self.name = name
        self._modules = dict(modules)
        self._texts = [encoded(text, "source") for text in (source, *self._modules.values())]
        self._hosts = runtime._definitions_for(self._texts)
        self._declare()

    def _declare(self) -> None:
        self._native = self._compile()
        self.declarations = tuple(
            Declaration(name, kind, tuple(Field(part, DTYPES[code], shape) for part, code, shape in fields))
            for name, kind, fields in self._native.declarations()
        )
        self._declared = {declared.name: declared for declared in self.declarations}
        self._results = [each for each in self.declarations if each.kind not in ("input", "param")]
        names = tuple(each.name for each in self._results)
        self._tuple = None if len(names) == 1 else _results_type(names)

    def __call__(self, /, **values: Any) -> Any:
        """Runs with the default options, and gives the one result, or a named tuple of them."""
        results = self._native.try_call(values)
        if results is NotImplemented:
            results = self.run(values).values()
            if self._tuple is None:
                (results,) = results
        return results if self._tuple is None else tuple.__new__(self._tuple, results)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.source, self.name, self._modules)

    def __copy__(self) -> "Kernel":
        return self

    def __deepcopy__(self, memo: object) -> "Kernel":
        return self

    def __repr__(self) -> str:
        declared = ", ".join(f"{each.kind} {each.name}" for each in self.declarations)
        return f"<bridle.Kernel {self.name}: {declared}>"

    def _compile(self) -> _core.Kernel:
        """With the host functions that it first saw, though another thread may be replacing them."""
        runtime = self.runtime
        if self._hosts == runtime._definitions_for(self._texts):
            native = self._compile_on(runtime._native)
            if self._hosts == runtime._definitions_for(self._texts):
                return native
        return self._compile_on(runtime._start(self._hosts))

    def _in_this_process(self) -> _core.Kernel:
        if self._native.is_inherited():
            self._native = self._compile()
        return self._native

    def _compile_on(self, compiler: _core.Runtime) -> _core.Kernel:
        source, *texts = self._texts
        modules = {
            encoded(name, "a module's name"): text for name, text in zip(self._modules, texts, strict=True)
        }
        name = encoded(self.name, "a kernel's name")
        return _core.Kernel(self.runtime._native, compiler, source, name, modules, bool(self._hosts))

    def _bind(self, values: Any, options: Options) -> tuple[_core.Call, Delivery]:
        if not isinstance(values, Mapping | None):
            raise bad_input(f"a kernel's values are given as a dict, not as {type(values).__name__}")
        values = dict(values or {})
        for name in fill if isinstance(fill := options.get("fill"), Mapping) else ():
            self._owner_of(name)
        inputs, params, outputs = {}, {}, {}
        for declared, field, value in self._by_field(values):
            label = f"the {declared.kind} `{field.name}`"
            filler = self._fill_for(declared, field, options)
            if declared.kind == "input":
                inputs[field.name] = as_input(value, label, field.dtype, filler)
            elif declared.kind == "param":
                params[field.name] = readable(value, label, field.dtype, filler)
            else:
                outputs[field.name] = as_output(value, label)
        given = cut_to_rows(_core.Values(inputs, params, outputs, shape_of(options)), options)
        call = self._in_this_process().bind(given, native_options(options), self._hosts)
        kept = {each.name: values[each.name] for each in self._results if each.name in values}
        return call, Delivery(functools.partial(self._arrange, kept, outputs), self._hosts)

    @staticmethod
    def _fill_for(declared: Declaration, field: Field, options: Options) -> Any:
        fill = options.get("fill")
        return fill.get(field.name, fill.get(declared.name)) if isinstance(fill, Mapping) else fill

    def _owner_of(self, name: object) -> Declaration:
        declared = self._declared.get(plain_name(name).partition(".")[0])
        if declared is None:
            raise unknown("input, param or result named", name, self._declared)
        if name != declared.name and all(field.name != name for field in declared.fields):
            raise unknown("field named", name, [field.name for field in declared.fields])
        return declared

    def _by_field(self, values: dict[str, Any]) -> list[tuple[Declaration, Field, Any]]:
        found = []
        for name, value in values.items():
            declared = self._owner_of(name)
            if name != declared.name and declared.name in values:
                raise bad_input(f"`{name}` is given twice: alone, and as a part of `{declared.name}`")
            for field in declared.fields:
                if name == field.name:
                    found.append((declared, field, value))
                elif name == declared.name:
                    found.append((declared, field, field_of(value, field.name)))
        return found

    def _arrange(
        self, given: dict[str, Any], outputs: dict[str, Any], made: dict[str, Array]
    ) -> dict[str, Any]:
        def result(declared: Declaration) -> Any:
            if declared.name in given:
                return given[declared.name]
            array = structured(declared, outputs | made) if is_record(declared) else made[declared.name]
            return array if array.ndim > 0 else array[()]

        return {declared.name: result(declared) for declared in self._results}


@functools.lru_cache(256)
def _results_type(names: tuple[str, ...]) -> Any:
    """A name that Python does not allow there, such as `class`, becomes its place: `_0`."""
    base = namedtuple("Results", names, rename=True)  # type: ignore[misc]
    members = {"__slots__": (), "__reduce__": lambda self: (_unpickle_results, (names, tuple(self)))}
    return type("Results", (base,), members)


def _unpickle_results(names: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return _results_type(names)(*values)


def _unpickle(source: str | bytes, name: str, modules: dict[str, str]) -> Kernel:
    from ._runtime import default_runtime

    return Kernel(default_runtime, source, name, modules)
