"""A graph as SVG. An edge's label is laid out as a node of its own, so that no words overlap."""

import functools
import itertools
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape

import numpy as np
import scipy  # Its parts load when they are first used.
from jaxtyping import Float

MOST_ENTITIES, MOST_EDGES = 60, 120
"""A larger connected part is not drawn."""
_LETTER, _LINE, _COLUMNS = 7.5, 15, 20
_UNIT = np.array([70.0, 46.0])
"""The least length of half an edge, across and down."""

Edges = Mapping[tuple[str, str], Sequence[str]]
"""The labels from each head to each tail."""


def draw_graph(names: Mapping[str, str], edges: Edges) -> Iterator[str]:
    """A picture of each connected part. `names` are by id."""
    sets, parts = (
        scipy.cluster.hierarchy.DisjointSet(names),
        defaultdict[str, dict[tuple[str, str], Sequence[str]]](dict),
    )
    for ends in edges:
        sets.merge(*ends)
    for ends, labels in edges.items():
        parts[sets[ends[0]]][ends] = labels
    for part in parts.values():
        ids = list(dict.fromkeys(itertools.chain.from_iterable(part)))
        if len(ids) > MOST_ENTITIES or len(part) > MOST_EDGES:
            yield f"<p>A part of {len(ids):,} entities is too large to draw. It is in the table.\n"
        else:
            yield _picture({id_: names[id_] for id_ in ids}, part)


def _picture(names: Mapping[str, str], edges: Edges) -> str:
    numbers = {id_: number for number, id_ in enumerate(names)}
    paths = tuple((numbers[h], len(names) + n, numbers[t]) for n, (h, t) in enumerate(edges))
    labels = [[name] for name in names.values()] + [list(own) for own in edges.values()]
    lines = [[line for label in own for line in _wrapped(label)] for own in labels]
    halves = np.array([(_LETTER * max(map(len, o)) / 2 + 7, _LINE * len(o) / 2 + 4) for o in lines])
    centres = _spread(_layout(paths), halves)
    centres -= (centres - halves).min(axis=0) - 2
    width, height = (centres + halves).max(axis=0) + 2

    parts = []
    for head, label, tail in paths:
        parts.append(_line(centres[[head, label]], halves[[head, label]], arrow=False))
        parts.append(_line(centres[[label, tail]], halves[[label, tail]], arrow=True))
    for number, ((x, y), (dx, dy), own) in enumerate(zip(centres, halves, lines, strict=True)):
        box = f'x="{x - dx:.0f}" y="{y - dy:.0f}" width="{2 * dx:.0f}" height="{2 * dy:.0f}"'
        parts.append(f'<g><rect {box} rx="6"/>' if number < len(names) else '<g class="relation">')
        for row, line in enumerate(own, 1):
            parts.append(f'<text x="{x:.0f}" y="{y - dy + _LINE * row:.0f}">{escape(line)}</text>')
        parts.append("</g>")
    return (
        f'<div><svg role="img" aria-label="Graph of the facts in the table" width="{width:.0f}" '
        f'height="{height:.0f}">{"".join(parts)}</svg></div>\n'
    )


def _wrapped(label: str) -> list[str]:
    return textwrap.wrap(label, _COLUMNS, max_lines=4, placeholder=" \u2026") or [""]


@functools.lru_cache(maxsize=1024)
def _layout(paths: tuple[tuple[int, int, int], ...]) -> Float[np.ndarray, "node 2"]:
    """Places whose distances come closest to those in the graph, by stress majorisation."""
    size = 1 + max(map(max, paths))
    joined = np.zeros((size, size))
    for head, label, tail in paths:
        joined[head, label] = joined[label, tail] = 1
    wanted = scipy.sparse.csgraph.shortest_path(joined, directed=False)
    weights = (1 - np.eye(size)) / np.maximum(wanted, 1) ** 2
    centring = np.eye(size) - 1 / size
    values, vectors = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    places = vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))  # The longer axis runs down.
    places += np.random.default_rng(0).normal(0, 0.02, places.shape) * (size > 3)
    solve = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    for _ in range(100):
        pull = weights * wanted / (np.linalg.norm(places[:, None] - places, axis=-1) + 1e-9)
        places = solve @ (pull.sum(axis=1)[:, None] * places - pull @ places)
    return places if places[0, 1] <= 0 else -places


def _spread(
    places: Float[np.ndarray, "node 2"], halves: Float[np.ndarray, "node 2"]
) -> Float[np.ndarray, "node 2"]:
    """The places in pixels, just far enough apart that no two boxes touch."""
    gaps = np.abs(places[:, None] - places) * _UNIT + 1e-9
    needed = ((halves[:, None] + halves + 12) / gaps).min(axis=-1)
    np.fill_diagonal(needed, 1)
    return places * _UNIT * min(needed.max(), 4)


def _line(
    centres: Float[np.ndarray, "2 2"], halves: Float[np.ndarray, "2 2"], *, arrow: bool
) -> str:
    """From the rim of one box to that of the other."""
    along = centres[1] - centres[0]
    along /= np.linalg.norm(along) + 1e-9
    reach = (halves / (np.abs(along) + 1e-9)).min(axis=1)
    start, end = centres[0] + reach[0] * along, centres[1] - reach[1] * along
    line = '<line x1="{:.0f}" y1="{:.0f}" x2="{:.0f}" y2="{:.0f}"/>'.format(*start, *end)
    if not arrow:
        return line
    side = 4 * np.array([-along[1], along[0]])
    corners = end, end - 8 * along + side, end - 8 * along - side
    return line + '<polygon points="{}"/>'.format(" ".join(f"{x:.1f},{y:.1f}" for x, y in corners))
