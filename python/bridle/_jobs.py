"""A job before it starts, while it runs, and once it has succeeded."""

import numbers
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, Unpack

from . import _core
from ._dtypes import Array
from ._errors import NoSuchResultError, RunError, bad_input
from ._hosts import Definition, cause_of
from ._options import Listing, Options, choice, show
from ._reports import (
    Batch,
    Estimate,
    Plan,
    Progress,
    Seconds,
    Trace,
    TraceStep,
    Usage,
    make_batch,
    make_estimate,
    make_plan,
)

_SECONDS_BETWEEN_REPORTS = 0.1


class Results(Mapping[str, Any]):
    """By name, in the order of the source."""

    def __init__(self, results: dict[str, Any]) -> None:
        self._results = results

    def __getitem__(self, name: str) -> Any:
        if name not in self._results:
            message = f"the run has no result named {show(name)}"
            raise NoSuchResultError("bad_input", message, {}, f"bad_input: {message}")
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)


class Run(Results):
    """A run that succeeded: its results by name, in the order of the source, and its report."""

    def __init__(self, results: dict[str, Any], report: dict[str, Any]) -> None:
        super().__init__(results)
        self._report = report
        self.work: int = report["work"]
        self.elements: int = report["elements"]
        self.device: str = report["device"]

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (dict(self), self._report | {"plan": self.plan})

    @property
    def plan(self) -> Plan:
        plan = self._report["plan"]
        return plan if isinstance(plan, Plan) else make_plan(plan.plan())

    @property
    def trace(self) -> Trace:
        steps, is_whole = self._report["trace"]
        return Trace([TraceStep(*each) for each in steps], is_whole)

    @property
    def seconds(self) -> Seconds:
        return Seconds(*self._report["seconds"])

    @property
    def batches(self) -> list[Batch]:
        return [make_batch(each) for each in self._report["batches"]]

    def __repr__(self) -> str:
        return f"<bridle.Run: {', '.join(self) or 'no results'}; {self.work} ops on {self.device}>"


class Delivery:
    """Makes a Run of the library's report. `arrange` takes the arrays that the library made."""

    def __init__(
        self, arrange: Callable[[dict[str, Array]], dict[str, Any]], hosts: tuple[Definition, ...] = ()
    ) -> None:
        self._arrange = arrange
        self._hosts = hosts

    def __call__(self, get_report: Callable[[], dict[str, Any]]) -> Run:
        try:
            report = get_report()
        except RunError as error:
            if (cause := cause_of(error, self._hosts)) is not None:
                raise error from cause
            raise
        return Run(self._arrange(report.pop("results")), report)


class Job:
    """A job in the background. It runs on if it is dropped, and is cancelled at the end of a `with`."""

    def __init__(self, native: _core.Job, deliver: Delivery) -> None:
        self._native = native
        self._deliver = deliver
        self._run: Run | None = None
        self._cause: BaseException | None = None

    def done(self) -> bool:
        """Whether it has ended, and so returned its share of the ledger."""
        return self.wait(0)

    def wait(self, timeout: float | None = None) -> bool:
        """Tells whether it has ended, well or not, within this many seconds."""
        if timeout is not None and not (isinstance(timeout, numbers.Real) and timeout == timeout):
            raise bad_input(f"`timeout` must be a number of seconds, and is {show(timeout)}")
        return self._native.wait(None if timeout is None else float(min(max(timeout, 0), sys.float_info.max)))

    def result(self) -> Run:
        """Waits for it, and raises its failure."""
        if self._run is None:
            try:
                self._run = self._deliver(self._native.report)
            except RunError as error:
                # A host function gives up its exception only once.
                if self._cause is not None:
                    raise error from self._cause
                self._cause = error.__cause__
                raise
        return self._run

    def cancel(self) -> None:
        """Returns at once. A job that has run its last element may still succeed."""
        self._native.cancel()

    def progress(self) -> Progress:
        return Progress(*self._native.progress())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, exception: object, traceback: object) -> None:
        if not self._native.stop() and not isinstance(exception, KeyboardInterrupt):
            self.wait()


class Ticket:
    """An admitted job that has not started. It holds its share of the ledger until it is used or released."""

    def __init__(self, native: _core.Ticket, deliver: Delivery) -> None:
        self._native = native
        self._deliver = deliver
        self.charge = Usage(*native.charge())
        self.estimate = make_estimate(native.estimate())

    def run(self) -> Run:
        return self._deliver(self._native.run)

    def submit(self) -> Job:
        return Job(self._native.submit(), self._deliver)

    def release(self) -> None:
        self._native.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


class Runnable:
    """What kernels and formulas share. `values` gives arrays and numbers by name."""

    def _bind(self, values: Any, options: Options) -> tuple[_core.Call, Delivery]:
        raise NotImplementedError

    def run(
        self,
        values: Any = None,
        /,
        *,
        progress: Callable[[Progress], object] | None = None,
        **options: Unpack[Options],
    ) -> Run:
        """Calls `progress` on this thread, ten times a second and at the end."""
        call, deliver = self._bind(values, options)
        if progress is None:
            return deliver(call.run)
        if not callable(progress):
            raise bad_input(f"`progress` must be a function, and is {show(progress)}")
        with Job(call.submit(), deliver) as job:
            has_ended = False
            while not has_ended:
                has_ended = job.wait(_SECONDS_BETWEEN_REPORTS)
                progress(job.progress())
            return job.result()

    def submit(self, values: Any = None, /, **options: Unpack[Options]) -> Job:
        """Returns at once, but raises a wrong call or a refusal."""
        call, deliver = self._bind(values, options)
        return Job(call.submit(), deliver)

    def admit(self, values: Any = None, /, **options: Unpack[Options]) -> Ticket:
        """Takes the job's share of the ledger, or raises the refusal. It never waits."""
        call, deliver = self._bind(values, options)
        return Ticket(call.admit(), deliver)

    def check(self, values: Any = None, /, **options: Unpack[Options]) -> Estimate:
        """The worst case and admission's verdict. It runs nothing, and a kernel's values may be left out."""
        return make_estimate(self._bind(values, options)[0].check())

    def explain(self, values: Any = None, /, **options: Unpack[Options]) -> Plan:
        """The plan that `run` would follow."""
        return make_plan(self._bind(values, options)[0].explain())

    def emit(self, stage: Listing, values: Any = None, /, **options: Unpack[Options]) -> str:
        """A stage of the compiler, as text."""
        return self._bind(values, options)[0].emit(choice(stage, "stage", Listing))
