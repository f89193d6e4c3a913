"""Finding kinds in a matrix of distances, without being told how many there are.

t-SNE lays the dialogs out in a plane, so that neighbours stay neighbours, and HDBSCAN finds the
dense patches there. Both will see patches in noise. So every later decision (to split a patch, to
join two, to keep any at all) goes back to the real distances, or to the words.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from dialogkit import encoders
from dialogkit.dialogs import Dialog, sample

OTHER = -1
VOTERS = 10  # the nearest dialogs that decide where one belongs
_WORTH_SPLITTING = 0.2  # the silhouette of a kind's parts
_BLURRED = 0.15  # a silhouette
_CLEAR = 0.25  # kinds with this silhouette need no further evidence
_KIN, _KIN_IF_SAME_GIST = 0.6, 0.25
_NEAR_ENOUGH = 0.4  # of the closeness that a kind's typical member has to the others

Gist = Callable[[np.ndarray], np.ndarray]  # from a mask of dialogs to a unit vector


def find_kinds(
    matrix: np.ndarray, seed: int, gist: Gist | None = None, same_gist: float = 1
) -> np.ndarray:
    """Each dialog's kind, or `OTHER`. The numbers have gaps, and no order."""
    if matrix.max() < 1e-6:
        return np.zeros(len(matrix), int)
    least = max(round(len(matrix) ** 0.5 / 3), 4)  # dialogs in a kind: 7 of 400, 15 of 2,000
    if len(matrix) < 2 * least:
        return np.full(len(matrix), OTHER)
    points = plane(matrix, seed)
    labels = _split(matrix, points, _patches(matrix, points, least), least)
    if (mark := silhouette(matrix, labels)) < _BLURRED:
        # Where kinds shade into each other, the large patches are arbitrary. Try the smallest.
        small = _patches(matrix, points, least, "leaf")
        labels = small if silhouette(matrix, small) > mark else labels
    labels = _adopted(matrix, _joined(matrix, labels, gist, same_gist))
    strangers = reach(matrix, labels, labels) > limits(matrix, labels)[labels]
    return np.where(strangers, OTHER, labels)


def plane(matrix: np.ndarray, seed: int) -> np.ndarray:
    """Each dialog as a point (x, y). Near means alike; far means little."""
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    if len(matrix) < 2 or not matrix.any():
        return np.zeros((len(matrix), 2))
    options = {"metric": "precomputed", "init": "random", "max_iter": 500, "random_state": seed}
    # One thread: where anything else is running, more spend their time waiting for each other.
    with threadpool_limits(1, "openmp"):
        # t-SNE squares what it is given, and a cosine distance is a squared length already.
        points = TSNE(perplexity=min(30, len(matrix) / 4), **options).fit_transform(matrix**0.5)
    return np.asarray(points)


def silhouette(matrix: np.ndarray, labels: np.ndarray) -> float:
    """How much nearer dialogs are to their own kind than to the next, up to 1. Others count 0."""
    from sklearn.metrics import silhouette_samples

    kept = np.flatnonzero(labels != OTHER)
    if not 1 < len(set(labels[kept])) < len(kept):
        return 0.0
    among = matrix[np.ix_(kept, kept)]
    np.fill_diagonal(among, 0)
    return float(silhouette_samples(among, labels[kept], metric="precomputed").sum() / len(labels))


def vote(rows: np.ndarray, labels: np.ndarray, least: float = 0.5) -> np.ndarray:
    """For each row of distances, the kind of at least that share of its nearest dialogs."""
    some = np.argpartition(rows, min(VOTERS, len(labels)) - 1, axis=1)[:, :VOTERS]
    nearest = labels[np.take_along_axis(some, np.take_along_axis(rows, some, 1).argsort(axis=1), 1)]
    chosen = np.full(len(rows), OTHER)
    best = np.zeros(len(rows))
    for kind in sorted(set(labels) - {OTHER}):
        possible = min(np.sum(labels == kind), nearest.shape[1])  # a small kind has few voters
        share = (nearest[:, :possible] == kind).sum(axis=1) / possible
        chosen[(share >= least) & (share > best)] = kind
        best = np.maximum(best, share)
    return chosen


def reach(rows: np.ndarray, labels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each row of distances, how far it is to the fourth nearest of its chosen kind."""
    found = np.zeros(len(rows))
    for kind in set(chosen) - {OTHER}:
        own = np.sort(rows[np.ix_(chosen == kind, labels == kind)], axis=1)
        found[chosen == kind] = own[:, :4].max(axis=1)
    return found


def limits(matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """By kind, the `reach` past which a dialog is too far off to belong. `OTHER` has none."""
    found, stranger = np.full(labels.max() + 2, np.inf), matrix.mean()
    reaches = reach(matrix, labels, labels)
    for kind in set(labels) - {OTHER}:
        typical = np.median(reaches[labels == kind])
        found[kind] = max(stranger - _NEAR_ENOUGH * (stranger - typical), typical) + 1e-6
    return found


def are_real(dialogs: Sequence[Dialog], matrix: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the kinds stand well apart, or the dialogs at least have topics to tell apart."""
    return matrix.max() < 1e-6 or silhouette(matrix, labels) >= _CLEAR or _have_topics(dialogs)


def _have_topics(dialogs: Sequence[Dialog]) -> bool:
    """Do dialogs share more words with their neighbours than when their parts are dealt out anew?

    The parts are turns or, for short dialogs, words. Each keeps its place in the order.
    """
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

    drawn = sample(dialogs, 600)
    parts = [[turn.text[:1_000] for turn in dialog.turns[:12]] for dialog in drawn]
    if np.median([len(dialog) for dialog in drawn]) < 3:
        parts = [encoders.terms(" ".join(texts))[:60] for texts in parts]
    owners = np.array([owner for owner, own in enumerate(parts) for _ in own])
    places = np.array([place for own in parts for place in range(len(own))])
    counter = TfidfVectorizer(analyzer=encoders.terms, min_df=2, binary=True, norm=None)
    try:
        words = counter.fit_transform([part for own in parts for part in own])
    except ValueError:  # no word occurs twice
        return False

    def closeness(owners: np.ndarray) -> float:
        gather = csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))
        vectors = TfidfTransformer(use_idf=False).fit_transform((gather @ words).sqrt())
        cosines = (vectors @ vectors.T).toarray()
        np.fill_diagonal(cosines, 0)
        return float(np.sort(cosines, axis=1)[:, -min(VOTERS, len(drawn) // 8 + 1) :].mean())

    random, by_chance = np.random.default_rng(0), []
    for _ in range(20):
        dealt = owners.copy()
        for place in set(places):
            dealt[places == place] = random.permutation(owners[places == place])
        by_chance.append(closeness(dealt))
    lead = closeness(owners) - np.mean(by_chance)
    return bool(lead > max(3.5 * np.std(by_chance), 0.015 * np.mean(by_chance)))


def _split(matrix: np.ndarray, points: np.ndarray, labels: np.ndarray, least: int) -> np.ndarray:
    """HDBSCAN prefers a few large patches, such as "bank" and "airline". So look inside each."""
    labels, waiting = labels.copy(), list(set(labels) - {OTHER})
    while waiting:
        inside = np.flatnonzero(labels == waiting.pop())
        if len(inside) >= 2 * least:
            own = matrix[np.ix_(inside, inside)]
            parts = _patches(own, points[inside], least)
            if silhouette(own, parts) > _WORTH_SPLITTING:
                labels[inside] = np.where(parts == OTHER, OTHER, parts + labels.max() + 1)
                waiting += set(labels[inside]) - {OTHER}
    return labels


def _patches(matrix: np.ndarray, points: np.ndarray, least: int, which: str = "eom") -> np.ndarray:
    from sklearn.cluster import HDBSCAN

    finder = HDBSCAN(least, min(least, 5), cluster_selection_method=which, copy=True)
    return _adopted(matrix, finder.fit_predict(points))


def _adopted(matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A dialog that lay between patches joins the kind of most of its neighbours."""
    labels, loose = labels.copy(), labels == OTHER
    labels[loose] = vote(matrix[loose], labels)
    return labels


def _joined(
    matrix: np.ndarray, labels: np.ndarray, gist: Gist | None, same_gist: float
) -> np.ndarray:
    """Join kinds that are nearly as close to each other as to themselves, the closest first.

    Less will do for two whose openings mean the same: they differ only in their wording.
    """
    labels, closeness = labels.copy(), 1 - matrix / matrix.mean()  # 0 for a random pair
    gists = {kind: gist(labels == kind) for kind in set(labels) - {OTHER}} if gist else {}
    while len(kinds := sorted(set(labels) - {OTHER})) > 2:
        members = np.array([labels == kind for kind in kinds], float)
        sizes, totals = members.sum(axis=1), members @ closeness @ members.T
        within = ((totals.diagonal() - sizes) / (sizes * (sizes - 1)).clip(1)).clip(1e-6)
        kinship = totals / np.outer(sizes, sizes) / np.sqrt(np.outer(within, within))
        pairs = []
        for (i, a), (j, b) in combinations(enumerate(kinds), 2):
            same = bool(gists) and gists[a] @ gists[b] >= same_gist
            if kinship[i, j] >= (_KIN_IF_SAME_GIST if same else _KIN):
                pairs.append((kinship[i, j], a, b))
        if not pairs:
            break
        _, kept, gone = max(pairs)
        labels[labels == gone] = kept
        if gist:
            gists[kept] = gist(labels == kept)
    return labels
