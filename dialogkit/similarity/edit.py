"""Edit distance and alignment of any two sequences (Wagner and Fischer, 1974).

    table[i, j] = min(table[i-1, j-1] + substitute(a[i-1], b[j-1]),
                      table[i-1, j]   + delete(a[i-1]),
                      table[i, j-1]   + insert(b[j-1]))

Where alignments tie, the backtrace from the last cell prefers them in that order: pair the two
items, else delete from `a`, else insert from `b`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dialogkit._support import check_memory

Cost = float | Callable[..., float]


@dataclass(frozen=True)
class Step:
    """One step and its `cost`: a[i] paired with b[j], or one of them against a gap (`None`)."""

    i: int | None
    j: int | None
    cost: float


@dataclass(frozen=True, eq=False)
class Alignment:
    """A cheapest way from sequence `a` to sequence `b`.

    table: the cost between each pair of prefixes, shape (len(a) + 1, len(b) + 1).
    steps: each has `i`, `j` and `cost`; `None` for i or j is a gap.
    cost: raw: the sum of the steps, and the table's last cell.
    distance: the cost, normalised.
    """

    a: Any = field(repr=False)
    b: Any = field(repr=False)
    table: np.ndarray = field(repr=False)
    steps: tuple[Step, ...] = field(repr=False)
    cost: float
    distance: float

    def __repr__(self) -> str:
        return f"<Alignment: {len(self.steps)} steps, cost {self.cost:.2f}>"

    @property
    def path(self) -> list[tuple[int, int]]:
        """The table's cells along the backtrace, from (0, 0) to the last."""
        cells = [(0, 0)]
        for step in self.steps:
            i, j = cells[-1]
            cells.append((i + (step.i is not None), j + (step.j is not None)))
        return cells

    def pairs(self) -> list[tuple[Any, Any]]:
        """Returns the two items of each step, with `None` for a gap."""
        a, b = list(self.a), list(self.b)
        return [
            (None if step.i is None else a[step.i], None if step.j is None else b[step.j])
            for step in self.steps
        ]

    def __str__(self) -> str:
        rows = [
            ["-" if item is None else str(getattr(item, "text", item)) for item in pair]
            for pair in self.pairs()
        ]
        left, right = (max((len(row[side]) for row in rows), default=0) for side in (0, 1))
        return "\n".join(
            f"{x:{left}}  {y:{right}}  {step.cost:.2f}"
            for (x, y), step in zip(rows, self.steps, strict=True)
        )

    def _repr_html_(self) -> str:
        from dialogkit.display import html

        return html.alignment(self)

    def plot(self, ax: Any = None) -> Any:
        """Draw the table as a heat map, with the backtrace, on `ax` or new axes. Returns them."""
        from dialogkit.display import plots

        return plots.edit_table(self, ax)


def align(
    a: Iterable[Any], b: Iterable[Any], insert: Cost = 1, delete: Cost = 1, substitute: Cost = 2
) -> Alignment:
    """Returns the cheapest `Alignment` of any two sequences, `a` and `b`.

    Equal items pair up free of charge. Each cost is a number or a function:
    `insert(y)`, `delete(x)`, `substitute(x, y)`.

    >>> print(align("cat", "cut", substitute=1))
    c  c  0.00
    a  u  1.00
    t  t  0.00
    """
    a, b = (s if isinstance(s, Sequence) else tuple(s) for s in (a, b))
    check_memory(2 * (len(a) + 1), len(b) + 1, "Align shorter sequences.")
    substitution = np.zeros((len(a), len(b)))
    for i, x in enumerate(a):
        substitution[i] = [0 if _equal(x, y) else _price(substitute, x, y) for y in b]
    deletion = np.array([_price(delete, x) for x in a], float)
    insertion = np.array([_price(insert, y) for y in b], float)
    for name, costs in ("insert", insertion), ("delete", deletion), ("substitute", substitution):
        if not (costs >= 0).all():
            raise ValueError(f"{name}= gave the cost {costs.min()}. A cost must be 0 or more.")
    return align_costs(a, b, substitution, deletion, insertion)


def edit_distance(
    a: Iterable[Any], b: Iterable[Any], insert: Cost = 1, delete: Cost = 1, substitute: Cost = 2
) -> float:
    """Returns the cost of the cheapest alignment of `a` and `b`; a whole number as an int.

    insert, delete, substitute: as for `align`.

    >>> edit_distance("shine", "train")
    6
    """
    cost = align(a, b, insert, delete, substitute).cost
    return int(cost) if cost.is_integer() else cost


def align_costs(
    a: Any,
    b: Any,
    substitution: np.ndarray,
    deletion: np.ndarray,
    insertion: np.ndarray,
    divisor: float = 1.0,
) -> Alignment:
    """Align given every cost: arrays of shapes (m, n), (m,) and (n,)."""
    from dialogkit.similarity.kernel import fill_table

    table = fill_table(substitution, deletion, insertion)
    steps = []
    i, j = substitution.shape
    while i or j:
        if i and j and table[i, j] == table[i - 1, j - 1] + substitution[i - 1, j - 1]:
            i, j = i - 1, j - 1
            steps.append(Step(i, j, float(substitution[i, j])))
        elif i and table[i, j] == table[i - 1, j] + deletion[i - 1]:
            i -= 1
            steps.append(Step(i, None, float(deletion[i])))
        else:
            j -= 1
            steps.append(Step(None, j, float(insertion[j])))
    cost = float(table[-1, -1])
    return Alignment(a, b, table, tuple(reversed(steps)), cost, cost / divisor)


def _price(cost: Cost, *items: Any) -> float:
    return cost(*items) if callable(cost) else cost


def _equal(x: Any, y: Any) -> bool:
    return bool(np.array_equal(x, y) if isinstance(x, np.ndarray) else x == y)
