"""Between ranges of flat indices, boxes, and Dask's chunks."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Shape = tuple[int, ...]
Chunks = tuple[tuple[int, ...], ...]
Box = tuple[slice, ...]
Interval = tuple[int, int]


class Portion(NamedTuple):
    """A chunk of the domain whose elements follow one another."""

    block: tuple[int, ...]
    shape: Shape
    elements: Interval


class Overlap(NamedTuple):
    """The part of one chunk that lies in a box."""

    block: tuple[int, ...]
    in_chunk: Box
    in_array: Box


def domain_chunks(domain: Shape, most_elements: int, guide: Chunks | None) -> Chunks:
    """Each is a portion. On the axis that is cut, they end wherever the guide's do."""
    if math.prod(domain) == 0 or not domain:
        return tuple((length,) for length in domain)
    axis = next(k for k in range(len(domain)) if math.prod(domain[k + 1 :]) <= most_elements)
    step = most_elements // math.prod(domain[axis + 1 :])
    lengths = (domain[axis],) if guide is None else guide[axis]
    cut = tuple(min(step, length - start) for length in lengths for start in range(0, length, step))
    return (*((1,) * length for length in domain[:axis]), cut, *((length,) for length in domain[axis + 1 :]))


def portions_of(chunks: Chunks) -> list[Portion]:
    portions, first = [], 0
    for block in itertools.product(*(range(len(lengths)) for lengths in chunks)):
        shape = tuple(lengths[k] for lengths, k in zip(chunks, block, strict=True))
        portions.append(Portion(block, shape, (first, first := first + math.prod(shape))))
    return portions


def boxes_of(first: int, end: int, shape: Shape) -> Iterator[Box]:
    """The fewest that make up these cells of an array."""
    if first >= end:
        return
    if not shape:
        yield ()
        return
    row = math.prod(shape[1:])

    def within(index: int) -> Iterator[Box]:
        start = index * row
        inner = boxes_of(max(first - start, 0), min(end - start, row), shape[1:])
        return ((slice(index, index + 1), *box) for box in inner)

    top, bottom = -(-first // row), end // row
    if first % row:
        yield from within(top - 1)
    if top < bottom:
        yield (slice(top, bottom), *(slice(0, length) for length in shape[1:]))
    if end % row and top <= bottom:
        yield from within(bottom)


class Grid:
    """An array's chunks."""

    def __init__(self, chunks: Chunks) -> None:
        self._edges = [[0, *itertools.accumulate(lengths)] for lengths in chunks]

    def box_of(self, block: Sequence[int]) -> Box:
        return tuple(slice(edges[k], edges[k + 1]) for edges, k in zip(self._edges, block, strict=True))

    def overlaps(self, box: Box) -> Iterator[Overlap]:
        """The axes that the box leaves out are taken whole."""
        box = (*box, *(slice(0, edges[-1]) for edges in self._edges[len(box) :]))
        axes = [_overlaps_on_axis(edges, span) for edges, span in zip(self._edges, box, strict=True)]
        for parts in itertools.product(*axes):
            yield Overlap(*(tuple(part[k] for part in parts) for k in range(3)))  # type: ignore[arg-type]


def _overlaps_on_axis(edges: list[int], span: slice) -> list[tuple[int, slice, slice]]:
    found = []
    for k in range(bisect.bisect_right(edges, span.start) - 1, bisect.bisect_left(edges, span.stop)):
        first, end = max(span.start, edges[k]), min(span.stop, edges[k + 1])
        if first < end:
            found.append((k, slice(first - edges[k], end - edges[k]), slice(first, end)))
    return found
