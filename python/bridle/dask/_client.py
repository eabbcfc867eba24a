"""Cuts a job into portions, starts them, and gives its one verdict."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any, Unpack

import dask
from dask.utils import parse_bytes
from distributed import Client, Future, as_completed, get_client

from .. import _core
from .._errors import bad_input, make_error
from .._jobs import Results
from .._kernel import Kernel
from .._options import Options, show, whole_number
from .._reports import Estimate, make_estimate
from ._assembly import Assembly
from ._geometry import Chunks, domain_chunks, portions_of
from ._graph import JobGraph
from ._values import Values, sort_values
from ._worker import Account, Source, Spent, Terms, signatures_of, spent_after

# So that a worker has its next portion at hand, and quick workers can take more.
_WAITING_FOR_EACH_THREAD = 2
_PORTIONS_FOR_EACH_THREAD = 4


class Run(Results):
    """A run that succeeded. Its results are Dask arrays, but for those of a `reduce` or `scatter`."""

    def __init__(self, results: dict[str, Any], work: int, elements: int, devices: tuple[str, ...]) -> None:
        super().__init__(results)
        self.work = work
        self.elements = elements
        self.devices = devices

    def __repr__(self) -> str:
        return f"<bridle.dask.Run: {', '.join(self) or 'no results'}; {self.work} ops>"


def run(
    kernel: Kernel,
    values: Any = None,
    /,
    *,
    client: Client | None = None,
    chunk_elements: float | None = None,
    **options: Unpack[Options],
) -> Run:
    """As `kernel.run`, on the cluster of `client` or of Dask's current one. It waits for the verdict."""
    if not isinstance(kernel, Kernel):
        raise bad_input(f"a cluster runs what `bridle.compile` gives, not {type(kernel).__name__}")
    for name in ("rows", "trace"):
        if options.get(name) is not None:
            raise bad_input(f"a run on a cluster takes no `{name}`")
    client = _client_for(client)
    sorted_values = sort_values(kernel, values, options)
    call, _ = kernel._bind(sorted_values.stand_ins(), options)
    outline = _core.Outline(call)
    estimate = make_estimate(call.check())

    threads = max(sum(client.nthreads().values()), 1)
    chunks = _chunks_for(estimate, sorted_values, chunk_elements, threads)
    portions = portions_of(chunks)
    terms = _terms_for(kernel, sorted_values, options, estimate, outline)
    graph = JobGraph(kernel, outline, sorted_values, terms)
    is_limited = terms.can_pass_budget or outline.can_pass_emit_limit
    graph.add_portions(portions, _WAITING_FOR_EACH_THREAD * threads if is_limited else None)

    wanted = [graph.misfits, graph.accounts, list(graph.results.values())]
    misfits, reported, made = client.get(graph.whole(), wanted, sync=False)
    try:
        _require_fit(client.gather(misfits))
        if is_limited:
            _watch_limits(client, outline, terms, reported)
        accounts = client.gather(reported)
        work = _judge(outline, accounts)
        assembly = Assembly(client, kernel, terms.source, estimate, chunks, accounts)
        results = {
            each.name: assembly.result(each, futures)
            for each, futures in zip(kernel._results, made, strict=True)
        }
    except BaseException:
        # Cancelling would also reach tasks that nobody asked for, which Dask's scheduler does not survive.
        for future in itertools.chain(*misfits, reported, *made):
            future.release()
        raise
    devices = tuple(sorted({account.device for account in accounts}))
    return Run(results, work, portions[-1].elements[1], devices)


def _client_for(client: object) -> Any:
    if client is None:
        try:
            client = get_client()
        except ValueError as error:
            raise bad_input(
                "there is no Dask cluster to run on", fix="start a `distributed.Client`"
            ) from error
    if not isinstance(client, Client) or client.asynchronous:
        raise bad_input(
            f"`client` must be a `distributed.Client` that is not asynchronous, and is {show(client)}"
        )
    return client


def _chunks_for(estimate: Estimate, values: Values, chunk_elements: float | None, threads: int) -> Chunks:
    domain = estimate.shape or ()
    if chunk_elements is not None:
        if whole_number(chunk_elements, "chunk_elements") == 0:
            raise bad_input("`chunk_elements` must be at least 1")
        return domain_chunks(domain, int(chunk_elements), None)
    most_bytes = parse_bytes(dask.config.get("array.chunk-size"))
    fewest = (
        max((estimate.bytes or 0) + sum(array.nbytes for array in values.arrays.values()), 1) / most_bytes
    )
    chunked = [array for array in values.arrays.values() if array.npartitions > 1]
    for array in chunked:
        if array.shape[: len(domain)] == domain:
            chunk = [max(lengths) for lengths in array.chunks[: len(domain)]]
            # The thinner the bands that tiles are cut into, the more pieces there are.
            band = min(math.prod(chunk[:1]) * math.prod(domain[1:]), math.prod(domain) / max(fewest, threads))
            return domain_chunks(domain, max(math.prod(chunk), int(band)), array.chunks)
    count = max(_PORTIONS_FOR_EACH_THREAD * threads, math.ceil(fewest))
    return domain_chunks(domain, -(-math.prod(domain) // count), None)


def _terms_for(
    kernel: Kernel, values: Values, options: Options, estimate: Estimate, outline: _core.Outline
) -> Terms:
    limit = estimate.work_limit
    return Terms(
        Source(kernel.source, kernel.name, tuple(kernel._modules.items()), signatures_of(kernel)),
        values.inputs,
        values.params,
        {**options, "threads": options.get("threads") or 1},  # Dask runs a task on each core.
        work_limit=limit,
        can_pass_budget=limit is not None and (estimate.worst_case or 0) > limit,
        emit_limit=outline.emit_limit,
    )


def _require_fit(misfits_by_field: list[list[Any]]) -> None:
    found = [
        (is_conversion, field, error.index or 0, error)
        for field, misfits in enumerate(misfits_by_field)
        for is_conversion, error in filter(None, misfits)
    ]
    if found:
        raise min(found, key=lambda each: each[:3])[3]


def _watch_limits(client: Any, outline: _core.Outline, terms: Terms, accounts: list[Future[Any]]) -> None:
    """Raises as soon as the verdict is sure, so that the rest of the inputs need not be computed."""
    spent = Spent()
    for arrived in as_completed(accounts, loop=client.loop).batches():
        spent = functools.reduce(spent_after, client.gather(arrived), spent)
        outline.judge(spent.work, 0 if terms.can_pass_budget else spent.emitted_bytes)


def _judge(outline: _core.Outline, accounts: Sequence[Account]) -> int:
    """Gives the work. Each portion has one account, however often it ran."""
    work, emitted_bytes = functools.reduce(spent_after, accounts, Spent())
    outline.judge(work, emitted_bytes)
    for fault in filter(None, (account.fault for account in accounts)):
        facts = {name: fact for name, fact in fault.facts.items() if name != "emitted"}
        raise make_error(fault.status, fault.message, facts | {"work": work}, str(fault))
    return work
