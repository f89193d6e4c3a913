"""Do two groups of dialogs go differently, by how much, and at which steps?"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from dialogkit._support import check_count
from dialogkit.dialogs import Dialog, sample
from dialogkit.explore.common import SAMPLE_DIALOGS, SAMPLE_TURNS, as_corpus, fitted_or_flowed
from dialogkit.explore.flows import consensus
from dialogkit.similarity import Measure, distances

if TYPE_CHECKING:
    import pandas as pd

_AT_ONCE = 500  # shuffles


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """`effect` is the share of the variation between dialogs that the grouping explains, R².

    `p` is the share of shuffles that explain as much. `steps` is the flow of both groups together,
    with the share of each that takes a step. A step's own `p` allows for there being many steps.
    """

    p: float
    effect: float
    steps: pd.DataFrame
    names: tuple[str, str]
    sizes: tuple[int, int]  # of the samples that were compared
    by_chance: np.ndarray = field(repr=False)  # the effect of each shuffle

    def __repr__(self) -> str:
        return f"<{' against '.join(self.names)}: effect {self.effect:.3f}, p = {self.p:.2g}>"

    def _repr_html_(self) -> str:
        from dialogkit.display import findings

        return findings.comparison(self)


def compare(
    a: Iterable[Dialog],
    b: Iterable[Dialog],
    *,
    measure: Measure | None = None,
    trials: int = 9_999,
    seed: int = 0,
) -> Comparison:
    """A permutation test on the distances (PERMANOVA), with up to 1,000 dialogs of each group.

    Neither the measure nor the flow learns which dialog is in which group, so shuffling is fair.
    """
    check_count("trials", trials)
    groups = [as_corpus(group, 2, "Each group") for group in (a, b)]
    if both := [dialog.id for dialog in groups[0] if dialog in groups[1]]:
        raise ValueError(f"Dialog {both[0]!r} is in both groups. Put it in one.")
    names = groups[0].name, groups[1].name
    names = names if all(names) and names[0] != names[1] else ("a", "b")
    first, second = (sample(g, SAMPLE_DIALOGS // 2, SAMPLE_TURNS // 2, seed) for g in groups)
    random = np.random.default_rng(seed)
    order = random.permutation(len(first) + len(second))
    # Numbered afresh, since two exports may well use the same ids.
    pooled = first + second
    pooled = [Dialog(str(i), pooled[i].turns) for i in order]
    measure = fitted_or_flowed(measure, pooled)

    flow = consensus(pooled, measure=measure, least=0.1, seed=seed)
    counted = flow.turns.reindex([dialog.id for dialog in pooled], fill_value=-1)
    taken = (counted.to_numpy() >= 0).astype(float)
    squares = np.square(distances(measure, pooled))
    in_a = (order < len(first)).astype(float)
    effects, gaps = _statistics(in_a[None], squares, taken)
    shuffled = [
        _statistics(random.permuted(np.tile(in_a, (len(part), 1)), axis=1), squares, taken)
        for part in np.array_split(np.arange(trials), -(-trials // _AT_ONCE))
    ]
    by_chance = np.concatenate([effect for effect, _ in shuffled])
    widest = np.concatenate([abs(gap).max(axis=1, initial=0) for _, gap in shuffled])

    def p(observed: float, chance: np.ndarray) -> float:
        return float((1 + np.sum(chance >= observed - 1e-12)) / (1 + trials))

    shares = [side @ taken / side.sum() for side in (in_a, 1 - in_a)]
    steps = flow.steps[["role", "text"]].assign(share_a=shares[0], share_b=shares[1])
    steps = steps.assign(difference=shares[1] - shares[0], p=[p(abs(g), widest) for g in gaps[0]])
    sizes = len(first), len(second)
    return Comparison(p(effects[0], by_chance), float(effects[0]), steps, names, sizes, by_chance)


def _statistics(in_a: np.ndarray, squares: np.ndarray, taken: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each row of group marks: R², and each step's gap in shares, in units of its spread."""
    n, size = in_a.shape[1], in_a[0].sum()
    total, rows = squares.sum(), squares.sum(axis=1)
    inside_a = ((in_a @ squares) * in_a).sum(axis=1)
    inside_b = total - 2 * in_a @ rows + inside_a
    within = inside_a / size + inside_b / (n - size)
    effect = 1 - within / (total / n) if total else np.zeros(len(in_a))
    gaps = (1 - in_a) @ taken / (n - size) - in_a @ taken / size
    return effect, gaps / taken.std(axis=0).clip(1e-6)
