"""A graph as SVG. All the facts between two nodes are one edge, whichever way they run."""

import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np
import scipy  # Its parts load when they are first used.

from factlink.exports.graph_layout import Line, Link, Point, lay_out

MOST_EDGES = 300
"""Of one picture. A larger connected part is not drawn."""
_LINE, _COLUMNS = 14, 24
_RIGHT, _LEFT = "\u2192 ", "\u2190 "


class Node(NamedTuple):
    name: str
    about: str = ""
    """Shown when the pointer rests on it."""
    kind: str = "linked"
    """Its class in the style sheet: "linked", "new" or "value"."""


class Arrow(NamedTuple):
    """A fact: the ids of two nodes, and the relation's name."""

    head: str
    label: str
    tail: str


_Edge = list[Arrow]
"""It runs as its first arrow does."""


def draw_graph(nodes: Mapping[str, Node], arrows: Iterable[Arrow]) -> Iterator[str]:
    """As few pictures as hold the connected parts, and a note for each part that is too large."""
    edges, sets = (
        defaultdict[frozenset[str], _Edge](list),
        scipy.cluster.hierarchy.DisjointSet(nodes),
    )
    for arrow in dict.fromkeys(arrows):
        edges[frozenset((arrow.head, arrow.tail))].append(arrow)
        sets.merge(arrow.head, arrow.tail)
    parts, pictures = defaultdict[str, list[_Edge]](list), list[list[_Edge]]()
    for edge in edges.values():
        parts[sets[edge[0].head]].append(edge)
    for root, part in parts.items():
        if len(part) > MOST_EDGES:
            size = sets.subset_size(root)
            yield f"<p>A connected part with {size:,} entities is too large to draw.</p>"
        elif pictures and len(pictures[-1]) + len(part) <= MOST_EDGES:
            pictures[-1] += part
        else:
            pictures.append(part)
    yield from (_picture(nodes, picture) for picture in pictures)


def _picture(nodes: Mapping[str, Node], edges: Sequence[_Edge]) -> str:
    """An edge's label is laid out as a box in the middle of it, so that no words overlap."""
    ids = dict.fromkeys(id_ for edge in edges for id_ in edge[0][::2])
    numbers, links = {id_: number for number, id_ in enumerate(ids)}, list[Link]()
    for label, edge in enumerate(edges, len(ids)):
        links.append(Link(numbers[edge[0].head], label, "back" if _is_two_way(edge) else "none"))
        links.append(Link(label, numbers[edge[0].tail], "forward"))
    words = [_wrapped(nodes[id_].name) for id_ in ids] + [_labels(edge) for edge in edges]
    sizes = [_size(lines, is_node=number < len(ids)) for number, lines in enumerate(words)]
    centres, lines = lay_out(tuple(sizes), tuple(links))

    parts = []
    for number, edge in enumerate(edges):
        head, label, tail = numbers[edge[0].head], len(ids) + number, numbers[edge[0].tail]
        own = _labels(edge, runs_right=centres[head][0] <= centres[tail][0])
        parts += [
            '<g class="edge" data-head="{}" data-tail="{}">'.format(*map(escape, edge[0][::2])),
            *(_line(lines[i], links[i].arrows) for i in (2 * number, 2 * number + 1)),
            f"{_text(own, centres[label])}</g>",
        ]
    for id_, (x, y), (w, h), own in zip(ids, centres, sizes, words, strict=False):
        node = nodes[id_]
        parts += [
            f'<g class="node {node.kind}" data-id="{escape(id_)}">',
            f"<title>{escape(node.about or node.name)}</title>",
            f'<rect x="{x - w / 2:.0f}" y="{y - h / 2:.0f}" width="{w}" height="{h}" rx="5"/>',
            f"{_text(own, (x, y))}</g>",
        ]
    boxes, halves = np.array(centres), np.array(sizes) / 2
    points = np.concatenate([boxes - halves, boxes + halves, *(line.curve for line in lines)])
    (left, top), (width, height) = points.min(axis=0) - 6, np.ptp(points, axis=0) + 12
    return (
        f'<svg role="img" aria-label="Graph of the facts" width="{width:.0f}" '
        f'height="{height:.0f}" viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}">'
        f"{''.join(parts)}</svg>"
    )


def _is_two_way(edge: _Edge) -> bool:
    return any(arrow.head != edge[0].head for arrow in edge)


def _labels(edge: _Edge, *, runs_right: bool = True) -> list[str]:
    """If its facts run both ways, a label that holds in one way only points that way."""
    ways = defaultdict[str, set[bool]](set)
    for arrow in edge:
        ways[arrow.label].add((arrow.head == edge[0].head) == runs_right)
    lines, is_two_way = [], _is_two_way(edge)
    for label, own in ways.items():
        pointer = (_RIGHT if True in own else _LEFT) * (is_two_way and len(own) == 1)
        lines += _wrapped(pointer + label + "," * (label != next(reversed(ways))))
    return lines


def _wrapped(label: str) -> list[str]:
    return textwrap.wrap(label, _COLUMNS, max_lines=4, placeholder=" \u2026") or [""]


def _size(lines: Sequence[str], *, is_node: bool) -> tuple[int, int]:
    width, height = max(sum(map(_width, line)) for line in lines), _LINE * len(lines)
    return (round(width + 14), height + 8) if is_node else (round(0.85 * width + 6), height)


def _width(letter: str) -> float:
    """About what it takes in a wide font, since the reader's own is not known."""
    if unicodedata.east_asian_width(letter) in ("W", "F"):
        return 13.5
    return 9.5 if letter.isupper() else 7.1


def _text(lines: Sequence[str], centre: Point) -> str:
    x, top = centre[0], centre[1] - _LINE * len(lines) / 2 - 3
    return "".join(
        f'<text x="{x:.0f}" y="{top + _LINE * row:.0f}">{escape(line)}</text>'
        for row, line in enumerate(lines, 1)
    )


def _line(line: Line, arrows: str) -> str:
    first, *rest = (f"{x:.0f},{y:.0f}" for x, y in line.curve)
    path = f'<path d="M{first}C{" ".join(rest)}"/>'
    if not line.tip:
        return path
    tip, base = complex(*line.tip), complex(*line.curve[0 if arrows == "back" else -1])
    corners = tip, base + 0.45j * (tip - base), base - 0.45j * (tip - base)
    return f'{path}<polygon points="{" ".join(f"{z.real:.1f},{z.imag:.1f}" for z in corners)}"/>'
