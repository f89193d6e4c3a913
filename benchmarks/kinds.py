"""Kinds and neighbours on real labelled dialogs, beside TF-IDF and BERTopic. Means of three seeds.

Settings were chosen on other STAR dialogs, sgd-mixed, uss-multiwoz, the practice corpus, and one
half each of the TwACS and MultiDoGO sets. The four sets were also run several times on the way, so
they flatter; the second table has what was not used.
"""

import numpy as np
import pandas as pd
from labelled import Labelled, bertopic, four_sets, tfidf, unseen_sets
from sklearn.metrics import adjusted_mutual_info_score as ami
from timing import report

import dialogkit as dk

SEEDS = range(3)


def precision(vectors: np.ndarray, truth: np.ndarray) -> float:
    """The share of each dialog's ten nearest that have its label."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    return float(np.mean(truth[np.argsort(-cosines, axis=1)[:, :10]] == truth[:, None]))


def marks(labelled: Labelled) -> dict[tuple[str, str], float]:
    corpus, truth = labelled
    found = {}
    for encoder in ("minilm", "fast"):
        topic = dk.TopicDist(encoder=encoder).fit(corpus)
        runs = (dk.cluster(corpus, measure=topic, seed=seed).labels for seed in SEEDS)
        found["AMI", f"dialogkit, {encoder}"] = np.mean([ami(truth, labels) for labels in runs])
    theirs = [bertopic(corpus, seed) for seed in SEEDS]
    found["AMI", "BERTopic"] = np.mean([ami(truth, labels) for labels, _ in theirs])
    labels, vectors = tfidf(corpus)
    found["AMI", "TF-IDF"] = ami(truth, labels)

    label, near = pd.Series(truth, corpus.ids), dk.nearest(corpus, corpus)
    same = label[near["query"]].to_numpy() == label[near.id].to_numpy()
    found["10 neighbours", "dialogkit, minilm"] = same.mean()
    found["10 neighbours", "BERTopic's vectors"] = precision(theirs[0][1], truth)
    found["10 neighbours", "TF-IDF"] = precision(vectors, truth)
    return found


tables = [
    pd.DataFrame({n: marks(s) for n, s in sets().items()}) for sets in (four_sets, unseen_sets)
]
for table in tables:
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())
mean = tables[0].mean(axis=1)
ours = mean["AMI", "dialogkit, minilm"]
report("mean AMI", ours, at_least=max(0.72, mean["AMI", "BERTopic"]))
report("what the fast encoder loses of it", ours - mean["AMI", "dialogkit, fast"], at_most=0.06)
report("precision of 10 neighbours", mean["10 neighbours", "dialogkit, minilm"], at_least=0.78)
