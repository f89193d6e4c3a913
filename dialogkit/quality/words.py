"""The BLSTM's frozen word vectors: MiniLM's, a user's, or trained on the spot."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np

from dialogkit import encoders
from dialogkit._support import require
from dialogkit.encoders import minilm

TOKENS = 100  # of each turn, as in the organisers' baseline
_REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


@cache
def pretrained_table() -> np.ndarray:
    """MiniLM's vector for each of its 30,522 word pieces."""
    path = minilm.download(_REPOSITORY, "model.safetensors", _REVISION)
    with require("safetensors", "lab").safe_open(path, "numpy") as file:
        return np.array(file.get_tensor("embeddings.word_embeddings.weight"))


class WordVectors:
    """A `table` with one row per word of `index`; with no index, MiniLM's word pieces."""

    def __init__(self, index: dict[str, int] | None = None, table: Any = None) -> None:
        self.index = index
        self.table = pretrained_table() if index is None else np.asarray(table, np.float32)

    @classmethod
    def trained(cls, texts: Sequence[str], seed: int) -> Self:
        """Returns skip-gram vectors from `texts` and `seed`, centred and of unit length.

        On little text they collapse into a few directions, so each word also gets a random part,
        which keeps it apart from the others.
        """
        sentences = [encoders.words(text) for text in texts]
        if not any(sentences):
            raise ValueError("The training dialogs hold no words. Check the column of texts.")
        word2vec = require("gensim.models", "lab").Word2Vec
        found = word2vec(sentences, sg=1, min_count=1, epochs=10, seed=seed, workers=1).wv
        centre = np.average(found.vectors, axis=0, weights=found.expandos["count"])
        own = np.random.default_rng(seed).normal(size=found.vectors.shape)
        mixed = encoders.unit(found.vectors - centre) + 0.7 * encoders.unit(own)
        return cls(found.key_to_index, encoders.unit(mixed))

    def rows(self, text: str) -> list[int]:
        """Returns where the first tokens of `text` are in the table; -1 for one that it lacks."""
        if self.index is None:
            pieces = minilm.tokenizer().encode(encoders.printable(text), add_special_tokens=False)
            return [-1 if piece == minilm.UNKNOWN else piece for piece in pieces.ids[:TOKENS]]
        index = self.index
        words = encoders.words(text, lower=False, lexicon=index)[:TOKENS]
        return [index.get(word, index.get(word.lower(), -1)) for word in words]

    def summed(self, text: str) -> np.ndarray:
        """Returns the sum of the vectors of the known words in `text`."""
        return np.asarray(self.table[[row for row in self.rows(text) if row >= 0]].sum(axis=0))

    def coverage(self, texts: Sequence[str]) -> float:
        """Returns the share of the tokens in `texts` that have a vector."""
        known = [row >= 0 for text in texts for row in self.rows(text)]
        return sum(known) / max(len(known), 1)
