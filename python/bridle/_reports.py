"""Plain, read-only facts. Later releases may add fields, so none of these is a tuple."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ._errors import Error


@dataclass(frozen=True)
class Field:
    """One array or param. `shape` is its last axes, which hold one value: (3,) for a `vec3`."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Declaration:
    """A name that a kernel declares. It has one field, unless it is a record."""

    name: str
    kind: Literal["input", "param", "output", "inout", "reduce", "scatter", "scan", "emit"]
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Decision:
    choice: str
    reason: str


@dataclass(frozen=True)
class Plan:
    """How a job is run."""

    device: Decision


@dataclass(frozen=True)
class Seconds:
    open: float
    compile: float
    upload: float
    run: float
    device: float
    download: float


@dataclass(frozen=True)
class Batch:
    first: int
    elements: int
    bytes: int


@dataclass(frozen=True)
class Progress:
    phase: Literal["waiting", "running", "ended"]
    elements_done: int
    elements: int
    work: int


@dataclass(frozen=True)
class Usage:
    jobs: int = 0
    ops: int = 0
    bytes: int = 0


@dataclass(frozen=True)
class Stats:
    """A ledger's live jobs. `untrusted` is a part of `all`, and those that are `waiting` hold no ops yet."""

    all: Usage = Usage()
    untrusted: Usage = Usage()
    waiting: int = 0


@dataclass(frozen=True)
class LineCost:
    source: str
    line: int
    ops: int


@dataclass(frozen=True)
class DefaultLimit:
    """A loop that needs a limit and names none."""

    line: int
    column: int
    turns: int


@dataclass(frozen=True)
class Estimate:
    """What is known before a run. A figure is None if it depends on something that was not given."""

    shape: tuple[int, ...] | None
    elements: int | None
    element_worst_case: int | None
    worst_case: int | None
    work_limit: int | None
    bytes: int | None
    results: dict[str, tuple[int, ...]]
    lines: list[LineCost]
    missing: list[str]
    default_limits: list[DefaultLimit]
    refusal: Error | None


@dataclass(frozen=True)
class Device:
    """`device` is what the option of that name takes. `problem` says why it cannot be used, or is empty."""

    device: str
    name: str
    kind: str
    driver: str
    problem: str
    findings: tuple[str, ...]


def make_plan(fields: dict[str, tuple[str, str]]) -> Plan:
    return Plan(**{name: Decision(*decision) for name, decision in fields.items()})


def make_estimate(fields: dict[str, Any]) -> Estimate:
    fields["lines"] = [LineCost(*each) for each in fields["lines"]]
    fields["default_limits"] = [DefaultLimit(*each) for each in fields["default_limits"]]
    return Estimate(**fields)
