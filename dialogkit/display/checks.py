"""The check under an exercise. It says what is wrong, and never raises."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from dialogkit.display import html
from dialogkit.display.style import GREEN, GREY, RED

_UNSOLVED = "Not solved yet: replace the ... above with your answer, and run both cells."


@dataclass(frozen=True, repr=False)
class Verdict:
    """What a check found."""

    passed: bool
    message: str

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        colour = GREEN if self.passed else GREY if _UNSOLVED in self.message else RED
        return html.notice(self.message, colour)


def check(
    answer: Any, expected: Any, *, on: Sequence[tuple[Any, ...]] = (), hint: str = ""
) -> Verdict:
    """Compare a value with the expected one; or a function's results `on` some arguments.

    >>> check(len, [2, 0], on=[("ab",), ("a",)], hint="Count again.")
    len('a') gave 1, and should give 0. Count again.
    """
    if not on:
        if answer is ...:
            return Verdict(False, _UNSOLVED)
        if _same(answer, expected):
            return Verdict(True, "Right.")
        numbers = isinstance(answer, Real) and isinstance(expected, Real)
        how = ("too high" if answer > expected else "too low") if numbers else "not it"
        return Verdict(False, f"{_shown(answer)} is {how}. {hint}".strip())
    for number, (arguments, wanted) in enumerate(zip(on, expected, strict=True)):
        call = f"{getattr(answer, '__name__', 'It')}({', '.join(map(_shown, arguments))})"
        try:
            got = answer(*arguments)
        except Exception as error:
            return Verdict(False, f"{call} raised {type(error).__name__}: {error}. {hint}".strip())
        if got is None and not number:
            return Verdict(False, f"{_UNSOLVED} If you have, check that your function returns.")
        if not _same(got, wanted):
            problem = f"{call} gave {_shown(got)}, and should give {_shown(wanted)}."
            return Verdict(False, f"{problem} {hint}".strip())
    return Verdict(True, f"Right in all {len(on)} cases.")


def _same(got: Any, wanted: Any) -> bool:
    try:
        if np.asarray(wanted).dtype.kind in "iuf":
            return np.shape(got) == np.shape(wanted) and np.allclose(got, wanted, 0, 1e-3)
        return bool(got == wanted)
    except (TypeError, ValueError):
        return False


def _shown(value: Any) -> str:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    written = f"{value:.4g}" if isinstance(value, float) else " ".join(repr(value).split())
    return written if len(written) <= 200 else written[:199] + "…"


@contextmanager
def claim() -> Iterator[None]:
    """Around the asserts that back a notebook's prose, which is about its original settings.

    Where one fails, a reader gets a note. The tests set DIALOGKIT_STRICT=1, and get the error.
    """
    try:
        yield
    except Exception:
        if os.environ.get("DIALOGKIT_STRICT") == "1":
            raise
        print("Note: the text describes the original settings, and this result differs from it.")
