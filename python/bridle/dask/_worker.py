"""What runs on the cluster. Each task is pure, so Dask may run it again."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._arrays import converted, readable
from .._dtypes import DTYPES, Array, DType
from .._errors import CompileError, Error, InputError, RunError, bad_input
from .._jobs import Delivery, Job
from .._kernel import Kernel
from .._options import Options, native_options, shape_of
from .._records import is_record, structured
from .._runtime import default_runtime
from ._geometry import Box, Overlap, Portion, Shape

_FAULTS = ("out_of_bounds", "loop_limit", "host_function_failed")


@dataclasses.dataclass(frozen=True)
class Source:
    """A Kernel would be compiled wherever it is unpickled, on the scheduler too."""

    text: str | bytes
    name: str
    modules: tuple[tuple[str, str], ...]
    hosts: tuple[tuple[str, object], ...]  # The client's signatures.

    def kernel(self) -> Kernel:
        kernel = _compiled(self)
        if kernel._hosts == default_runtime._definitions_for(kernel._texts):
            return kernel
        _compiled.cache_clear()
        return _compiled(self)


def signatures_of(kernel: Kernel) -> tuple[tuple[str, object], ...]:
    return tuple(
        (each.name, (*each.parameters, *each.longest, each.result, each.worst_cost)) for each in kernel._hosts
    )


@functools.lru_cache(32)
def _compiled(source: Source) -> Kernel:
    try:
        kernel = default_runtime.compile(source.text, name=source.name, modules=dict(source.modules))
    except CompileError as error:
        error.add_note("This was on a worker, which must define the kernel's host functions too.")
        raise
    clients = dict(source.hosts)
    for name, signature in signatures_of(kernel):
        if clients.get(name, signature) != signature:
            raise bad_input(f"a worker's `{name}` has other types or another worst cost than the client's")
    return kernel


@dataclasses.dataclass(frozen=True)
class Input:
    """A field of an `input` or an `inout`."""

    label: str
    dtype: DType
    shape: Shape
    fill: Any
    is_inout: bool

    def require_shape(self, chunk: Any, box: Box) -> None:
        """Dask does not check what a chunk's function gives."""
        if np.shape(chunk) != (shape := tuple(span.stop - span.start for span in box)):
            raise bad_input(
                f"{self.label} has a chunk of the shape {np.shape(chunk)}, where {shape} was declared"
            )

    def without_nulls(self, chunk: Any) -> Array:
        if self.is_inout and np.ma.is_masked(chunk):
            raise bad_input(f"{self.label} cannot have masked values", fix="give it `.filled(…)`")
        return readable(chunk, self.label, self.dtype, self.fill)

    def as_declared(self, values: Array) -> Array:
        return values if values.dtype == self.dtype else converted(values, self.dtype, self.label)


@dataclasses.dataclass(frozen=True)
class Terms:
    """What all of a job's portions are given."""

    source: Source
    inputs: dict[str, Input]
    params: dict[str, Array]
    options: Options
    work_limit: int | None
    can_pass_budget: bool
    emit_limit: int


class Spent(NamedTuple):
    work: int = 0
    emitted_bytes: int = 0


@dataclasses.dataclass
class Account:
    """What the client learns of a portion. One that failed or was skipped has no results."""

    spent: Spent = Spent()
    fault: Error | None = None
    device: str | None = None
    emitted_counts: dict[str, int] = dataclasses.field(default_factory=dict)
    summaries_of_leaves: dict[str, Array] = dataclasses.field(default_factory=dict)


Pieces = list[tuple[Box, Any]]
# Each is a whole chunk after its box, or what `cut` gave after None.
Parts = Sequence[tuple[Box | None, Any]]
Outcome = tuple[Account, dict[str, Array]]


def account_of(outcome: Outcome) -> Account:
    return outcome[0]


def result_in(outcome: Outcome, name: str) -> Array | None:
    return outcome[1].get(name)


def spent_after(before: Spent, account: Account) -> Spent:
    return Spent(*(min(a + b, 2**64 - 1) for a, b in zip(before, account.spent, strict=True)))


def cut(field: Input, own: Box, overlaps: Sequence[Overlap], chunk: Any) -> Pieces:
    """They are copies, so that a halo does not keep its whole chunk alive."""
    field.require_shape(chunk, own)
    return [(each.in_array, chunk[each.in_chunk].copy()) for each in overlaps]


def assembled(field: Input, parts: Parts) -> Array:
    whole = _core.sparse_zeros(DTYPES.index(field.dtype), field.shape)
    for own, part in parts:
        if own is not None:
            field.require_shape(part, own)
        for box, piece in part if own is None else [(own, part)]:
            values = field.as_declared(field.without_nulls(piece))
            if values.shape == field.shape:
                return np.require(values, requirements=["C", "A"])
            whole[box] = values
    return whole


def first_misfit(field: Input, box: Box, chunk: Any) -> tuple[bool, InputError] | None:
    """The error for the first null, after False; or for the first value that does not fit, after True."""
    field.require_shape(chunk, box)
    corner = [span.start for span in box]
    try:
        values = field.without_nulls(chunk)
    except InputError as error:
        return False, error if error.index is None or not box else _moved(error, corner[0] + error.index)
    try:
        field.as_declared(values)
    except InputError as error:
        if error.index is None:
            return True, error
        place = np.add(corner, np.unravel_index(error.index, values.shape))
        return True, _moved(error, int(np.ravel_multi_index(tuple(place), field.shape)))
    return None


def _moved(error: InputError, index: int) -> Any:
    message = error.message
    for unit in ("row", "index"):
        message = message.replace(f" {unit} {error.index},", f" {unit} {index},")
    return bad_input(message, **error.facts | {"index": index})


def run_portion(terms: Terms, portion: Portion, before: Spent, *parts: Parts) -> Outcome:
    """`before` is what some of the other portions have spent."""
    budget = None if terms.work_limit is None else terms.work_limit - before.work
    emit_limit = terms.emit_limit - before.emitted_bytes
    if (budget is not None and budget < 0) or (emit_limit < 0 and not terms.can_pass_budget):
        return Account(), {}
    options: Options = {**terms.options, "budget": budget, "emit_limit": max(emit_limit, 0)}

    kernel = terms.source.kernel()
    inputs = {
        name: assembled(field, own) for (name, field), own in zip(terms.inputs.items(), parts, strict=True)
    }
    values = _core.Values(inputs, terms.params, {}, shape_of(options))
    call = kernel._in_this_process().bind(values, native_options(options), kernel._hosts)
    try:
        run = Job(_core.submit_portion(call, portion.elements), Delivery(dict, kernel._hosts)).result()
    except RunError as error:
        return _account_of_failure(error, options), {}
    return _arranged(kernel, portion, dict(run), Account(Spent(run.work), device=run.device))


def _account_of_failure(error: RunError, options: Options) -> Account:
    """Raises what is this worker's own failure, and not the job's."""
    work, emitted = error.work or 0, int(error.facts.get("emitted", 0))
    if error.status in _FAULTS:
        return Account(Spent(work, emitted), error)
    if error.status == "over_budget" and error.limit == options["budget"]:
        return Account(Spent(work))
    if error.status == "over_output" and error.limit is not None and error.limit == options["emit_limit"]:
        return Account(Spent(work, error.limit + 1))
    raise error


def _arranged(kernel: Kernel, portion: Portion, made: dict[str, Array], account: Account) -> Outcome:
    results = {}
    emitted_bytes = 0
    for declared in kernel._results:
        name = declared.name
        result = structured(declared, made) if is_record(declared) else made[name]
        if declared.kind in ("output", "inout"):
            result = result.reshape(portion.shape + result.shape[1:])
        elif declared.kind == "emit":
            account.emitted_counts[name] = len(result)
            emitted_bytes += result.nbytes
        elif declared.kind == "scan":
            summary = _core.summary_of_leaves(kernel._native, name, portion.elements[0], result)
            account.summaries_of_leaves[name] = summary
        results[name] = result
    account.spent = Spent(account.spent.work, emitted_bytes)
    return account, results


def merged(source: Source, name: str, *summaries: Array | None) -> Array | None:
    whole = [each for each in summaries if each is not None]
    if len(whole) < len(summaries):
        return None
    return _core.merged(source.kernel()._in_this_process(), name, whole)


def running_values(source: Source, name: str, portion: Portion, leaves: Array, before: Array) -> Array:
    values = _core.running_values(
        source.kernel()._in_this_process(), name, portion.elements[0], leaves, before
    )
    return values.reshape(portion.shape + values.shape[1:])
