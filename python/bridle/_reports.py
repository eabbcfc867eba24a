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
    figures: dict[str, int | float | str]


@dataclass(frozen=True)
class Plan:
    """How a job is run. No choice changes its bits, work or verdict."""

    device: Decision
    fusion: Decision
    dispatch: Decision
    accuracy: Decision
    autotune: Decision
    provenance: Decision
    layout: Decision
    readback: Decision


@dataclass(frozen=True)
class TraceStep:
    """`work` is the element's, so far."""

    source: str
    line: int
    operation: str
    value: bool | int | float
    work: int


@dataclass(frozen=True)
class Trace:
    """What one element did. Unless it `is_whole`, the element went on past the last step."""

    steps: list[TraceStep]
    is_whole: bool


@dataclass(frozen=True)
class Seconds:
    open: float
    compile: float
    upload: float
    run: float
    device: float
    download: float


@dataclass(frozen=True)
class Phases:
    pack: float
    wait: float
    upload: float
    compute: float
    download: float
    merge: float


@dataclass(frozen=True)
class Batch:
    """`error` says why its elements ran again in other batches, or is empty."""

    first: int
    elements: int
    bytes: int
    device: str
    error: str
    start: float
    stage: int
    seconds: Phases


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
    limit: int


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
class Gpu:
    """Sizes are in bytes."""

    memory_total: int
    memory_budget: int
    memory_in_use: int
    workgroup_size: int
    workgroup_count: int
    shared_memory: int
    subgroup_size: int
    compute_queues: int
    host_access: Literal["direct", "staged"]
    staging_size: int
    extensions: tuple[str, ...]


@dataclass(frozen=True)
class Device:
    """`device` is what the option of that name takes. `problem` says why it cannot be used, or is empty."""

    device: str
    name: str
    kind: str
    driver: str
    problem: str
    findings: tuple[str, ...]
    gpu: Gpu | None


@dataclass(frozen=True)
class Probe:
    """A device's speeds, as measured."""

    device: str
    clock: Literal["device", "host"]
    buffer_bytes: int
    read_bytes_per_second: float
    write_bytes_per_second: float
    spread: float
    upload_bytes_per_second: float
    download_bytes_per_second: float
    launch_seconds: float
    ops_per_second: float


def make_batch(fields: tuple[int, int, int, str, str, float, int, tuple[float, ...]]) -> Batch:
    return Batch(*fields[:-1], Phases(*fields[-1]))


def make_device(fields: tuple[str, str, str, str, str, tuple[str, ...], Any]) -> Device:
    return Device(*fields[:-1], None if fields[-1] is None else Gpu(*fields[-1]))


def make_plan(fields: dict[str, tuple[str, str, dict[str, int | float | str]]]) -> Plan:
    return Plan(**{name: Decision(*decision) for name, decision in fields.items()})


def make_estimate(fields: dict[str, Any]) -> Estimate:
    fields["lines"] = [LineCost(*each) for each in fields["lines"]]
    fields["default_limits"] = [DefaultLimit(*each) for each in fields["default_limits"]]
    return Estimate(**fields)
