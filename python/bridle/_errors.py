"""One class for each group of statuses."""

import re
from collections.abc import Mapping
from typing import Any

# What could drive a terminal, as in the library's `describe`.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Error(Exception):
    """A failure, with its `status`, a one-sentence `message`, and each of its `facts` as an attribute.

    A fact that does not apply is None. `str()` gives the place, the message, the caret and the fix.
    """

    source: str | None = None
    line: int | None = None
    column: int | None = None
    excerpt: str | None = None
    fix: str | None = None
    element: int | None = None
    buffer: str | None = None
    axis: int | None = None
    index: int | None = None
    asked: int | None = None
    limit: int | None = None
    work: int | None = None
    device: str | None = None
    function: str | None = None
    stage: int | None = None
    step: int | None = None
    trace: str | None = None

    def __init__(self, status: str, message: str, facts: Mapping[str, int | str], description: str) -> None:
        super().__init__(_CONTROLS.sub("?", description))
        vars(self).update(facts)
        self.status = status
        self.message = message
        self.facts = dict(facts)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.status, self.message, self.facts, str(self)), vars(self)


class CompileError(Error):
    """The kernel or formula has a mistake."""


class InputError(Error, ValueError):
    """A value, a name or an option is wrong."""


class NoSuchResultError(InputError, KeyError):
    """A mapping must raise KeyError."""

    def __str__(self) -> str:
        return str(self.args[0])


class UnsupportedError(Error):
    """The device that was named cannot run this job."""


class AdmissionError(Error):
    """The job was refused before it ran."""


class RunError(Error):
    """The job failed while it ran, or was cancelled."""


_REFUSALS = ("element_too_heavy", "over_ceiling", "too_many_jobs", "device_busy", "over_memory")
_CLASSES: dict[str, type[Error]] = {
    "compile_error": CompileError,
    "bad_input": InputError,
    "unsupported": UnsupportedError,
    **dict.fromkeys(_REFUSALS, AdmissionError),
}


def make_error(status: str, message: str, facts: Mapping[str, int | str], description: str) -> Error:
    return _CLASSES.get(status, RunError)(status, message, facts, description)


def bad_input(message: str, **facts: int | str) -> Error:
    fix = f"\n  fix: {facts['fix']}" if "fix" in facts else ""
    return InputError("bad_input", message, facts, f"bad_input: {message}{fix}")
