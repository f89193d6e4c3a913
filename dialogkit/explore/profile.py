"""Multiple alignment: every turn of many dialogs goes into a column, and columns keep the order.

It is done as for proteins. Dialogs join a growing *profile* one at a time, the most central first;
then each is taken out and aligned again. A turn *gains*, for each turn already in a column, what
pairing them costs less than `SAME_STEP`. A turn that gains nowhere opens a column of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dialogkit.dialogs import Dialog, Turn, by_dialog, sample
from dialogkit.similarity import EditMeasure

SAME_STEP = 1.6  # unrelated turns cost about alpha, and would otherwise drift into one column
_BUILDERS, _BUILDER_TURNS = 150, 2_000  # the sample that the columns are built from
_EXAMPLES = 12  # turns that stand for a column
_ROUNDS = 3
_AT_ONCE = 50


@dataclass(frozen=True)
class Profile:
    """For each column, some of its turns, the most typical first; and how many it had."""

    examples: list[list[Turn]]
    sizes: np.ndarray

    def place(self, dialogs: Sequence[Dialog], measure: EditMeasure) -> list[np.ndarray]:
        """For each dialog, the column of each turn, or -1."""
        turns = [turn for column in self.examples for turn in column]
        counts = np.array([len(column) for column in self.examples], int)
        found: list[np.ndarray] = []
        for start in range(0, len(dialogs), _AT_ONCE):
            some = dialogs[start : start + _AT_ONCE]
            gains = _gains(measure, [turn for dialog in some for turn in dialog], turns)
            gains = np.add.reduceat(gains, counts.cumsum() - counts, axis=1) * self.sizes / counts
            found += map(_best_path, by_dialog(gains, some))
        return found


def build(dialogs: Sequence[Dialog], measure: EditMeasure, seed: int = 0) -> Profile:
    """The columns that at least two dialogs of a sample share."""
    dialogs = sample(dialogs, _BUILDERS, _BUILDER_TURNS, seed)
    turns = [turn for dialog in dialogs for turn in dialog]
    gains = _gains(measure, turns, turns)
    owned = by_dialog(np.arange(len(turns)), dialogs)
    central = np.argsort(measure.pairwise(dialogs).sum(axis=1), kind="stable")

    column = np.full(len(turns), -1.0)  # only the order of these numbers matters
    for mine in [owned[i] for i in central] * _ROUNDS:
        column[mine] = -1
        placed = np.flatnonzero(column >= 0)
        placed = placed[np.argsort(column[placed], kind="stable")]
        _, starts, column[placed] = np.unique(
            column[placed], return_index=True, return_inverse=True
        )
        path = _best_path(np.add.reduceat(gains[np.ix_(mine, placed)], starts, axis=1))
        # A turn with no column gets a new one, just after that of the turn before it.
        fresh = np.maximum.accumulate(path) + np.arange(1, len(mine) + 1) / (len(mine) + 1)
        column[mine] = np.where(path >= 0, path, fresh)
        column[np.r_[placed, mine]] += 1

    members = [np.flatnonzero(column == number) for number in np.unique(column)]
    members = [found for found in members if len(found) >= min(2, len(dialogs))]
    examples = []
    for found in members:
        ranked = found[np.argsort(-gains[np.ix_(found, found)].sum(axis=1), kind="stable")]
        spread = np.linspace(0, len(found) - 1, min(len(found), _EXAMPLES)).round().astype(int)
        examples.append([turns[i] for i in ranked[spread]])
    return Profile(examples, np.array([len(found) for found in members]))


def typical(turns: Sequence[Turn], measure: EditMeasure) -> Turn:
    """The turn that is most like the others, of up to 200."""
    turns = turns[:: len(turns) // 200 + 1]
    return turns[int(measure.substitution_costs(turns, turns).clip(max=2).sum(axis=1).argmin())]


def _gains(measure: EditMeasure, a: Sequence[Turn], b: Sequence[Turn]) -> np.ndarray:
    costs = measure.substitution_costs(a, b)
    limit = min(SAME_STEP, 0.85 * getattr(measure, "alpha", 2))
    return np.where(np.isinf(costs), -1e6, limit - costs.clip(max=2))


def _best_path(gains: np.ndarray) -> np.ndarray:
    """For each row a column, or -1: in order, and with the greatest total gain."""
    from dialogkit.similarity.kernel import fill_table

    m, j = gains.shape
    table = fill_table(np.ascontiguousarray(-gains, float), np.zeros(m), np.zeros(j))
    path = np.full(m, -1)
    for i in range(m, 0, -1):
        j = int(table[i, : j + 1].argmin())
        if table[i, j] < table[i - 1, j]:
            path[i - 1] = j = j - 1
    return path
