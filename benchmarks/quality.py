"""The Predictor on the four USS corpora: five folds, fixed seeds, and its time to fit."""

import time

import numpy as np
import pandas as pd
from timing import report

import dialogkit as dk
from dialogkit import quality

MODELS = {
    "uniform": quality.Uniform(),
    "training mean": quality.TrainingMean(),
    "best constant for NMD": quality.BestConstant("NMD"),
    "best constant for RSNOD": quality.BestConstant("RSNOD"),
    "Predictor": quality.Predictor(),
    "Predictor, sharpened": quality.Predictor(sharpen=True),
}


def five_folds(corpus: dk.Corpus) -> pd.DataFrame:
    """Mean errors, each dialog predicted by a model that was fitted on the other four folds."""
    fold = np.random.default_rng(0).permutation(len(corpus)) % 5
    gold = quality.distributions(corpus)
    rows = {}
    for name, model in MODELS.items():
        pred = np.empty_like(gold)
        for k in range(5):
            pred[fold == k] = model.fit(corpus[fold != k]).predict(corpus[fold == k])
        rows[name] = {m: quality.METRICS[m](pred, gold).mean() for m in ("NMD", "RSNOD", "JSD")}
    return pd.DataFrame(rows).T.rename_axis(columns=corpus.name)


for name in ("uss-multiwoz", "uss-sgd", "uss-redial", "uss-ccpe"):
    table = five_folds(dk.datasets.load(name))
    print(table.round(4))
    for metric, target in ("NMD", 0.082), ("RSNOD", 0.168):
        error = table[metric]["Predictor, sharpened"]
        report(f"{metric} / the training mean's", error / table[metric]["training mean"], at_most=1)
        if name == "uss-multiwoz":
            report(metric, error, at_most=target)

train = dk.datasets.load("uss-multiwoz").split(8, 2)[0]
quality.BLSTM(epochs=1).fit(train[:20])  # so that importing TensorFlow is not counted
seconds = []
for model in (quality.Predictor(), quality.BLSTM()):
    start = time.perf_counter()
    model.fit(train)
    seconds.append(time.perf_counter() - start)
    print(f"{model}: {seconds[-1]:.1f} s")
report("BLSTM / Predictor, time to fit", seconds[1] / seconds[0], at_least=20)
