"""Words, and whether they are English: on other text an English model gives confident nonsense."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from dialogkit.encoders.encoder import printable

_SAMPLE = 200  # texts
_LEAST_EVIDENCE = 60  # bytes of letters; a word or two says nothing about a corpus
_MARGIN = 12  # how far, in log likelihood, a language must beat English on one text
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han
_WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+|\S")
_COMMON = frozenset(
    "the you and that this with for what have your it would like there are can my please "  # noqa: SIM905
    "thanks thank how not yes".split()
)


def other_language(texts: Sequence[str]) -> str | None:
    """The code of the commonest other language, if most of the text is not English.

    >>> other_language(["Mein Drucker druckt seit gestern nicht mehr, können Sie mir helfen?"] * 2)
    'de'
    >>> other_language(["Printer offline again", "Reboot router, check cable"] * 2) is None
    True
    """
    if len(texts) > _SAMPLE:
        texts = [texts[i] for i in np.random.default_rng(0).choice(len(texts), _SAMPLE, False)]
    sizes: Counter[str] = Counter()
    doubtful = []
    for text in texts:
        found = re.findall(r"[^\W\d_]+", text[:400].lower())
        prose = " ".join(found)
        if sum(len(word) for word in found if word in _COMMON) > 0.12 * len(prose):
            sizes["en"] += len(prose)
        else:
            doubtful.append(prose)
    # The identifier takes a second to load, so plain English is waved through without it.
    if sum(len(prose.encode()) for prose in doubtful) < max(sizes["en"], _LEAST_EVIDENCE):
        return None
    for prose in doubtful:
        sizes[_identify(prose)] += len(prose.encode())
    english = sizes.pop("en", 0)
    return sizes.most_common(1)[0][0] if sizes.total() > english else None


@lru_cache(maxsize=4096)
def _identify(prose: str) -> str:
    import py3langid

    ranking = py3langid.rank(prose)
    best, score = ranking[0]
    return str(best) if best != "zxx" and score - dict(ranking)["en"] > _MARGIN else "en"


def check_english(texts: Sequence[str]) -> None:
    """Refuse texts that are mostly in another language."""
    if language := other_language(texts):
        raise ValueError(
            f"Most of this text is not English (its language code looks like {language!r}), and "
            'this encoder reads only English. Use encoder="multilingual", which needs '
            'pip install ".[multilingual]", or encoder="ngrams", which needs nothing.'
        )


def words(text: str) -> list[str]:
    """Lower-case words and signs. In scripts written without spaces, each character is a word.

    >>> words("Wi-Fi 坏了!")
    ['wi', '-', 'fi', '坏', '了', '!']
    """
    return _WORD.findall(printable(text).lower())
