"""What all quality models share: `fit`, `predict`, and their checks."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Self

import numpy as np

from dialogkit.dialogs import Corpus, Dialog, as_dialogs
from dialogkit.quality.ratings import distributions


class Model(ABC):
    """Predicts how a panel would rate a dialog. `fit` sets `scores` and `scale`."""

    scores: tuple[str, ...] = ()
    scale: tuple[float, ...] = ()

    def fit(self, train: Corpus, validation: Corpus | None = None) -> Self:
        """Learn from rated dialogs. Only a model that stops early looks at `validation`."""
        gold = distributions(train)
        self.scores, self.scale = (), train.scale or ()  # unfitted, should this be interrupted
        self._fit(train, gold, validation)
        self.scores = train.scores
        return self

    def predict(self, corpus: Iterable[Dialog]) -> np.ndarray:
        """Shaped like `distributions`: dialogs x scores x bins ascending. Ratings are not read.

        The scores come in the corpus's order if it has the same ones, else as in `self.scores`.
        """
        self._check_fitted()
        scores = self.scores
        if isinstance(corpus, Corpus):
            self._check_scale(corpus)
            scores = corpus.scores if set(corpus.scores) == set(scores) else scores
        dialogs = as_dialogs(corpus)
        if not dialogs:
            return np.zeros((0, len(scores), len(self.scale)))
        return self._predict(dialogs)[:, [self.scores.index(score) for score in scores]]

    @abstractmethod
    def _fit(self, train: Corpus, gold: np.ndarray, validation: Corpus | None) -> None: ...

    @abstractmethod
    def _predict(self, dialogs: list[Dialog]) -> np.ndarray: ...

    def _check_fitted(self) -> None:
        if not self.scores:
            raise ValueError(f"This {type(self).__name__} is not fitted. Call fit(train) first.")

    def _check_scale(self, corpus: Corpus) -> None:
        if corpus.scores and corpus.scale not in (None, self.scale):
            raise ValueError(
                f"The model's scale is {self.scale} and this corpus's is {corpus.scale}. Fit a "
                "model on that scale, or pass list(corpus) to predict on the model's own."
            )

    def __repr__(self) -> str:
        state = f"fitted on {', '.join(self.scores)}" if self.scores else "not fitted"
        return f"<{type(self).__name__}: {state}>"
