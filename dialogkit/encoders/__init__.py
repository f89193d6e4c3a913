"""Text to unit vectors. `get` turns what a user passes as `encoder=` into an `Encoder`."""

import os
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from weakref import WeakKeyDictionary

from dialogkit._support import cache_folder, check_choice
from dialogkit.encoders import minilm, models
from dialogkit.encoders.cache import VectorCache
from dialogkit.encoders.encoder import Encoder, Function, unit
from dialogkit.encoders.language import other_language, printable, words

__all__ = ["NAMES", "Encoder", "EncoderLike", "get", "other_language", "printable", "unit", "words"]

NAMES = ("minilm", "use", "ngrams", "multilingual")
EncoderLike = str | Encoder | Function

# A function's name does not identify it, so its vectors last only as long as the function itself.
_function_caches: WeakKeyDictionary[Function, VectorCache] = WeakKeyDictionary()


def get(encoder: EncoderLike = "minilm") -> Encoder:
    """The encoder for one of `NAMES`, or for any function from a list of texts to an array.

    >>> get("ngrams")(["Where is my parcel?", "我的包裹在哪里"]).shape
    (2, 1024)
    """
    if isinstance(encoder, Encoder):
        return encoder
    if callable(encoder):
        wrapped = Encoder(encoder)
        with suppress(TypeError):  # not every callable can be a weak key
            wrapped.cache = _function_caches.setdefault(encoder, wrapped.cache)
        return wrapped
    check_choice("encoder", encoder, NAMES)
    return _named(encoder, cache_folder("vectors"), os.environ.get("DIALOGKIT_USE") or models.USE)


@lru_cache(maxsize=8)
def _named(name: str, _folder: Path, use: str) -> Encoder:
    """The "v" in each cache name must rise whenever the code changes an encoder's vectors."""
    if name == "minilm":
        return Encoder(minilm.minilm, f"minilm v1 {minilm.REVISION[:8]}", english_only=True)
    if name == "use":
        return Encoder(partial(models.universal, handle=use), f"use v1 {use}", english_only=True)
    if name == "multilingual":
        return Encoder(models.multilingual, f"multilingual v1 {models.MULTILINGUAL}")
    return Encoder(models.ngrams, "ngrams v1")
