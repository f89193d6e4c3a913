"""FlowED, the recommended measure: convED in a turn space that is learned from the corpus."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Self

import numpy as np

from dialogkit import encoders
from dialogkit.dialogs import Dialog, Turn, as_dialogs, sample
from dialogkit.similarity.conved import ConvED
from dialogkit.similarity.turnspace import TurnSpace

if TYPE_CHECKING:
    import pandas as pd

    from dialogkit.similarity import blocks

_LEARNING_TURNS = 30_000  # a larger corpus is sampled: more adds nothing


class FlowED(ConvED):
    """How alike two dialogs are in what their turns do. It must be fitted first.

    The cost is a blend of two parts. *Order* is convED's alignment, on the vectors of a
    `TurnSpace`. *Coverage* charges each turn half the cost of its best partner anywhere in the
    other dialog, or a gap if that is cheaper, so a step taken late or twice is not a step missed.

    encoder, normalize, alpha: as for `ConvED`.
    context: how much of a turn's vector comes from the directions that its neighbours predict.
    coverage: that part's share of the cost. With 0, `align(a, b).distance` is the distance.

    >>> from dialogkit import datasets
    >>> practice = datasets.load("practice")
    >>> flowed = FlowED(encoder="ngrams").fit(practice)
    >>> a, b = practice[:2]
    >>> bool(np.isclose(flowed.explain(a, b).part.sum(), flowed.distance(a, b)))
    True
    """

    is_fitted = False

    def __init__(
        self,
        *,
        encoder: encoders.EncoderLike = "minilm",
        normalize: str | None = "sum",
        alpha: float = 1.9,
        context: float = 0.7,
        coverage: float = 0.5,
    ) -> None:
        super().__init__(alpha, encoder=encoder, normalize=normalize)
        for name, share in ("context", context), ("coverage", coverage):
            if not (isinstance(share, Real) and 0 <= float(share) <= 1):
                raise ValueError(f"{name}={share!r} must be a number from 0 to 1.")
        self.context, self.coverage = float(context), float(coverage)

    def fit(self, corpus: Iterable[Dialog], labelled: Iterable[Dialog] | None = None) -> Self:
        """Learn from the corpus's texts, roles and order. Its acts and ratings are never read.

        A role with under about 100 different texts is only centred, and the fewer, the less.
        labelled: dialogs from whose acts to learn as well. A hundred are plenty.
        """
        dialogs = as_dialogs(corpus)
        if not self._checked:
            self.check(dialogs)
        dialogs = sample(dialogs, turns=_LEARNING_TURNS)
        space = TurnSpace(self.context)
        space.learn_context(dialogs, super().vectors([turn for d in dialogs for turn in d]))
        if labelled is not None:
            examples = sample(as_dialogs(labelled), turns=_LEARNING_TURNS)
            turns = [turn for dialog in examples for turn in dialog if turn.acts]
            space.learn_acts(turns, super().vectors(turns))
            if not space.classifiers:
                raise ValueError(
                    "No role in labelled= has two different acts, so there is nothing to learn "
                    "from it. Give its turns acts, or leave labelled= out."
                )
        self._space, self.is_fitted = space, True
        return self

    def vectors(self, turns: Sequence[Turn]) -> np.ndarray:
        """The turns' unit vectors in the learned space. Compare them only within one role."""
        self._admit([])
        return self._space(turns, super().vectors(turns))

    def _costs(self, dialogs: list[Dialog]) -> blocks.Costs:
        return replace(super()._costs(dialogs), coverage=self.coverage)

    def explain(self, a: Dialog, b: Dialog) -> pd.DataFrame:
        """One row for each turn of both dialogs, in aligned order. `part` sums to the distance.

        partner: the turn that it is aligned with, if any. order: half that pair's cost, or its gap.
        coverage: half the cost of its best partner anywhere, or its gap if that is less.
        """
        import pandas as pd

        steps, costs = self.align(a, b).steps, self.substitution_costs(a, b)
        best = [
            np.minimum(costs.min(axis=axis, initial=np.inf) / 2, self.gap_costs(dialog.turns))
            for axis, dialog in ((1, a), (0, b))
        ]
        rows = [
            (d.id, i, d.turns[i].role, d.turns[i].text, j, step.cost / (1 + (j is not None)), c[i])
            for step in steps
            for d, i, j, c in ((a, step.i, step.j, best[0]), (b, step.j, step.i, best[1]))
            if i is not None
        ]
        columns = ["dialog", "turn", "role", "text", "partner", "order", "coverage"]
        table = pd.DataFrame(rows, columns=columns, dtype=object)
        table = table.astype({"turn": int, "partner": "Int64", "order": float, "coverage": float})
        blend = (1 - self.coverage) * table["order"] + self.coverage * table["coverage"]
        return table.assign(part=blend / self._divisor(len(a), len(b)))
