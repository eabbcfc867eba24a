"""Live coding: a place for a kernel that is replaced while the program runs."""

from collections.abc import Mapping
from typing import Any, Unpack

from ._errors import Error, bad_input
from ._jobs import Run
from ._kernel import Kernel
from ._options import Options


class Slot:
    """It swaps in a new kernel, and keeps the last good one if the new one fails."""

    def __init__(self) -> None:
        self.current: Kernel | None = None
        self.failure: Error | None = None
        self._offered: Kernel | None = None

    def offer(self, kernel: Kernel) -> None:
        """The next run tries it. It replaces an offer that has not been tried."""
        if not isinstance(kernel, Kernel):
            raise bad_input(f"a slot takes a compiled kernel, not {type(kernel).__name__}")
        self._offered, self.failure = kernel, None

    def run(self, values: Mapping[str, Any] | None = None, /, **options: Unpack[Options]) -> Run:
        """An offer runs all or nothing. If it fails, `failure` says why, and `current` runs instead."""
        if (offered := self._offered) is not None:
            on_trial: Options = {**_options_for(offered, options), "all_or_nothing": True}
            try:
                run = offered.run(_declared_by(offered, values), **on_trial)
            except Error as error:
                is_load = error.status in ("too_many_jobs", "device_busy", "over_memory")
                if error.status in ("cancelled", "device_error") or (
                    is_load and offered.check(_declared_by(offered, values), **on_trial).refusal is None
                ):
                    raise
                if self._offered is offered:
                    self._offered, self.failure = None, error
            else:
                if self._offered is offered:
                    self._offered, self.current = None, offered
                return run
        if (current := self.current) is None:
            raise self.failure or bad_input("the slot has no kernel that has run")
        return current.run(_declared_by(current, values), **_options_for(current, options))


def _declared_by(kernel: Kernel, values: Any) -> Any:
    """A program offers the same values to every version, and each takes those that it declares."""
    if not isinstance(values, Mapping):
        return values
    return {name: value for name, value in values.items() if str(name).partition(".")[0] in kernel._declared}


def _options_for(kernel: Kernel, options: Options) -> Options:
    return {**options, "fill": _declared_by(kernel, options.get("fill"))}
