"""A corpus as a DataFrame with one row per turn, and back again without loss."""

from typing import Any

import numpy as np
import pandas as pd

from dialogkit.dialogs import Corpus, Dialog, Turn
from dialogkit.readers.options import RATING

TURN, META = "turn:", "meta:"
_FIXED = ["dialog_id", "turn", "role", "text", "acts"]


def to_frame(corpus: Corpus) -> pd.DataFrame:
    """Columns: dialog_id, turn, role, text, acts, rating:<score>, metadata, turn:<metadata>.

    Turns count from 1; a dialog with none has one row, numbered 0. A piece of metadata whose name
    is taken becomes meta:<name>. The frame's `attrs` carry the corpus's name and scale.
    """
    rows: list[dict[str, Any]] = []
    for dialog in corpus:
        shared = {RATING + score: votes for score, votes in dialog.ratings.items()}
        for name, value in dialog.meta.items():
            taken = name in _FIXED or str(name).startswith((RATING, TURN, META))
            shared[f"{META * taken}{name}"] = value
        for number, turn in list(enumerate(dialog, 1)) or [(0, Turn("", ""))]:
            fixed = zip(_FIXED, (dialog.id, number, turn.role, turn.text, turn.acts), strict=True)
            rows.append(
                {**dict(fixed), **shared, **{f"{TURN}{k}": v for k, v in turn.meta.items()}}
            )
    names = list(dict.fromkeys([*_FIXED, *(name for row in rows for name in row)]))
    frame = pd.DataFrame({name: _column([row.get(name, np.nan) for row in rows]) for name in names})
    frame.attrs["dialogkit"] = {"name": corpus.name, "scale": corpus.scale, "columns": names}
    return frame


def _column(values: list[Any]) -> pd.Series:
    """Numbers of one kind get their own dtype. Anything else stays the object that it is."""
    numeric = set(map(type, values)) in ({int}, {float}, {bool})
    return pd.Series(values, dtype=None if numeric else object)


def is_own(frame: pd.DataFrame) -> bool:
    """Whether `to_frame` made this, and it has gained no column, hole or repeated turn since."""
    made = frame.attrs.get("dialogkit", {}).get("columns", ())
    return (
        set(_FIXED) <= set(frame.columns) <= set(made)
        and frame[_FIXED].notna().all(axis=None)
        and not frame.duplicated(_FIXED[:2]).any()
        and all(isinstance(acts, tuple) for acts in frame["acts"])
    )


def from_own(frame: pd.DataFrame) -> Corpus:
    """The inverse of `to_frame`: no name is interpreted, and no text trimmed."""
    found: dict[str, list[dict[str, Any]]] = {}
    for values in zip(*(column.tolist() for _, column in frame.items()), strict=True):
        cells = zip(frame.columns, values, strict=True)
        row = {name: x for name, x in cells if not (isinstance(x, float) and np.isnan(x))}
        found.setdefault(row.pop("dialog_id"), []).append(row)
    dialogs = []
    for name, rows in found.items():
        rows.sort(key=lambda row: row["turn"])
        turns = [Turn(r["role"], r["text"], r["acts"], _under(TURN, r)) for r in rows if r["turn"]]
        plain = (k for k in rows[0] if k not in _FIXED and not k.startswith((RATING, TURN)))
        meta = {key.removeprefix(META): rows[0][key] for key in plain}
        dialogs.append(Dialog(name, tuple(turns), _under(RATING, rows[0]), meta))
    return Corpus(dialogs, frame.attrs["dialogkit"]["name"], frame.attrs["dialogkit"]["scale"])


def _under(prefix: str, row: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): x for name, x in row.items() if name.startswith(prefix)}
