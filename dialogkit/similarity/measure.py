"""What all measures share: the verbs `fit`, `distance` and `pairwise`, and their checks."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from dialogkit import encoders
from dialogkit._support import check_choice, check_memory
from dialogkit.dialogs import Dialog, Turn, as_dialogs
from dialogkit.similarity.edit import Alignment, align_costs

NORMALIZATIONS = ("sum", "longest", None)


class Measure(ABC):
    """A distance between dialogs. To write your own, subclass this and define `_pairwise`."""

    encoder: encoders.Encoder | None = None
    is_fitted = True  # a measure that has something to learn starts with False
    _checked = False

    def fit(self, corpus: Iterable[Dialog]) -> Self:
        """Learn from the corpus, if there is anything to learn, and return the measure."""
        return self

    def distance(self, a: Dialog, b: Dialog) -> float:
        """How far apart two dialogs are: 0 for a dialog and itself."""
        return float(self.pairwise([a], [b])[0, 0])

    def pairwise(
        self, corpus: Iterable[Dialog], other: Iterable[Dialog] | None = None
    ) -> np.ndarray:
        """Distances in corpus order: shape (corpus, other), or (corpus, corpus)."""
        rows = as_dialogs(corpus)
        columns = None if other is None else as_dialogs(other)
        shape = len(rows), len(rows if columns is None else columns)
        check_memory(*shape, "Use dk.nearest or dk.cluster, which work in blocks, or a sample.")
        self._admit(rows + (columns or []))
        return self._pairwise(rows, columns) if all(shape) else np.zeros(shape)

    @abstractmethod
    def _pairwise(self, rows: list[Dialog], columns: list[Dialog] | None) -> np.ndarray:
        """As `pairwise`, for lists that are checked and not empty."""

    def check(self, dialogs: Sequence[Dialog]) -> None:
        """Refuse dialogs on which this measure would give numbers without meaning."""
        if self.encoder is not None:
            self.encoder.check([turn.text for dialog in dialogs for turn in dialog.turns])

    def _admit(self, dialogs: Sequence[Dialog]) -> None:
        if not self.is_fitted:
            name = type(self).__name__
            raise ValueError(f"{name} must learn from a corpus first: use {name}().fit(corpus).")
        if not self._checked:
            self.check(dialogs)

    def __repr__(self) -> str:
        options = (f"{k}={v!r}" for k, v in vars(self).items() if k[0] != "_" and k != "is_fitted")
        return f"{type(self).__name__}({', '.join(options)})"


class EditMeasure(Measure):
    """A measure that aligns turns, and divides the cost by both lengths, the longer, or nothing."""

    def __init__(self, normalize: str | None) -> None:
        check_choice("normalize", normalize, NORMALIZATIONS)
        self.normalize = normalize

    @abstractmethod
    def substitution_costs(self, a: Iterable[Turn], b: Iterable[Turn]) -> np.ndarray:
        """The cost of pairing each turn of `a` with each turn of `b`, shape (m, n)."""

    def gap_costs(self, turns: Sequence[Turn]) -> np.ndarray:
        """The cost of leaving each turn unpaired."""
        return np.ones(len(turns))

    def align(self, a: Dialog, b: Dialog) -> Alignment:
        """The cheapest alignment of two dialogs, with its table and the cost of each step."""
        self._admit(as_dialogs([a, b]))
        costs = self.substitution_costs(a, b), self.gap_costs(a.turns), self.gap_costs(b.turns)
        return align_costs(a, b, *costs, divisor=float(self._divisor(len(a), len(b))))

    def _divisor(self, m: Any, n: Any) -> Any:
        check_choice("normalize", self.normalize, NORMALIZATIONS)
        if self.normalize is None:
            return 1
        return np.maximum(m + n if self.normalize == "sum" else np.maximum(m, n), 1)

    def _normalized(
        self, costs: np.ndarray, rows: list[Dialog], columns: list[Dialog] | None
    ) -> np.ndarray:
        """Divide in place, in bands, so that no second matrix is needed."""
        m, n = (np.array([len(d) for d in dialogs], float) for dialogs in (rows, columns or rows))
        band = max(100_000 // len(n), 1)
        for start in range(0, len(m), band):
            costs[start : start + band] /= self._divisor(m[start : start + band, None], n)
        return costs


M = TypeVar("M", bound=Measure)


def prepared(measure: M, corpus: Sequence[Dialog], others: Sequence[Dialog] = ()) -> M:
    """A copy of the measure, fitted on the corpus if it was unfitted.

    The dialogs are checked once, as a whole, and the copy then accepts any part of them: one
    Spanish dialog in an English corpus is an outlier, not an error.
    """
    if isinstance(measure, type) or not hasattr(measure, "pairwise"):
        raise TypeError(f"A measure is an object such as dk.ConvED(), not {measure!r:.60}.")
    if not isinstance(measure, Measure):  # someone else's, with the same verbs
        measure = copy.deepcopy(measure)
        if hasattr(measure, "fit"):
            measure.fit(corpus)
        return measure
    measure = copy.copy(measure)
    if not measure._checked:
        measure.check([*corpus, *others])
        measure._checked = True
    return measure if measure.is_fitted else measure.fit(corpus)
