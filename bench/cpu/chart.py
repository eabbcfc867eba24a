"""Each peer's time over Bridle's, on one thread."""

from pathlib import Path

from matplotlib.figure import Figure
from report import UNSAFE_PEERS, Row, processor

_TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128)


def draw(rows: list[Row], path: Path) -> None:
    figure = Figure((8, 1.4 + 0.27 * len(rows)), dpi=110, layout="constrained")
    axes = figure.subplots()
    for peer, marker in zip((*UNSAFE_PEERS, "Wasmtime"), "osD^x", strict=True):
        points = [(1 / ratio, place) for place, row in enumerate(rows) if (ratio := row.ratio(1, peer))]
        if points:
            axes.scatter(*zip(*points, strict=True), marker=marker, label=peer, s=30, zorder=3)
    axes.axvline(1, color="black", label="Bridle")
    axes.set_xscale("log")
    axes.set_xticks(_TICKS, [f"{tick:g}×" for tick in _TICKS])
    axes.minorticks_off()
    axes.set_yticks(range(len(rows)), [row.name for row in rows])
    axes.invert_yaxis()
    axes.grid(color="0.9")
    axes.set_xlabel(
        f"Time over Bridle's, on one thread of {processor()}. Right of the line, Bridle is faster.", size=9
    )
    figure.legend(loc="outside upper center", ncols=6, frameon=False)
    figure.savefig(path)
