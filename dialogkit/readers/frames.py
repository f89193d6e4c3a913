"""A corpus as a table with one row per turn."""

from typing import Any

import pandas as pd

from dialogkit.dialogs import Corpus


def to_frame(corpus: Corpus) -> pd.DataFrame:
    """Columns: dialog_id, turn, role, text and acts, then each score and each piece of metadata."""
    rows: list[dict[str, Any]] = [
        {"dialog_id": d.id, "turn": number, "role": t.role, "text": t.text, "acts": t.acts}
        | dict(d.ratings)
        | dict(d.meta)
        for d in corpus
        for number, t in enumerate(d, 1)
    ]
    return pd.DataFrame(rows)
