"""Contenders take turns, which spreads the machine's moods evenly."""

import dataclasses
import statistics
import time
from collections.abc import Callable

from workloads import Run

_FEWEST_ROUNDS = 3
# A way that takes this many times the quickest peer's time runs only the fewest rounds.
_FAR_BEHIND = 2
# Dr.Jit's threads spin for a while after its run, and would take a core from the next.
_SPINNING_SECONDS = 0.03


@dataclasses.dataclass
class Way:
    contender: str
    detail: str
    run: Run
    is_peer: bool
    seconds: list[float] = dataclasses.field(default_factory=list)

    @property
    def usual(self) -> float:
        return statistics.median(self.seconds)

    def over(self, other: "Way") -> float:
        """The median of the ratios within each round that both ran."""
        return statistics.median(a / b for a, b in zip(self.seconds, other.seconds, strict=False))


def seconds_of(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def race(ways: list[Way], rounds: int, threads: int) -> None:
    for round_ in range(rounds):
        if round_ == _FEWEST_ROUNDS:
            quickest = min((way.usual for way in ways if way.is_peer), default=0)
            ways = [way for way in ways if not way.is_peer or way.usual < _FAR_BEHIND * quickest]
        for way in ways:
            time.sleep(_SPINNING_SECONDS if threads > 1 else 0)
            way.seconds.append(seconds_of(way.run))
