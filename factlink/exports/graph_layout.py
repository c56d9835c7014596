"""The places of a graph's boxes and lines, from Graphviz. It is given sizes, and no text."""

import functools
import threading
from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]

_INCH = 72
"""Graphviz takes sizes in inches, and gives places in points."""
_SHAPE = {"rankdir": "LR", "nodesep": 0.06, "ranksep": 0.22, "pack": 6, "packmode": "node"}
_EFFORT = {"mclimit": 0.5, "nslimit": 2, "nslimit1": 2}
_LOCK = threading.Lock()
"""Graphviz keeps global state."""


class Link(NamedTuple):
    start: int
    end: int
    arrows: str
    """Graphviz's `dir`: "none", "back" for an arrow at the start, or "forward"."""


class Line(NamedTuple):
    curve: Sequence[Point]
    """A point, and then three for each cubic Bézier segment."""
    tip: Point | None
    """Of its arrow. The curve stops short of it."""


class Layout(NamedTuple):
    centres: Sequence[Point]
    lines: Sequence[Line]


@functools.lru_cache(maxsize=64)
def lay_out(sizes: tuple[tuple[int, int], ...], links: tuple[Link, ...]) -> Layout:
    """For boxes of these widths and heights. Lines run round the boxes, mostly left to right."""
    import pygraphviz  # Here, so that the other formats start without it.

    with _LOCK, pygraphviz.AGraph(directed=True, strict=False, **_SHAPE, **_EFFORT) as graph:
        graph.node_attr.update(shape="box", fixedsize="true", label="")
        graph.edge_attr.update(arrowsize=0.7)
        for number, (width, height) in enumerate(sizes):
            graph.add_node(number, width=width / _INCH, height=height / _INCH)
        for link in links:
            graph.add_edge(link.start, link.end, dir=link.arrows)
        graph.layout("dot")
        return Layout(
            [_point(graph.get_node(number).attr["pos"]) for number in range(len(sizes))],
            [_line(graph.get_edge(link.start, link.end).attr["pos"]) for link in links],
        )


def _line(spline: str) -> Line:
    """An arrow's tip comes first, after `s,` or `e,`."""
    first, *rest = points = spline.split()
    if first.startswith(("s,", "e,")):
        return Line(list(map(_point, rest)), _point(first[2:]))
    return Line(list(map(_point, points)), None)


def _point(text: str) -> Point:
    """Graphviz's y runs up the page."""
    x, y = map(float, text.split(","))
    return x, -y
