"""Votes on triplets: one for each rater and triplet, and the verdicts that they add up to."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median_high
from typing import TYPE_CHECKING, NamedTuple

from dialogkit._support import caseless, counted
from dialogkit.judgements.triplets import IDS

if TYPE_CHECKING:
    import pandas as pd

UNDECIDED = 0
Key = tuple[str, frozenset[str]]


class Vote(NamedTuple):
    """`choice` is 1, 2, or 0 for "can't decide". `confidence` is a whole panel's, in conved.csv."""

    anchor: str
    candidate_1: str
    candidate_2: str
    rater: str
    choice: int
    time: str = ""  # ISO 8601 in UTC, so that text order is time order
    confidence: float = math.nan

    @property
    def triplet(self) -> Key:
        """The same whichever candidate is written first."""
        return self.anchor, frozenset(self[1:3])

    @property
    def key(self) -> tuple[Key, str]:
        """Equal for two versions of one rater's vote on one triplet."""
        return self.triplet, caseless(self.rater)

    @property
    def chosen(self) -> str | None:
        """The id of the candidate that got the vote."""
        return (None, self.candidate_1, self.candidate_2)[self.choice]


@dataclass(frozen=True, repr=False)
class Votes:
    """At most one vote for each rater and triplet.

    rows: the votes. name: shown on results. notes: counts of what merging left out.
    """

    rows: tuple[Vote, ...]
    name: str = ""
    notes: dict[str, int] = field(default_factory=dict)

    @classmethod
    def merged(cls, votes: Iterable[Vote], name: str = "") -> Votes:
        """Returns each rater's latest of the `votes` on each triplet, under that `name`."""
        versions: dict[tuple[Key, str], list[Vote]] = {}
        for vote in votes:
            versions.setdefault(vote.key, []).append(vote)
        kept, notes = [], Counter[str]()
        for found in versions.values():
            latest = max(found, key=lambda vote: (vote.time, vote.confidence))
            changed = [vote for vote in found if vote.chosen != latest.chosen]
            if math.isnan(latest.confidence) and any(v.time in ("", latest.time) for v in changed):
                raise ValueError(
                    f"{latest.rater!r} has different votes on the triplet {latest[:3]}, and no "
                    "time shows which is later. Delete one; or, for two people, change one name."
                )
            kept.append(latest)
            notes["repeated votes"] += len(found) - len(changed) - 1
            notes["votes changed later"] += len(changed)
        return cls(tuple(kept), name, dict(+notes))

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        raters = len({caseless(vote.rater) for vote in self.rows})
        parts = [f"{counted(len(self), 'vote')} by {counted(raters, 'rater')}"]
        parts[0] += f" on {counted(len(self.by_triplet()), 'triplet')}"
        parts += [f"{what}: {count:,}" for what, count in self.notes.items()]
        return f"<Votes {self.name!r}: {'; '.join(parts)}>"

    def by_triplet(self) -> list[list[Vote]]:
        """Returns the votes on each triplet."""
        panels: dict[Key, list[Vote]] = {}
        for vote in self.rows:
            panels.setdefault(vote.triplet, []).append(vote)
        return list(panels.values())

    def to_frame(self) -> pd.DataFrame:
        """Returns one row per vote."""
        import pandas as pd

        table = pd.DataFrame(self.rows, columns=Vote._fields)
        return table if table.confidence.notna().any() else table.drop(columns="confidence")

    def verdicts(self, least: float = 0.8) -> pd.DataFrame:
        """Returns the triplets with a clear winner: its `choice`, its `votes`, and their `share`.

        The paper's filter is 4 of 5. So the winner needs the share `least` of the triplet's votes,
        "can't decide" included. It also needs that share of the panel that the typical rater
        sat on, or of five if that is less: one rater who ran ahead of the class is no panel. Use 0
        for any majority.

        In conved.csv the share is the confidence column. Its raters are weighted, so that four of
        five may come to as little as 0.75, and the filter allows for that.
        """
        import pandas as pd

        if not 0 <= least <= 1:
            raise ValueError(f"least={least!r} must be a share from 0 to 1, such as 4 / 5.")
        panels, rows = self.by_triplet(), []
        sat_on: dict[str, list[int]] = {}
        for panel in panels:
            for vote in panel:
                sat_on.setdefault(caseless(vote.rater), []).append(len(panel))
        usual = min(median_high([*map(median_high, sat_on.values())] or [0]), 5)
        for panel in panels:
            first, tally = panel[0], Counter(vote.chosen for vote in panel)
            one, two = tally[first.candidate_1], tally[first.candidate_2]
            votes, share = max(one, two), max(one, two) / len(panel)
            clear = min(share, votes / usual) > least - 1e-9
            if not math.isnan(first.confidence):
                share = first.confidence
                clear = share > least - 0.05 * (least < 1) - 1e-9
            if clear and one != two:
                rows.append((*first[:3], 1 if one > two else 2, votes, share))
        return pd.DataFrame(rows, columns=[*IDS, "choice", "votes", "share"])
