"""The Predictor over five folds of the four USS corpora and of DBDC3, and its traces.

Its features were chosen on DBDC3's official dev set, so the eval set's share is shown apart.
"""

import time

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from timing import report

import dialogkit as dk
from dialogkit import quality


class BagOfWords(quality.Model):
    """A few lines of scikit-learn."""

    def learn(self, train: dk.Corpus, gold: np.ndarray, validation: dk.Corpus | None) -> None:
        self.model = make_pipeline(TfidfVectorizer(sublinear_tf=True), Ridge(3))
        self.model.fit(map(str, train), gold[:, 0])

    def estimate(self, dialogs: list[dk.Dialog]) -> np.ndarray:
        shares = self.model.predict(map(str, dialogs)).clip(1e-4)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))[:, None]


def five_folds(corpus: dk.Corpus, model: quality.Model) -> np.ndarray:
    """Each dialog's prediction by a fit to the other four folds."""
    fold = np.random.default_rng(0).permutation(corpus.units.max() + 1)[corpus.units] % 5
    pred = np.empty_like(quality.distributions(corpus))
    for k in range(5):
        pred[fold == k] = model.fit(corpus[fold != k]).predict(corpus[fold == k])
    return pred


for name in ("uss-multiwoz", "uss-sgd", "uss-redial", "uss-ccpe", "dbdc3"):
    corpus = dk.datasets.load(name)
    models = {
        "training mean": quality.TrainingMean(),
        "best constant for NMD": quality.BestConstant("NMD"),
        "best constant for RSNOD": quality.BestConstant("RSNOD"),
        "TF-IDF and ridge": BagOfWords(),
        "Predictor": quality.Predictor(),
    } | ({} if name == "dbdc3" else {"Predictor, sharpened": quality.Predictor(sharpen=True)})
    gold = quality.distributions(corpus)
    preds = {title: five_folds(corpus, model) for title, model in models.items()}
    rows = {
        m: {t: quality.METRICS[m](p, gold).mean() for t, p in preds.items()}
        for m in ("NMD", "RSNOD")
    }
    print(pd.DataFrame(rows).rename_axis(columns=name).round(4))

is_eval = np.array([dialog.meta["set"] == "eval" for dialog in corpus])
ours, constant = (
    quality.nmd(preds[title], gold) for title in ("Predictor", "best constant for NMD")
)
report("DBDC3: NMD below the best constant's", 1 - ours.mean() / constant.mean(), at_least=0.2)
print(f"on the eval set's dialogs alone: {1 - ours[is_eval].mean() / constant[is_eval].mean():.3f}")

train, test = corpus.split(8, 2)
for part in train[:100], train:
    start = time.perf_counter()
    model = quality.Predictor().fit(part)
    print(f"fitting on {len(part):,} dialogs: {time.perf_counter() - start:.1f} s")
hits, chances = [], []
for replies in test.groups("conversation").values():
    # The whole conversation, put together again from its overlapping pieces.
    turns = {d.meta["turn"] - back: t for d in replies for back, t in enumerate(d.turns[::-1])}
    places = sorted(turns)
    trace = model.trace(dk.Dialog("whole", tuple(turns[p] for p in places))).set_axis(places)
    rated = pd.Series({d.meta["turn"]: np.mean(d.ratings["coherence"]) for d in replies})
    hits.append(rated[trace.coherence[rated.index].idxmin()] == rated.min())
    chances.append(np.mean(rated == rated.min()))
print(
    f"The low point is the worst-rated reply in {np.mean(hits):.0%} of {len(hits)} conversations,"
)
print(f"and would be in {np.mean(chances):.0%} by chance.")
