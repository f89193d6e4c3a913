"""The consensus flow: how a set of dialogs usually goes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dialogkit.dialogs import Dialog, Turn, sample
from dialogkit.explore import profile
from dialogkit.explore.common import SAMPLE_DIALOGS, SAMPLE_TURNS, aligner, as_corpus
from dialogkit.similarity import Measure

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Consensus:
    """`steps` has the usual steps in order. All its shares are of the dialogs in `turns`.

    role, text: a typical turn. share: the dialogs that take the step.
    branch_share, branch: those whose next turn is off the flow, and a typical such turn.
    end_share: those that end with the step.
    """

    steps: pd.DataFrame
    turns: pd.DataFrame  # dialogs x steps: which of its turns takes the step, or -1
    name: str

    def __repr__(self) -> str:
        return f"<Consensus of {len(self.turns):,} dialogs: {len(self.steps)} steps>"

    def _repr_html_(self) -> str:
        from dialogkit.display import findings

        return findings.consensus(self)


def consensus(
    dialogs: Iterable[Dialog], *, measure: Measure | None = None, least: float = 0.3, seed: int = 0
) -> Consensus:
    """Align all the dialogs at once, and keep the steps that the share `least` of them take.

    The steps are found on up to 150 dialogs, and counted on up to 2,000.
    """
    import pandas as pd

    if not 0 < least <= 1:
        raise ValueError(f"least={least!r} must be a share above 0 and at most 1, such as 0.3.")
    corpus = as_corpus(dialogs, 1, "consensus")
    costs = aligner(measure, corpus)
    drawn = sample(corpus, SAMPLE_DIALOGS, SAMPLE_TURNS, seed)
    columns = profile.build(drawn, costs, seed)
    taken = np.full((len(drawn), len(columns.sizes)), -1)
    for row, path in zip(taken, columns.place(drawn, costs), strict=True):
        row[path[path >= 0]] = np.flatnonzero(path >= 0)
    usual = np.flatnonzero((taken >= 0).mean(axis=0) >= least)
    taken = taken[:, usual]

    rows = []
    for step, column in zip(taken.T, usual, strict=True):
        off: list[Turn] = []
        ends = 0
        for dialog, turn, on_flow in zip(drawn, step, taken, strict=True):
            if turn >= 0 and turn + 1 == len(dialog):
                ends += 1
            elif turn >= 0 and turn + 1 not in on_flow:
                off.append(dialog.turns[turn + 1])
        shown, branch = columns.examples[column][0], profile.typical(off, costs).text if off else ""
        share, leave, end = np.array([np.sum(step >= 0), len(off), ends]) / len(drawn)
        rows.append((shown.role, shown.text, share, leave, branch, end))
    numbers = pd.RangeIndex(1, len(usual) + 1, name="step")
    kinds = {"role": object, "text": object, "share": float}
    kinds |= {"branch_share": float, "branch": object, "end_share": float}
    steps = pd.DataFrame(rows, numbers, list(kinds), object).astype(kinds)
    return Consensus(steps, pd.DataFrame(taken, [d.id for d in drawn], numbers), corpus.name)
