"""The fast encoder: a text is the weighted sum of its word pieces' vectors, in any order.

The table of those vectors is made once, by running each piece through MiniLM on its own.
"""

import io
import zipfile
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, filterfalse

import numpy as np

from dialogkit._support import cache_folder, progress, write_whole
from dialogkit.encoders import minilm
from dialogkit.encoders.encoder import unit
from dialogkit.encoders.language import printable
from dialogkit.encoders.models import ngrams, spell_symbols

NAME = f"fast v1 {minilm.REVISION[:8]}"
_FIRST_WORD = 1_996  # from this piece on, MiniLM's vocabulary is in order of frequency
_HALF_WEIGHT = 30  # the rank of the piece that counts half as much as a rare one
_AT_ONCE = 20_000  # texts


@cache
def table() -> np.ndarray:
    """A row for each word piece, shorter the commoner it is."""
    path = cache_folder("models") / f"{NAME.replace(' ', '-')}.npz"
    with (
        suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        np.load(path) as file,
    ):
        return _weighted(file["vectors"])  # the archive has a checksum; if it fails, start anew
    pieces = np.arange(minilm.tokenizer().get_vocab_size())
    batches = progress(np.array_split(pieces, 150), "Making the fast encoder")
    rows = ([[minilm.START, piece, minilm.END] for piece in batch] for batch in batches)
    vectors = unit(np.vstack([minilm.summed_states(batch) for batch in rows])).astype(np.float16)
    np.savez(content := io.BytesIO(), vectors=vectors)
    write_whole(path, content.getvalue())
    return _weighted(vectors)


def _weighted(vectors: np.ndarray) -> np.ndarray:
    rank = np.arange(len(vectors)) - _FIRST_WORD + 5.0
    rank[:_FIRST_WORD] = _HALF_WEIGHT / 2  # signs, digits and single letters
    centred = vectors - vectors[_FIRST_WORD:].mean(axis=0, dtype=np.float32)
    return np.asarray(centred * (rank / (rank + _HALF_WEIGHT))[:, None], np.float32)


def static(texts: list[str]) -> np.ndarray:
    """One vector per text."""
    found = np.zeros((len(texts), minilm.WIDTH), np.float32)
    for start in range(0, len(texts), _AT_ONCE):
        split = [text.split() for text in texts[start : start + _AT_ONCE]]
        found[start : start + _AT_ONCE] = _sums(
            [list(chain.from_iterable(map(_pieces, words))) for words in split], table()
        )
        # What the vocabulary cannot spell would all look alike. It goes in as n-grams instead.
        odd = ((n, filterfalse(_pieces, words)) for n, words in enumerate(split, start))
        if unread := {n: said for n, words in odd if (said := printable(" ".join(words)))}:
            found[list(unread)] += unit(ngrams(list(unread.values()), minilm.WIDTH))
    return found


@lru_cache(maxsize=300_000)
def _pieces(word: str) -> tuple[int, ...]:
    """The numbers of a word's pieces; none if it cannot be spelled."""
    word = word if word.isascii() else spell_symbols(printable(word))
    pieces = minilm.tokenizer().encode(word, add_special_tokens=False).ids
    return () if minilm.UNKNOWN in pieces or minilm.OTHER_SCRIPT.search(word) else tuple(pieces)


def _sums(rows: list[list[int]], vectors: np.ndarray) -> np.ndarray:
    """For each row of numbers, the sum of those vectors, as one sparse product."""
    from scipy.sparse import csr_array

    columns = np.fromiter(chain.from_iterable(rows), np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    counts = csr_array(
        (np.ones(len(columns), np.float32), columns, starts), (len(rows), len(vectors))
    )
    return np.asarray(counts @ vectors)
