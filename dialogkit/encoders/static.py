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
    from scipy.sparse import csr_array

    pieces, ends, unread = list[int](), [0], dict[int, str]()
    for number, text in enumerate(texts):
        words = text.split()
        pieces += chain.from_iterable(map(_pieces, words))
        ends.append(len(pieces))
        if odd := " ".join(filterfalse(_pieces, words)):
            unread[number] = printable(odd)
    # Counts of pieces (texts x pieces) times their vectors (pieces x dimensions) gives the sums.
    ones = np.ones(len(pieces), np.float32)
    found = np.asarray(csr_array((ones, pieces, ends), (len(texts), len(table()))) @ table())
    if unread:  # what the vocabulary cannot spell would all look alike, so it goes in as n-grams
        found[list(unread)] += unit(ngrams(list(unread.values()), minilm.WIDTH))
    return found


@lru_cache(maxsize=300_000)
def _pieces(word: str) -> tuple[int, ...]:
    """The numbers of a word's pieces; none if it cannot be spelled."""
    word = word if word.isascii() else spell_symbols(printable(word))
    pieces = minilm.tokenizer().encode(word, add_special_tokens=False).ids
    return () if minilm.UNKNOWN in pieces or minilm.OTHER_SCRIPT.search(word) else tuple(pieces)
