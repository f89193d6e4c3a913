"""The recommended quality model: a linear read-out of pooled turn vectors."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np

from dialogkit import encoders
from dialogkit._support import PathName, check_choice, check_count
from dialogkit.dialogs import Corpus, Dialog, by_dialog
from dialogkit.quality import storage
from dialogkit.quality.metrics import nmd, rsnod
from dialogkit.quality.model import Model
from dialogkit.quality.regression import Ridge, fit_ordinal, ordinal, sharpened

if TYPE_CHECKING:
    import pandas as pd

LEAST_DIALOGS = 20  # it needs about 100 to be of use
_MOST_DIALOGS = 30_000  # more would cost gigabytes and add little, so a sample is drawn
_AT_ONCE = 500
_PROBE = "Thank you, that solved my problem."  # its vector tells one encoder from another

# What leave-one-out cross-validation chooses among, for each score.
_EMPHASES = ((1, 0.4, 0.3), (0.6, 1, 0.3))  # on the whole dialog, its ending, and its shape
_PENALTIES = np.logspace(-1, 3.5, 19)
_ORDINAL_SHARES = (0, 0.5, 1)
_SHARPENINGS = tuple(product((1, 1.15, 1.3, 1.5, 1.75, 2), (0, 0.03, 0.06, 0.1, 0.15)))


class Predictor(Model):
    """Predicts a panel's votes from turn vectors, in seconds and without TensorFlow.

    Features: the mean vector of the customer's turns and of the others', the same weighted toward
    the end, and a few counts. A ridge regression predicts each bin's share; an ordinal model maps
    the predicted mean rating to shares. Cross-validation inside the training data picks the
    penalty and the blend of the two, and `choices` records them.

    encoder: as for `ConvED`.
    sharpen: predictions are plain probabilities, so `predict(...) @ scale` is the expected rating.
        True is for contests on NMD and RSNOD, which reward predictions as peaked as a small panel's
        votes. Cross-validation picks how much, and means are then biased toward the commonest vote.
    seed: draws the sample when there are over 30,000 dialogs; nothing else is random.
    """

    def __init__(
        self, seed: int = 0, *, encoder: encoders.EncoderLike = "minilm", sharpen: bool = False
    ) -> None:
        check_count("seed", seed, 0)
        check_choice("sharpen", sharpen, (True, False))
        self.seed, self.sharpen = seed, sharpen
        self.encoder = encoders.get(encoder)
        self.choices: dict[str, dict[str, float]] = {}
        self._arrays: storage.Arrays = {}

    def __repr__(self) -> str:
        return super().__repr__()[:-1] + (", sharpened>" if self.sharpen else ">")

    def learn(self, train: Corpus, gold: np.ndarray, validation: Corpus | None) -> None:
        if len(train) < LEAST_DIALOGS:
            raise ValueError(
                f"The Predictor needs {LEAST_DIALOGS} rated dialogs, and about 100 to be of use; "
                f"this corpus has {len(train)}. Rate more, or use quality.TrainingMean()."
            )
        scores = train.scores
        if len(train) > _MOST_DIALOGS:
            drawn = np.random.default_rng(self.seed).permutation(len(train))[:_MOST_DIALOGS]
            train, gold = train[drawn], gold[drawn]
        features = self._features(list(train))
        centre = features.mean(axis=0)
        features -= centre
        scalings = [_scaling(features, emphasis) for emphasis in _EMPHASES]
        ridges = [Ridge(features * scaling) for scaling in scalings]

        self.choices, weights, links = {}, [], []
        for score, shares in zip(scores, gold.swapaxes(0, 1), strict=True):
            targets = shares - shares.mean(axis=0)
            trials = (
                (np.sum((guess - targets).cumsum(axis=1) ** 2), k, penalty, guess)
                for k, ridge in enumerate(ridges)
                for penalty, guess in zip(
                    _PENALTIES, ridge.left_out(targets, _PENALTIES), strict=True
                )
            )
            _, k, penalty, guess = min(trials, key=lambda trial: trial[0])
            weights.append(scalings[k][:, None] * ridges[k].weights(targets, penalty))
            links.append(fit_ordinal(guess @ self.scale, shares))
            panels = np.mean([len(dialog.ratings[score]) > 1 for dialog in train]) > 0.5
            choice = self._choose(guess, shares, links[-1], bool(panels and self.sharpen))
            self.choices[score] = {"penalty": float(penalty), "ending": _EMPHASES[k][1], **choice}
        self._arrays = {
            "centre": centre,
            "weights": np.array(weights),
            "links": np.array(links),
            "means": gold.mean(axis=0),
            "probe": self.encoder.afresh([_PROBE])[0],
        }

    def _choose(
        self, guess: np.ndarray, gold: np.ndarray, link: np.ndarray, sharpen: bool
    ) -> dict[str, float]:
        """The blend and the sharpening that do best on the left-out predictions."""
        mean = gold.mean(axis=0)
        trivial = np.array([metric(mean, gold).mean() + 1e-9 for metric in (nmd, rsnod)])

        def error(choice: dict[str, float]) -> float:
            shares = self._shares(guess, mean, link, choice)
            if not sharpen:  # cross-entropy, which honest probabilities minimise
                return float(-np.sum(gold * np.log(shares + 1e-12)))
            ratios = np.array([metric(shares, gold).mean() for metric in (nmd, rsnod)]) / trivial
            return float(ratios.mean() + ratios.max())  # the worse metric counts most

        options = product(_ORDINAL_SHARES, _SHARPENINGS if sharpen else _SHARPENINGS[:1])
        return min(({"ordinal": o, "power": p, "floor": f} for o, (p, f) in options), key=error)

    def _shares(
        self, guess: np.ndarray, mean: np.ndarray, link: np.ndarray, choice: dict[str, float]
    ) -> np.ndarray:
        linear = (mean + guess).clip(1e-4)
        linear /= linear.sum(axis=1, keepdims=True)
        blend = linear + choice["ordinal"] * (ordinal(guess @ self.scale, link) - linear)
        return sharpened(blend.clip(0), choice["power"], choice["floor"])

    def estimate(self, dialogs: list[Dialog]) -> np.ndarray:
        a = self._arrays
        guesses = np.concatenate(
            [(part - a["centre"]) @ a["weights"] for part in self._feature_parts(dialogs)], axis=1
        )
        per_score = zip(guesses, a["means"], a["links"], self.choices.values(), strict=True)
        return np.stack([self._shares(*arguments) for arguments in per_score], axis=1)

    def _features(self, dialogs: list[Dialog]) -> np.ndarray:
        return np.vstack(list(self._feature_parts(dialogs)))

    def _feature_parts(self, dialogs: list[Dialog]) -> Iterator[np.ndarray]:
        self.encoder.check([turn.text for dialog in dialogs for turn in dialog.turns])
        for start in range(0, len(dialogs), _AT_ONCE):
            some = dialogs[start : start + _AT_ONCE]
            vectors = self.encoder([turn.text for dialog in some for turn in dialog])
            parts = by_dialog(vectors, some)
            yield np.array(
                [
                    np.concatenate([(_pooling(dialog) @ part).ravel(), _shape(dialog)])
                    for dialog, part in zip(some, parts, strict=True)
                ]
            )

    def explain(self, dialog: Dialog) -> pd.DataFrame:
        """Returns how far each turn of `dialog` moves the expected rating from the training mean.

        One row per turn and one column per score. A last row holds what the dialog's length and
        shape add. A column sums to the regression's estimate, before any blending or sharpening.
        """
        import pandas as pd

        self._check_fitted()
        # The estimate is slopes @ (features - centre), and each feature is an average over turns.
        slopes = self._arrays["weights"] @ self.scale  # scores x features
        vectors = self.encoder([turn.text for turn in dialog])
        moves, width = np.zeros((len(dialog), len(slopes))), vectors.shape[1]
        for number, shares in enumerate(_pooling(dialog)):
            part = slice(number * width, (number + 1) * width)
            # So a turn adds its share of that average, times its own distance along the slope.
            moves += shares[:, None] * (
                (vectors - self._arrays["centre"][part]) @ slopes[:, part].T
            )
        whole = slopes @ (self._features([dialog])[0] - self._arrays["centre"])
        said = [(turn.role, turn.text) for turn in dialog] + [("", "(length and shape)")]
        table = pd.DataFrame(np.vstack([moves, whole - moves.sum(axis=0)]), columns=self.scores)
        return pd.concat([pd.DataFrame(said, columns=["role", "text"]), table], axis=1)

    def save(self, path: PathName) -> None:
        """Write the fitted model to `path`. It holds weights, and no text of any dialog."""
        self._check_fitted()
        encoder = getattr(self.encoder, "key", None)  # only the kit's own have one
        options = {"seed": self.seed, "encoder": encoder, "sharpen": self.sharpen}
        header = {"options": options, "choices": self.choices}
        storage.write(path, "Predictor", self, header, self._arrays)

    @classmethod
    def load(cls, path: PathName, encoder: encoders.EncoderLike | None = None) -> Self:
        """Returns the model saved at `path`. If it had an `encoder` of your own, pass that."""
        header, arrays = storage.read(path, "Predictor")
        with storage.unless_damaged(path):
            saved_encoder, saved_probe = header["options"]["encoder"], arrays["probe"]
        if not (encoder := encoder or saved_encoder):
            raise ValueError(f"{path} was fitted with your own encoder. Pass it as encoder=.")
        encoder = encoders.get(encoder)
        probe = encoder.afresh([_PROBE])[0]
        if probe.shape != saved_probe.shape or np.abs(probe - saved_probe).max() > 1e-3:
            raise ValueError(f"{path} was fitted with another encoder. Pass that one as encoder=.")
        with storage.unless_damaged(path):
            model = cls(**header["options"] | {"encoder": encoder})
            model.scores, model.scale = tuple(header["scores"]), tuple(header["scale"])
            model.choices, model._arrays = header["choices"], arrays
            model.predict([Dialog("trial", ())])  # a missing part shows now, and not later
        return model


def _pooling(dialog: Dialog) -> np.ndarray:
    """Four averages over turns: the customer's and the others', evenly and then toward the end."""
    customer = np.array([turn.role == "customer" for turn in dialog], bool)
    sides = np.array([customer, ~customer], float)
    later = sides.sum(axis=1, keepdims=True) - sides.cumsum(axis=1)
    weights = np.vstack([sides, sides * 0.5**later])
    return np.asarray(weights / weights.sum(axis=1, keepdims=True).clip(1))


_SHAPE_FEATURES = 6


def _shape(dialog: Dialog) -> np.ndarray:
    """Turns and characters a turn on each side, the last turn's size, and who spoke last."""
    sizes = np.array([len(turn.text) for turn in dialog], float)
    customer = np.array([turn.role == "customer" for turn in dialog], bool)
    counts = np.array([customer.sum(), (~customer).sum()])
    lengths = np.array([sizes[customer].sum(), sizes[~customer].sum()]) / counts.clip(1)
    return np.r_[np.log1p([*counts, *lengths, sizes[-1:].sum()]), customer[-1:].sum()]


def _scaling(features: np.ndarray, emphasis: tuple[float, ...]) -> np.ndarray:
    """Factors that give each group of features a total spread equal to its emphasis."""
    whole, ending = features[:, :-_SHAPE_FEATURES].var(axis=0).reshape(2, -1)
    spreads = [np.full(len(part), part.sum()) for part in (whole, ending)]
    spreads.append(features[:, -_SHAPE_FEATURES:].var(axis=0).clip(0.01) * _SHAPE_FEATURES)
    return np.concatenate([e / np.sqrt(s + 1e-9) for e, s in zip(emphasis, spreads, strict=True)])
