"""Kinds of conversation: k-medoids, by the kmedoids library's FasterPAM."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from dialogkit import encoders
from dialogkit._support import check_count, check_memory, counted
from dialogkit.dialogs import Corpus, Dialog, sample
from dialogkit.explore.common import SAMPLE_DIALOGS, SAMPLE_TURNS, as_corpus, fitted_or_flowed
from dialogkit.explore.neighbours import closest
from dialogkit.similarity import Measure
from dialogkit.similarity import distances as checked_distances

if TYPE_CHECKING:
    import pandas as pd

_MOST_CLUSTERS = 20  # when k is chosen
_STARTS = 3
_REPEATS = 5  # for the stability
_MAPPED = 1_000  # dialogs


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Clusters numbered from 0, the largest first. Each dialog is with its nearest medoid."""

    labels: np.ndarray  # in corpus order
    medoids: list[str]  # for each cluster, the id of the real dialog at its centre
    distances: np.ndarray  # from each dialog to its medoid
    silhouettes: pd.Series  # for each k that was tried; near 0, the clusters touch
    stability: float  # 1 if other seeds, each on 80% of the sample, give the same clusters
    corpus: Corpus
    measure: Measure

    def __repr__(self) -> str:
        k = len(self.medoids)
        return (
            f"<Clustering: {counted(len(self.corpus), 'dialog')} in {counted(k, 'cluster')}; "
            f"silhouette {self.silhouettes[k]:.2f}, stability {self.stability:.2f}>"
        )

    def members(self, number: int) -> Corpus:
        """The dialogs of one cluster."""
        return Corpus(self.corpus[self.labels == number], f"cluster {number}", self.corpus.scale)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each cluster: its size, share and medoid, and the words that set it apart."""
        import pandas as pd

        parts = [self.members(number) for number in range(len(self.medoids))]
        table = pd.DataFrame({"dialogs": [len(part) for part in parts]}).rename_axis("cluster")
        words = distinguishing_words([sample(part, 1_000) for part in parts])
        shares = table.dialogs / len(self.corpus)
        return table.assign(share=shares, medoid=self.medoids, words=[*map(", ".join, words)])

    def to_frame(self) -> pd.DataFrame:
        """One row per dialog: its id, its cluster, and its distance from the medoid."""
        import pandas as pd

        columns = {"id": self.corpus.ids, "cluster": self.labels, "distance": self.distances}
        return pd.DataFrame(columns)

    @cached_property
    def map(self) -> pd.DataFrame:
        """Up to 1,000 dialogs as points (t-SNE). Near means alike; far means little."""
        from sklearn.manifold import TSNE

        drawn = sample(self.corpus, _MAPPED, SAMPLE_TURNS)
        matrix, points = checked_distances(self.measure, drawn), np.zeros((len(drawn), 2))
        if len(drawn) > 1 and matrix.any():
            options = {"metric": "precomputed", "init": "random", "random_state": 0}
            points = TSNE(perplexity=min(30, len(drawn) / 3), **options).fit_transform(matrix)
        table = self.to_frame().drop_duplicates("id").set_index("id").loc[[d.id for d in drawn]]
        return table.assign(x=points[:, 0], y=points[:, 1]).reset_index()

    def plot(self, ax: Any = None) -> Any:
        """The map, with each cluster's number on it."""
        from dialogkit.display import plots

        return plots.cluster_map(self.map, title=f"Dialogs of {self.corpus.name}", ax=ax)


def cluster(
    corpus: Corpus, k: int | None = None, *, measure: Measure | None = None, seed: int = 0
) -> Clustering:
    """Group the dialogs around `k` of them. By default k, from 2 to 20, has the best silhouette.

    Past 2,000 dialogs (or 20 for each cluster), the medoids are found on a sample of that size,
    and every dialog is then assigned.
    """
    import kmedoids
    import pandas as pd

    check_count("seed", seed, 0)
    if k is not None:
        check_count("k", k)
    corpus = as_corpus(corpus, k or 1, f"cluster with k={k}")
    size = min(max(SAMPLE_DIALOGS, 20 * (k or 0)), len(corpus))
    check_memory(3 * size, size, "Ask for fewer clusters.")
    measure = fitted_or_flowed(measure, corpus)
    drawn = sample(corpus, size, np.inf if size > SAMPLE_DIALOGS else SAMPLE_TURNS, seed)
    matrix = checked_distances(measure, drawn)
    distinct = np.flatnonzero(~np.tril(matrix < 1e-9, -1).any(axis=1))
    if k is not None and k > len(distinct):
        raise ValueError(f"Only {len(distinct)} of these dialogs differ. Use a k of that or less.")

    random = np.random.default_rng(seed)
    choices = [k] if k else range(2, min(_MOST_CLUSTERS, len(distinct), len(drawn) // 2) + 1) or [1]
    found = {n: _medoids(matrix, n, _STARTS, random) for n in choices}
    marks = {
        n: kmedoids.silhouette(matrix, matrix[:, m].argmin(axis=1), n_cpu=1)[0] if n > 1 else 0.0
        for n, m in found.items()
    }
    silhouettes = pd.Series(marks, name="silhouette").rename_axis("k")
    centres = found[silhouettes.idxmax()]

    medoids = [drawn[i] for i in centres]
    distances, places = (x[:, 0] for x in closest(measure, corpus, medoids, 1, own=True))
    by_size = np.argsort(-np.bincount(places, minlength=len(medoids)), kind="stable")
    labels, ids = np.argsort(by_size)[places], [medoids[i].id for i in by_size]
    stability = _stability(matrix, centres, random)
    return Clustering(labels, ids, distances, silhouettes, stability, corpus, measure)


def _medoids(matrix: np.ndarray, k: int, starts: int, random: np.random.Generator) -> np.ndarray:
    """The best of several random starts. One thread, since with more the result can vary."""
    import kmedoids

    seeds = random.integers(2**31, size=starts).tolist()
    runs = (kmedoids.fasterpam(matrix, k, random_state=seed, n_cpu=1) for seed in seeds)
    return np.sort(min(runs, key=lambda run: run.loss).medoids.astype(int))


def _stability(matrix: np.ndarray, medoids: np.ndarray, random: np.random.Generator) -> float:
    """The mean adjusted Rand index with the clusters that other seeds and other dialogs give."""
    from sklearn.metrics import adjusted_rand_score

    scores = []
    for _ in range(_REPEATS):
        part = random.permutation(len(matrix))[: max(round(0.8 * len(matrix)), len(medoids))]
        others = part[_medoids(matrix[np.ix_(part, part)], len(medoids), 1, random)]
        scores.append(
            adjusted_rand_score(*(matrix[:, m].argmin(axis=1) for m in (medoids, others)))
        )
    return float(np.mean(scores))


def distinguishing_words(groups: Sequence[Sequence[Dialog]], most: int = 6) -> list[list[str]]:
    """For each group, the words that most raise the share of dialogs that use them."""
    counts = [Counter(term for dialog in group for term in _terms(dialog)) for group in groups]
    total, size = sum(counts, Counter[str]()), sum(map(len, groups))
    found = []
    for count, n in zip(counts, map(len, groups), strict=True):
        leads = {t: c / n - (total[t] - c) / max(size - n, 1) for t, c in count.items()}
        found.append(
            sorted((t for t in leads if leads[t] > 0), key=lambda t: (-leads[t], t))[:most]
        )
    return found


def _terms(dialog: Iterable[Any]) -> set[str]:
    """Words that carry meaning. In a script without spaces, pairs of characters stand in."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    words = [word for turn in dialog for word in [*encoders.words(turn.text), "."]]
    terms = {word for word in words if len(word) > 2 and not word.isdigit()}
    pairs = (x + y for x, y in pairwise(words) if len(x + y) == 2 and min(x, y) >= "\u0e00")
    return terms.union(filter(str.isalpha, pairs)) - ENGLISH_STOP_WORDS
