"""Exact nearest neighbours, block by block."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from dialogkit._support import check_count, check_memory, progress
from dialogkit.dialogs import Corpus, Dialog, as_dialogs
from dialogkit.explore.common import as_corpus, fitted_or_flowed
from dialogkit.readers import typed
from dialogkit.similarity import Measure
from dialogkit.similarity import distances as checked_distances

if TYPE_CHECKING:
    import pandas as pd

_BLOCK_SIZE = 40_000  # a block's turns, plus ten for each dialog


def nearest(
    queries: Dialog | str | Iterable[Dialog | str],
    corpus: Corpus,
    k: int = 10,
    *,
    measure: Measure | None = None,
) -> pd.DataFrame:
    """Each query's `k` nearest dialogs. Columns: query, rank (from 1), id and distance.

    A query is a dialog, an id in the corpus, or a typed transcript such as "Customer: Hello".
    A dialog is not its own neighbour, but a copy under another id is. Ties go in corpus order.

    >>> from dialogkit import ConvED, datasets
    >>> nearest("wifi-quick", datasets.load("practice"), 1, measure=ConvED()).id.tolist()
    ['wifi-detour']
    """
    import pandas as pd

    check_count("k", k)
    corpus = as_corpus(corpus, 0, "nearest")
    given = [queries] if isinstance(queries, Dialog | str) else list(queries)
    asked = as_dialogs(
        _query(q, corpus, f" {n}" * (len(given) > 1)) for n, q in enumerate(given, 1)
    )
    distances, places = closest(fitted_or_flowed(measure, corpus, asked), asked, corpus, k)
    query, rank = np.nonzero(places >= 0)
    return pd.DataFrame(
        {
            "query": np.array([dialog.id for dialog in asked], object)[query],
            "rank": rank + 1,
            "id": np.array(corpus.ids, object)[places[query, rank]],
            "distance": distances[query, rank],
        }
    )


def _query(query: Dialog | str, corpus: Corpus, number: str) -> Dialog:
    if not isinstance(query, str):
        return query
    if query in corpus:
        return corpus[query]
    if not {":", "："} & set(query):
        raise ValueError(
            f"The query {query!r:.40} is no id of this corpus, and no transcript such as "
            '"Customer: Hello". Correct the id, or say who speaks.'
        )
    return replace(typed(query), id=f"query{number}")


def closest(
    measure: Measure, queries: Sequence[Dialog], corpus: Sequence[Dialog], k: int, own: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Distances and positions of each query's `k` nearest; position -1 where there are fewer.

    A query's own place in the corpus counts only with `own`.
    """
    k = min(k, len(corpus))
    check_memory(2 * len(queries), k, "Ask for fewer neighbours.")
    distances, places = np.full((len(queries), k), np.inf), np.full((len(queries), k), -1)
    by_id: dict[str, list[int]] = {}
    for i, query in enumerate([] if own else queries):
        by_id.setdefault(query.id, []).append(i)

    for rows, columns in progress(list(product(_blocks(queries), _blocks(corpus))), "Searching"):
        part = list(corpus[columns])
        block = checked_distances(measure, queries[rows], part)
        for j, dialog in enumerate(part):
            for i in by_id.get(dialog.id, ()):
                if rows.start <= i < rows.stop and queries[i] == dialog:
                    block[i - rows.start, j] = np.inf
        for i, row in enumerate(block, rows.start):
            better = np.flatnonzero(row < distances[i, -1])
            found = np.append(distances[i], row[better])
            best = np.argsort(found, kind="stable")[:k]
            distances[i], places[i] = (
                found[best],
                np.append(places[i], better + columns.start)[best],
            )
    return distances, places


def _blocks(dialogs: Sequence[Dialog]) -> list[slice]:
    number = np.cumsum([len(dialog) + 10 for dialog in dialogs]) // _BLOCK_SIZE
    starts = np.unique(number, return_index=True)[1].tolist()
    return list(map(slice, starts, [*starts[1:], len(dialogs)]))
