"""Who may run how much."""

import os
import weakref
from collections.abc import Mapping
from types import MappingProxyType

from . import _core
from ._options import unknown, whole_number
from ._reports import Stats, Usage

_ledgers: weakref.WeakSet["Ledger"] = weakref.WeakSet()


class Ledger:
    """The limits on work, and an account of the live jobs. Several runtimes may share one."""

    def __init__(self, **limits: float) -> None:
        self._native = _core.Ledger({})
        self._limits = self._native.limits()
        self.set_limits(**limits)
        _ledgers.add(self)

    @property
    def limits(self) -> Mapping[str, int]:
        return MappingProxyType(dict(self._limits))

    def set_limits(self, **limits: float) -> None:
        """Changes those that are named. Jobs keep their shares, and those that wait are judged again."""
        for name in limits.keys() - self._limits.keys():
            raise unknown("limit", name, self._limits)
        self._limits.update({name: whole_number(value, name) for name, value in limits.items()})
        self._native.set_limits(self._limits)

    def stats(self) -> Stats:
        everything, untrusted, waiting = self._native.stats()
        return Stats(Usage(*everything), Usage(*untrusted), waiting)


def _start_afresh() -> None:
    for ledger in _ledgers:
        ledger._native = _core.Ledger(ledger._limits)


os.register_at_fork(after_in_child=_start_afresh)
