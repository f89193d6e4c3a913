"""What `read` does with every format: roles, ratings and scale, as the user asks for them."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from dialogkit._support import caseless
from dialogkit.dialogs import RATING, Corpus, Dialog, Turn, check_speakers
from dialogkit.readers.source import ReadError, folded, located, usual_role

Ratings = str | Iterable[str] | Mapping[str, Sequence[str]]

_USUAL_RATINGS = {"rating", "ratings", "csat", "csatscore", "satisfaction", "stars"}
_NO_VOTE = {"", "na", "nan", "none", "null"}


class Draft(NamedTuple):
    """A dialog whose ratings may still be among its metadata. `where` is its place in the file."""

    id: str
    turns: Sequence[Turn]
    meta: dict[str, Any]
    where: str


class Options:
    """The arguments of `read` that all formats share, and the counts of what was dropped."""

    def __init__(
        self,
        roles: Mapping[str, str] | None = None,
        ratings: Ratings | None = None,
        scale: Iterable[float] | None = None,
    ) -> None:
        given = {} if roles is None else roles
        if not (isinstance(given, Mapping) and all(isinstance(r, str) for r in given.values())):
            raise TypeError(
                'roles= maps each speaker to a role: {"Dana": "agent", "*": "customer"}.'
            )
        self.roles = {_key(speaker): usual_role(role) for speaker, role in given.items()}
        self.keep_names = roles is not None and not roles
        self.ratings = None if ratings is None else _by_score(ratings)
        self.scale = Corpus([], scale=scale).scale
        self.notes: Counter[str] = Counter()
        self.decimal_comma = False
        self._met: set[str] = set()

    def role(self, speaker: str) -> str:
        """The speaker's role: from `roles`, from the name's meaning, from "*", or the name."""
        usual = usual_role(speaker)
        fallback = usual if usual in ("customer", "agent", "tool") else self.roles.get("*", usual)
        self._met.add(role := self.roles.get(_key(speaker), fallback))
        return role

    def corpus(self, drafts: Sequence[Draft], source: str, scale: Any = None) -> Corpus:
        """The finished corpus. `scale` is the format's own, if it has one."""
        if not drafts:
            raise ReadError(f"{source} holds no dialogs. Check the file, or export it again.")
        scores = self._scores(drafts, source)
        # A column that was only recognised by its name stays in the metadata too.
        moved = {n for names in scores.values() for n in names if self.ratings or RATING in n}
        dialogs = []
        try:
            for name, turns, meta, where in drafts:  # noqa: B007
                votes = {
                    score: self._votes(map(meta.get, names)) for score, names in scores.items()
                }
                for field in moved:
                    meta.pop(field, None)
                dialogs.append(Dialog(name, tuple(turns), votes, meta))
        except ValueError as error:
            raise ReadError(f"{source}, {where}: {error}") from error
        with located(source, "as a whole", "dialog"):
            if others := self._met - {"customer", "agent", "tool", ""}:
                self.notes["roles besides customer and agent"] = len(others)
                if not self.keep_names:
                    check_speakers(dialogs, 3, "To keep the names as they are, pass roles={}.")
            return Corpus(dialogs, Path(source).stem, self.scale or scale, self.notes)

    def applied(self, corpus: Corpus, source: str) -> Corpus:
        """A corpus that is already whole, with whatever the user asked for on top."""
        if not (self.roles or self.ratings or self.scale):
            return corpus
        drafts = [
            Draft(
                dialog.id,
                [Turn(self.role(t.role), t.text, t.acts, t.meta) for t in dialog],
                {**dialog.meta, **{RATING + k: votes for k, votes in dialog.ratings.items()}},
                f"dialog {dialog.id!r}",
            )
            for dialog in corpus
        ]
        return self.corpus(drafts, source, corpus.scale)

    def _scores(self, drafts: Sequence[Draft], source: str) -> dict[str, list[str]]:
        """For each score, the fields that hold its votes."""
        fields = list(dict.fromkeys(name for draft in drafts for name in draft.meta))
        if self.ratings is None:
            usual = [n for n in fields if folded(n) in _USUAL_RATINGS and self._numeric(drafts, n)]
            marked = [name for name in fields if name.startswith(RATING)]
            return {name.removeprefix(RATING): [name] for name in usual + marked}
        known = {folded(name.removeprefix(RATING)): name for name in fields}
        wanted = [name for names in self.ratings.values() for name in names]
        if missing := [name for name in wanted if folded(name) not in known]:
            raise ReadError(
                f"{source} has no ratings under {missing[0]!r}; its dialogs have {fields[:20]}. "
                "Name one of those in ratings=."
            )
        return {score: [known[folded(n)] for n in names] for score, names in self.ratings.items()}

    def _numeric(self, drafts: Sequence[Draft], name: str) -> bool:
        try:
            return bool(self._votes([draft.meta.get(name) for draft in drafts]))
        except ValueError:
            return False

    def _votes(self, cells: Iterable[Any]) -> tuple[float, ...]:
        """A cell holds a number, several ("4; 5", or a list), or nothing."""
        votes: list[float] = []
        for cell in cells:
            if isinstance(cell, list | tuple):
                votes += self._votes(cell)
            else:
                votes += _numbers(
                    str(int(cell) if type(cell) is bool else cell), self.decimal_comma
                )
        return tuple(votes)


@lru_cache(maxsize=1024)
def _numbers(cell: str, decimal_comma: bool) -> tuple[float, ...]:
    if folded(cell) in _NO_VOTE:
        return ()
    text = cell.replace("−", "-").strip("[]()' ")
    if decimal_comma and text.count(",") == 1:
        text = text.replace(",", ".")
    with suppress(ValueError):
        votes = [float(part) for part in re.split(r"[,;|\s]+", text) if part]
        if all(map(math.isfinite, votes)):
            return tuple(int(vote) if vote.is_integer() else vote for vote in votes)
    raise ValueError(f"the rating {cell!r:.40} is not a number. Correct it, or change ratings=.")


def _key(speaker: object) -> str:
    return caseless(str(speaker)).strip(".:")


def _by_score(ratings: Ratings) -> dict[str, list[str]]:
    if isinstance(ratings, Mapping):
        return {k: [names] if isinstance(names, str) else [*names] for k, names in ratings.items()}
    return {name: [name] for name in ([ratings] if isinstance(ratings, str) else ratings)}
