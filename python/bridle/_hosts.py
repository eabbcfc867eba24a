"""Python's functions, for kernels to call."""

import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from ._arrays import converted, readable
from ._dtypes import DTYPES, TYPE_NAMES, Array
from ._errors import Error, bad_input
from ._options import plain_name, show, unknown

# As in bridle::HostType::Form.
_FORMS = ("scalar", "vec2", "vec3", "vec4", "array")
_MOST_KEPT_FAILURES = 16


def parse_type(text: object) -> tuple[tuple[int, int], int | None]:
    """The library's numbers for the type and the form, and an array's greatest length."""
    name = plain_name(text)
    if name in _FORMS[1:4]:
        return (TYPE_NAMES.index("f32"), _FORMS.index(name)), None
    array = re.fullmatch(r"\[\s*(\w+)\s*;\s*([0-9]{1,18})\s*\]", name)
    if (stored := array[1] if array else name) not in TYPE_NAMES:
        raise unknown("type", text, [*TYPE_NAMES, *_FORMS[1:4], "[T; N]"])
    return (TYPE_NAMES.index(stored), _FORMS.index("array" if array else "scalar")), int(
        array[2]
    ) if array else None


@dataclass(eq=False)
class Definition:
    """The extension reads these fields, and calls `call` and `count`, which give a failure as text."""

    name: str
    function: Callable[..., Any]
    parameters: list[tuple[int, int]]
    longest: list[int]
    result: tuple[int, int] | None
    worst_cost: int
    cost: Callable[..., int] | None
    open_to: list[int]
    thread_safe: bool
    repeatable: bool
    failures: dict[str, BaseException] = field(default_factory=dict)

    def call(self, *arguments: Any) -> Array | str | None:
        try:
            value = self.function(*arguments)
            return None if self.result is None else self._packed(value, *self.result)
        except BaseException as failure:
            return self._note(failure)

    def count(self, *arguments: Any) -> int | str:
        assert self.cost is not None
        try:
            return min(max(operator.index(self.cost(*arguments)), 0), self.worst_cost)
        except BaseException as failure:
            return self._note(failure)

    def _packed(self, value: Any, code: int, form: int) -> Array:
        array = readable(value, "its result", DTYPES[code])
        if array.shape != ((form + 1,) if form else ()):
            raise bad_input(
                f"its result must be one {_FORMS[form] if form else TYPE_NAMES[code]}, and is {show(value)}"
            )
        return converted(array, DTYPES[code], "its result")

    def _note(self, failure: BaseException) -> str:
        text = plain_name(
            failure.message if isinstance(failure, Error) else f"{type(failure).__name__}: {failure}"
        )
        # The job reports its lowest element's failure, which is usually among the first.
        if len(self.failures) < _MOST_KEPT_FAILURES:
            self.failures.setdefault(text, failure)
        return text


def cause_of(error: Error, hosts: Iterable[Definition]) -> BaseException | None:
    """The exception behind a `host_function_failed`, if it was kept."""
    cause = None
    for host in hosts:
        failures, host.failures = host.failures, {}
        if host.name == error.function:
            cause = next(
                (each for text, each in list(failures.items()) if error.message.endswith(text)), None
            )
    return cause
