"""Which dialogs went badly, by a rating or by a column of the export."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from dialogkit._support import caseless, check_choice
from dialogkit.dialogs import Corpus
from dialogkit.explore.common import wilson

if TYPE_CHECKING:
    import pandas as pd

_LEAST_TESTED = 5  # dialogs with a known outcome, both with a step or a kind and without it
_BAD = (
    r"(escalat|abandon|fail|error|churn|complain|reopen|hand.?(off|over)|transfer|disconnect|drop"
    r"|negative|time.?d?.?out|breach|wait|down(vot|grad|time))\w*|lost|bad|down"
)
_GOOD = r"((re)?solved|satisf|success|succeed|happy|help|answered|complete|positive)\w*"
_GOOD += r"|good|won|up|ok|okay|pass|passed"
_NOT = r"(not |no |never |without |non.?|un|in|dis)"
_BAD_NEWS = re.compile(
    rf"(?<!no )(?<!not )(?<!without )\b(is|has|was|num)?({_BAD}|{_NOT}({_GOOD}))\b"
)
_A_DELAY = re.compile(r"duration|(?<!on )(?<!in )\btime(?!ly)")  # in the name of a number
# All of a value must be known for it to be good: "partly solved" is for the user to judge.
_GOOD_NEWS = re.compile(
    rf"((very|fully|auto|self|bot|thumbs|closed).)?({_GOOD}|{_NOT}({_BAD}))( by \w+)?"
)
_YES_OR_NO = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}


def went_badly(
    corpus: Corpus, outcome: str, bad: Collection[Any] | None = None
) -> tuple[np.ndarray, str]:
    """For each dialog 1 if it went badly, 0 if not, NaN if unknown; and that rule in words.

    `bad` lists the bad values. By default they are the lower half of a rating or of a number, or
    the upper half if the column's name is bad news, like "escalated"; or words such as "failed".
    """
    if not isinstance(outcome, str):
        raise TypeError("outcome= is the name of a rating, or of a key in each dialog's meta.")
    fields = [*corpus.scores, *dict.fromkeys(name for dialog in corpus for name in dialog.meta)]
    outcome = next((name for name in fields if caseless(name) == caseless(outcome)), outcome)
    check_choice("outcome", outcome, fields)
    if rated := outcome in corpus.scores:
        values = [_plain(np.mean(d.ratings.get(outcome, np.nan))) for d in corpus]
    else:
        values = [_plain(dialog.meta.get(outcome)) for dialog in corpus]
    seen = set(values) - {None}
    numbers = sorted(value for value in seen if isinstance(value, float))

    if bad is not None:
        wanted = {_plain(value) for value in ([bad] if isinstance(bad, str) else bad)}
        if not wanted & seen:
            raise ValueError(f"No dialog has {outcome} in bad={bad!r}. There are {_listed(seen)}.")
        rule = f"{outcome} is {_listed(wanted, ' or ')}"
    elif numbers and len(numbers) == len(seen):
        middle = _middle(
            corpus.scale if rated and corpus.scale else numbers, rated and corpus.scale
        )
        name = _words(outcome)
        more_is_worse = not rated and (_BAD_NEWS.search(name) or _A_DELAY.search(name))
        wanted = {x for x in numbers if (x > middle if more_is_worse else x < middle)}
        rule = f"{outcome} is {'above' if more_is_worse else 'below'} {middle:g}"
        if seen <= {0, 1} and middle == 0.5:
            rule = f"{outcome} is {'yes (1)' if more_is_worse else 'no (0)'}"
    else:
        wanted = {value for value in seen if _BAD_NEWS.search(str(value))}
        if not seen or not all(_GOOD_NEWS.fullmatch(str(value)) for value in seen - wanted):
            counts = Counter(values)
            rarest = min(wanted or seen, key=lambda x: (counts[x], str(x)), default="")
            raise ValueError(
                f"Which values of {outcome} are bad? There are {_listed(seen)}. "
                f"List the bad ones, as in bad=[{str(rarest)!r}]."
            )
        rule = f"{outcome} is {_listed(wanted, ' or ') or 'a failure'}"
    return np.array([np.nan if value is None else value in wanted for value in values], float), rule


def rank_risks(things: pd.DataFrame, has: np.ndarray, badly: np.ndarray) -> pd.DataFrame:
    """Steps or kinds by how surely they go with a bad outcome. `has` is dialogs x things."""
    from scipy.stats import hypergeom

    known = ~np.isnan(badly)
    has, badly, total = has[known], badly[known], known.sum()
    table = things.assign(dialogs=has.sum(axis=0), bad=badly @ has)
    table = table[table.dialogs.between(_LEAST_TESTED, total - _LEAST_TESTED)]
    count, size = table.bad, table.dialogs
    low, high = wilson(count, size)
    table = table.assign(bad=count / size, low=low, high=high)
    table["otherwise"] = (badly.sum() - count) / (total - size)
    # The chance that so many dialogs, drawn at random, would hold as many bad ones or more.
    table["p"] = hypergeom.sf(count - 1, total, int(badly.sum()), size)
    table = table.sort_values("p", kind="stable")
    # Holm: the smallest p counts times the number of tests, the next times one fewer, and so on.
    return table.assign(p=(table.p * np.arange(len(table), 0, -1)).cummax().clip(upper=1))


def _words(name: str) -> str:
    """A column's name as words, such as "is escalated" from IsEscalated or is_escalated."""
    return caseless(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name))


def _plain(value: Any) -> float | str | None:
    """A number, yes and no included; or a word in lower case; or None for a blank."""
    text = caseless(str(value)).replace("_", " ")
    if text in ("", "none", "nan", "n/a", "na", "null", "-"):
        return None
    try:
        return float(_YES_OR_NO.get(text, text))
    except ValueError:
        return text


def _middle(values: Any, is_scale: Any) -> float:
    """The middle of a scale. Votes may not show its ends, so those are the usual ones."""
    low, high = min(values), max(values)
    if not is_scale and low < 0:
        return 0.0
    if not is_scale:
        high = next((top for top in (1, 5, 10, 100) if high <= top), high)
        low = 0 if high == 1 else min(low, 1)
    return float(low + high) / 2


def _listed(values: Collection[Any], joint: str = ", ") -> str:
    shown = sorted(f"{value:g}" if isinstance(value, float) else str(value) for value in values)
    return joint.join(shown[:12])
