"""The suite's figures as Markdown."""

import dataclasses
import re
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path

from timing import Way
from workloads import FIVE, STREAMING, TEN

UNSAFE_PEERS = ("ISPC", "Dr.Jit", "Numba", "NumPy")


@dataclasses.dataclass
class Row:
    name: str
    elements: int
    moved_bytes: int
    first_seconds: float
    ways: dict[int, list[Way]]  # By the number of threads.

    def quickest(self, threads: int, *contenders: str) -> Way | None:
        ways = [way for way in self.ways.get(threads, ()) if way.contender in contenders]
        return min(ways, key=lambda way: way.usual, default=None)

    def nanoseconds(self, threads: int, contender: str) -> float | None:
        way = self.quickest(threads, contender)
        return None if way is None else 1e9 * way.usual / self.elements

    def ratio(self, threads: int, *contenders: str) -> float | None:
        own, peer = self.quickest(threads, "Bridle"), self.quickest(threads, *contenders)
        return None if own is None or peer is None else own.over(peer)

    def bandwidth(self, threads: int, *contenders: str) -> float | None:
        way = self.quickest(threads, *contenders)
        return None if way is None or self.name not in STREAMING else self.moved_bytes / way.usual / 1e9


Column = Callable[[Row], float | str | None]


def _shown(figure: float | str | None, is_ratio: bool) -> str:
    if figure is None or isinstance(figure, str):
        return figure or ""
    if is_ratio:
        return f"{figure:.2f}" if figure >= 0.1 else f"{figure:.3f}"
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:#.3g}"


def _table(rows: list[Row], columns: dict[str, Column], ratios: Iterable[str]) -> str:
    ratios = set(ratios)
    lines = [["Kernel", *columns], ["---"] * (1 + len(columns))]
    for title, group in ("ten", TEN), ("five", FIVE):
        members = [row for row in rows if row.name in group]
        lines += [
            [row.name, *(_shown(column(row), head in ratios) for head, column in columns.items())]
            for row in members
        ]
        means = []
        for head, column in columns.items():
            figures = [figure for row in members if isinstance(figure := column(row), float)]
            is_whole = head in ratios and len(figures) == len(group)
            means.append(f"**{_shown(statistics.geometric_mean(figures), True)}**" if is_whole else "")
        if any(means):
            lines.append([f"**Geometric mean of the {title}**", *means])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _beside_peers(rows: list[Row], threads: int) -> str:
    def nanoseconds(contender: str) -> Column:
        return lambda row: row.nanoseconds(threads, contender)

    def quickest(row: Row) -> str | None:
        way = row.quickest(threads, *UNSAFE_PEERS)
        return None if way is None else f"{way.contender} {way.detail}".strip()

    present = [name for name in ("Bridle", *UNSAFE_PEERS) if rows[0].quickest(threads, name)]
    columns: dict[str, Column] = {name: nanoseconds(name) for name in present}
    columns["Quickest peer"] = quickest
    columns["Ratio"] = lambda row: row.ratio(threads, *UNSAFE_PEERS)
    columns["Bridle's GB/s"] = lambda row: row.bandwidth(threads, "Bridle")
    if threads > 1:
        columns["Speed-up"] = lambda row: (
            (row.nanoseconds(1, "Bridle") or 0) / (row.nanoseconds(threads, "Bridle") or 1) or None
        )
    ceiling = max(row.bandwidth(threads, "Bridle", *UNSAFE_PEERS) or 0 for row in rows)
    heading = f"On {threads} thread{'s' * (threads > 1)}, in ns for each element."
    if ceiling:
        heading += f" The most that any contender moved to and from memory was {ceiling:.1f} GB/s."
    return f"{heading}\n\n{_table(rows, columns, ['Ratio'])}"


def _safety(rows: list[Row]) -> str:
    columns: dict[str, Column] = {
        "Wasmtime, ns": lambda row: row.nanoseconds(1, "Wasmtime"),
        "Ratio to Wasmtime": lambda row: row.ratio(1, "Wasmtime"),
        "Price of safety": lambda row: row.ratio(1, "Unguarded"),
        "First result, ms": lambda row: 1e3 * row.first_seconds,
    }
    return _table(rows, columns, ["Ratio to Wasmtime", "Price of safety"])


def processor() -> str:
    description = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", description)
    vectors = [
        title for flag, title in (("avx512bw", "AVX-512"), ("avx2", "AVX2")) if f" {flag}" in description
    ]
    return " with ".join([name[1] if name else "An unnamed processor", *vectors[:1]])


def tables(rows: list[Row], versions: dict[str, str], missing: dict[str, str]) -> str:
    parts = [", ".join([processor(), *(f"{name} {version}" for name, version in versions.items())]) + "."]
    parts += [f"{name} did not run: {reason}" for name, reason in missing.items()]
    parts += [_beside_peers(rows, threads) for threads in rows[0].ways]
    return "\n\n".join([*parts, _safety(rows)]) + "\n"
