"""Kernels wired by name into one job."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _core
from ._errors import bad_input
from ._kernel import Kernel
from ._options import name_pairs, plain_name, whole_number


class Pipeline(Kernel):
    """Each stage takes the latest results of its inputs' and params' names from the stages before it.

    All are run `repeat` times, on the first stage's runtime. `feed` maps a result to the input or param that
    takes it in the next step. `keep` names results that the caller wants, though a later stage takes them.
    """

    def __init__(
        self,
        stages: Sequence[Kernel],
        *,
        repeat: float = 1,
        feed: Mapping[str, str] | None = None,
        keep: Iterable[str] = (),
    ) -> None:
        if (
            not isinstance(stages, Sequence)
            or not stages
            or not all(isinstance(each, Kernel) for each in stages)
        ):
            raise bad_input("a pipeline's stages must be a list of one or more compiled kernels")
        if isinstance(keep, str) or not isinstance(keep, Iterable):
            raise bad_input("`keep` must be a list of names")
        self.stages = tuple(stages)
        self.runtime = stages[0].runtime
        self.name = " | ".join(str(stage.name) for stage in stages)
        self.source = ""
        self._repeat = whole_number(repeat, "repeat")
        self._feeds = name_pairs(feed, "feed")
        self._keep = [plain_name(name) for name in keep]
        self._hosts = tuple(host for stage in stages for host in stage._hosts)
        self._declare()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Pipeline, repeat=self._repeat, feed=dict(self._feeds), keep=self._keep), (
            self.stages,
        )

    def _compile(self) -> _core.Kernel:
        stages = [stage._in_this_process() for stage in self.stages]
        # Steps take time that no op counts, so they are waited for as calls of the host are.
        may_be_slow = bool(self._hosts) or self._repeat > 1
        native = self.runtime._native
        return _core.Kernel.pipeline(native, stages, self._repeat, self._feeds, self._keep, may_be_slow)
