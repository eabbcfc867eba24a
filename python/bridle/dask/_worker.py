"""What runs on the cluster. Each task is pure, so Dask may run it again."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._arrays import DTYPES, Array, DType, converted, readable
from .._errors import Error, InputError, RunError, bad_input
from .._jobs import Delivery, Job
from .._kernel import Kernel
from .._options import Options, native_options, shape_of
from .._records import is_record, structured
from .._runtime import default_runtime
from ._geometry import Box, Portion, Shape

_FAULTS = ("out_of_bounds", "loop_limit", "host_function_failed")


@dataclasses.dataclass(frozen=True)
class Source:
    """A Kernel would be compiled wherever it is unpickled, on the scheduler too."""

    text: str | bytes
    name: str
    modules: tuple[tuple[str, str], ...]

    def kernel(self) -> Kernel:
        kernel = _compiled(self)
        if kernel._hosts == default_runtime._definitions_for(kernel._texts):
            return kernel
        _compiled.cache_clear()
        return _compiled(self)


@functools.lru_cache(32)
def _compiled(source: Source) -> Kernel:
    return default_runtime.compile(source.text, name=source.name, modules=dict(source.modules))


@dataclasses.dataclass(frozen=True)
class Input:
    """A field of an `input` or an `inout`."""

    label: str
    dtype: DType
    shape: Shape
    fill: Any

    def without_nulls(self, chunk: Any) -> Array:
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
    error: Error | None = None
    device: str | None = None
    emitted_counts: dict[str, int] = dataclasses.field(default_factory=dict)
    summaries_of_leaves: dict[str, Array] = dataclasses.field(default_factory=dict)


Outcome = tuple[Account, dict[str, Array]]


def account_of(outcome: Outcome) -> Account:
    return outcome[0]


def result_in(outcome: Outcome, name: str) -> Array | None:
    return outcome[1].get(name)


def spent_after(before: Spent, account: Account) -> Spent:
    return Spent(before.work + account.spent.work, before.emitted_bytes + account.spent.emitted_bytes)


def cut(chunk: Any, box: Box) -> Any:
    """A copy, so that a halo does not keep its whole chunk alive."""
    return chunk[box].copy()


def first_misfit(field: Input, box: Box, chunk: Any) -> tuple[bool, InputError] | None:
    """The error for the first null, after False; or for the first value that does not fit, after True."""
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


def run_portion(
    terms: Terms, portion: Portion, before: Spent, places: Sequence[tuple[str, Box]], *pieces: Any
) -> Outcome:
    """`before` is what some of the other portions have spent. Each piece is of the field at its place."""
    budget = None if terms.work_limit is None else terms.work_limit - before.work
    emit_limit = terms.emit_limit - before.emitted_bytes
    if (budget is not None and budget < 0) or (emit_limit < 0 and not terms.can_pass_budget):
        return Account(), {}
    options: Options = {**terms.options, "budget": budget, "emit_limit": max(emit_limit, 0)}

    kernel = terms.source.kernel()
    try:
        inputs = _assembled(terms, places, pieces)
    except InputError as error:
        return Account(error=error), {}
    values = _core.Values(inputs, terms.params, {}, shape_of(options))
    call = kernel._in_this_process().bind(values, native_options(options), kernel._hosts)
    try:
        run = Job(_core.submit_portion(call, portion.elements), Delivery(dict, kernel._hosts)).result()
    except RunError as error:
        return _account_of_failure(error, options), {}
    return _arranged(kernel, portion, dict(run), Account(Spent(run.work), device=run.device))


def _assembled(terms: Terms, places: Sequence[tuple[str, Box]], pieces: Sequence[Any]) -> dict[str, Array]:
    wholes = {
        name: _core.sparse_zeros(DTYPES.index(each.dtype), each.shape) for name, each in terms.inputs.items()
    }
    for (name, box), piece in zip(places, pieces, strict=True):
        field = terms.inputs[name]
        wholes[name][box] = field.as_declared(field.without_nulls(piece))
    return wholes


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
