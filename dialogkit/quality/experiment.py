"""Kato and Sakai's main experiment in one call."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dialogkit.dialogs import Corpus
from dialogkit.quality.baselines import BestConstant, TrainingMean, Uniform
from dialogkit.quality.blstm import BLSTM
from dialogkit.quality.metrics import METRICS
from dialogkit.quality.model import Model, checked_shares
from dialogkit.quality.ratings import distributions
from dialogkit.quality.significance import tukey_hsd

if TYPE_CHECKING:
    import pandas as pd

_NAMES = {0: "Baseline", 0.5: "Diff+", 1: "only Diff"}


@dataclass(frozen=True, repr=False)
class Experiment:
    """The tables, and what is behind them. Models and predictions are the first seed's."""

    errors: pd.DataFrame  # mean test error: models x (metric, score)
    significance: pd.DataFrame  # among the BLSTMs, by metric and score
    by_seed: pd.DataFrame  # mean test error: (BLSTM, seed) x (metric, score)
    models: dict[str, Any]
    predictions: dict[str, np.ndarray]
    train: Corpus
    validation: Corpus
    test: Corpus

    def __repr__(self) -> str:
        return repr(self.errors.round(4))


def run_experiment(
    corpus: Corpus,
    *,
    alphas: Sequence[float] = (0, 0.5, 1),
    seeds: Sequence[int] = (0,),
    rivals: Mapping[str, Model] | None = None,
    **options: Any,
) -> Experiment:
    """Split 7:2:1, train a BLSTM for each alpha, and test it beside the trivial baselines.

    corpus: rated dialogs. Those that are kept together stay so, in the split and in the test.
    alphas: the share of L_diff in each network's loss.
    seeds: the first fixes the split. With several, each BLSTM is trained once with each, and a
        dialog's error is its mean over them.
    rivals: further models by name, such as a Predictor, of which copies are fitted.
    options: go to `BLSTM`.

    Returns the `errors`, `significance` and `by_seed` tables, the `models` and their `predictions`,
    and the `train`, `validation` and `test` dialogs.
    """
    import pandas as pd

    if len(set(alphas)) < 2 or not len(seeds):
        raise ValueError("An experiment needs two alphas or more, and at least one seed.")
    distributions(corpus)  # refuses unrated dialogs now, not after the training
    if len(corpus) < 20:
        raise ValueError(f"A 7:2:1 split needs 20 dialogs or more; this corpus has {len(corpus)}.")
    train, validation, test = corpus.split(7, 2, 1, seed=seeds[0])
    if not (train and validation and len(test) > 1):
        raise ValueError("Too few units are kept together for a 7:2:1 split. Use smaller ones.")
    networks = {
        _NAMES.get(alpha, f"alpha {alpha}"): [BLSTM(alpha, seed, **options) for seed in seeds]
        for alpha in alphas
    }
    runs: dict[str, list[Any]] = {
        "uniform": [Uniform()],
        "training mean": [TrainingMean()],
        **{f"best constant for {m}": [BestConstant(m)] for m in ("NMD", "RSNOD")},
        **{name: [copy.deepcopy(model)] for name, model in (rivals or {}).items()},
        **networks,
    }
    predictions = {
        name: np.array([_tested(model, train, validation, test) for model in models])
        for name, models in runs.items()
    }
    gold = distributions(test)
    errors = {
        (metric, score): {
            name: METRICS[metric](guesses[:, :, k], gold[:, k]).mean(axis=0)
            for name, guesses in predictions.items()
        }
        for metric in ("NMD", "RSNOD")
        for k, score in enumerate(test.scores)
    }
    means = pd.DataFrame({key: {n: e.mean() for n, e in by.items()} for key, by in errors.items()})
    tests = {
        key: tukey_hsd({n: by[n] for n in networks}, units=test.units) for key, by in errors.items()
    }
    by_seed = {
        (metric, score): {
            (name, seed): METRICS[metric](guess[:, k], gold[:, k]).mean()
            for name in networks
            for seed, guess in zip(seeds, predictions[name], strict=True)
        }
        for metric in ("NMD", "RSNOD")
        for k, score in enumerate(test.scores)
    }
    return Experiment(
        means.rename_axis(columns=[corpus.name, "score"]),
        pd.concat(tests, names=["metric", "score"]).rename_axis(columns=corpus.name),
        pd.DataFrame(by_seed).rename_axis(["model", "seed"]),
        {name: models[0] for name, models in runs.items()},
        {name: guesses[0] for name, guesses in predictions.items()},
        train,
        validation,
        test,
    )


def _tested(model: Model, train: Corpus, validation: Corpus, test: Corpus) -> np.ndarray:
    """The model's predictions, after fitting it. A student's own `fit` may take `train` alone."""
    if len(inspect.signature(model.fit).parameters) > 1:
        model.fit(train, validation)
    else:
        model.fit(train)
    return checked_shares(model.predict(test), distributions(test).shape, model)
