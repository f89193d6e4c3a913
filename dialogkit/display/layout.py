"""Where a flow's boxes and arrows go. flowchart.py draws them, and so does the report.

It is the usual layered drawing: arrows point down, a long one bends through each layer that it
crosses, and each layer is sorted to keep arrows from crossing. Sizes are in pixels.
"""

import textwrap
import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from dialogkit.explore import END, START, Flow

WIDTH, HEIGHT = 216, 84  # of a box
_ROW, _SPACE = HEIGHT + 44, 22
_ABREAST = 3  # boxes in a layer
_LETTERS = 34  # in a line
Edge = tuple[Any, Any]


@dataclass(frozen=True)
class Box:
    """A step. (x, y) is the middle of its top."""

    step: int
    x: float
    y: float
    role: str
    head: str
    lines: list[str]
    foot: str
    risky: bool


@dataclass(frozen=True)
class Arrow:
    """`points` are a start, and then two control points and an end for each curve."""

    points: np.ndarray
    label: tuple[float, float]
    dialogs: int
    width: float
    loop: bool


@dataclass(frozen=True)
class Layout:
    """The start is at (start, 0), and everything lies within `width` and `height`."""

    boxes: list[Box]
    arrows: list[Arrow]
    start: float
    width: float
    height: float


def layout(flow: Flow, most: int = 16) -> Layout:
    """The `most` commonest steps, any that go with a bad outcome first, and their usual edges."""
    risky = [] if flow.risks is None else list(flow.risks.index[flow.risks.p < 0.05][:4])
    common = flow.steps.sort_values("dialogs", ascending=False, kind="stable").index
    shown = sorted(list(dict.fromkeys([*risky, *common]))[:most])
    counts = {(a, b): n for a, b, n in flow.among(set(shown)).to_numpy().tolist()}
    down, loops = _edges(counts, shown, len(flow.paths))
    layer = _layers(shown, down)

    # An edge becomes a chain of nodes from top to bottom, with a bend in each layer between.
    chains = {}
    for edge in [*down, *loops]:
        top, bottom = sorted(edge, key=layer.__getitem__)
        between = {(edge, n): n for n in range(layer[top] + 1, layer[bottom])}
        chains[edge] = [top, *between, bottom]
        layer |= between
    x = _across(layer, [pair for chain in chains.values() for pair in pairwise(chain)])

    def y(node: Any) -> float:
        return max(layer[node] * _ROW - HEIGHT + 20, 0)

    def port(node: Any, edge: Edge, end: int) -> float:
        """Arrows at one side of a box are spread along it, in the order of where they lead."""
        toward = 1 if end == 0 else -2
        own = sorted(
            (e for e, c in chains.items() if c[end] == node), key=lambda e: x[chains[e][toward]]
        )
        room = 30 if node == START else WIDTH
        return float(x[node] + room * ((own.index(edge) + 1) / (len(own) + 1) - 0.5))

    arrows = []
    for edge, (top, *bends, bottom) in chains.items():
        corners = [(port(top, edge, 0), y(top) + (20 if top == START else HEIGHT))]
        corners += [(x[bend], y(bend) + part) for bend in bends for part in (0, HEIGHT)]
        corners += [(port(bottom, edge, -1), y(bottom))]
        # A count stands off the middle of a short arrow, since that is where two of them cross.
        middle = np.average(corners[1:3] if bends else corners, axis=0, weights=(2, 1))
        middle[1] += 0 if bends else 2
        points = _curves(corners[::-1] if layer[edge[0]] > layer[edge[1]] else corners)
        width = 1 + 5 * counts[edge] / len(flow.paths)
        arrows.append(Arrow(points, (middle[0], middle[1]), counts[edge], width, edge in loops))
    boxes = [_box(flow, step, x[step], y(step), counts, step in risky) for step in shown]
    width = max(x[node] + _half(node) for node in x) + _SPACE
    return Layout(boxes, arrows, x[START], width, max(map(y, layer)) + HEIGHT + 4)


def _edges(counts: dict[Edge, int], shown: list[int], total: int) -> tuple[list[Edge], list[Edge]]:
    """The edges to draw: those that go down, and those that would close a circle."""
    down: list[Edge] = []
    loops: list[Edge] = []
    left = set()
    below = {node: {node} for node in [START, *shown]}  # what each leads to, by edges that go down
    for (a, b), dialogs in counts.items():  # the commonest first
        usual = dialogs >= max(0.06 * total, 2) and len(down + loops) < 1.6 * len(shown)
        if b in (END, a):
            continue
        # Every step gets a way in, and a way out unless most of its dialogs end there.
        way_out = a not in left and dialogs > counts.get((a, END), 0)
        left.add(a)
        if a in below[b]:
            loops += [(a, b)] * (usual or way_out)
        elif usual or way_out or all(target != b for _, target in down):
            down.append((a, b))
            below = {n: found | below[b] if a in found else found for n, found in below.items()}
    return down, loops


def _layers(shown: list[int], down: list[Edge]) -> dict[Any, int]:
    """Each step goes in the first layer with room that is below all that lead to it."""
    layer: dict[Any, int] = {START: 0}
    while waiting := [step for step in shown if step not in layer]:
        step = next(s for s in waiting if all(a in layer for a, b in down if b == s))
        number = 1 + max((layer[a] for a, b in down if b == step), default=0)
        while list(layer.values()).count(number) >= _ABREAST:
            number += 1
        layer[step] = number
    return layer


def _half(node: Any) -> float:
    return 6 if isinstance(node, tuple) else WIDTH / 2


def _across(layer: dict[Any, int], links: list[Edge]) -> dict[Any, float]:
    """Each node's x. Sweep down and up, moving each toward the mean of those it is linked with."""
    rows = [[node for node in layer if layer[node] == n] for n in range(max(layer.values()) + 1)]
    above = {node: [a for a, b in links if b == node] for node in layer}
    below = {node: [b for a, b in links if a == node] for node in layer}
    x = dict.fromkeys(layer, 0.0)
    for order, linked in [(rows, above), (rows[::-1], below)] * 3 + [(rows, above)]:
        for row in filter(None, order):
            wish = {n: float(np.mean([x[m] for m in linked[n]] or [x[n]])) for n in row}
            row.sort(key=wish.__getitem__)
            # Side by side in that order; the row as a whole goes halfway to where it wishes.
            rooms = np.array([2 * _half(node) + _SPACE for node in row])
            places = rooms.cumsum() - rooms / 2 - rooms.sum() / 2
            shift = 0.5 * np.average([wish[node] for node in row] - places, weights=rooms)
            x.update(zip(row, places + shift, strict=True))
    left = min(x[node] - _half(node) for node in x) - _SPACE
    return {node: place - left for node, place in x.items()}


def _curves(corners: list[tuple[float, float]]) -> np.ndarray:
    points = [corners[0]]
    for (x0, y0), (x1, y1) in pairwise(corners):
        points += [(x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), (x1, y1)]
    return np.array(points)


def _box(flow: Flow, step: int, x: float, y: float, counts: dict[Edge, int], risky: bool) -> Box:
    row, total = flow.steps.loc[step], len(flow.paths)
    head = f"{row.role[:14]} · {row.share:.0%}"
    if flow.risks is not None and step in flow.risks.index:
        head += f" · {flow.risks.bad[step]:.0%} go badly"
    notes = {"end here": counts.get((step, END), 0), "repeat it": counts.get((step, step), 0)}
    foot = ", ".join(f"{n:,} {what}" for what, n in notes.items() if n >= max(0.03 * total, 1))
    text = row["name"][:200].encode("utf-8", "replace").decode()
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text) > len(text) / 4
    lines = textwrap.wrap(text, _LETTERS // 2 if wide else _LETTERS, max_lines=3, placeholder="…")
    return Box(step, x, y, row.role, head, lines, foot, risky)
