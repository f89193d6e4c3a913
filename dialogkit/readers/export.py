"""Tables out, as CSV that a spreadsheet opens without running or rewriting anyone's text."""

from __future__ import annotations

import csv
import re
from typing import TYPE_CHECKING, Any

from dialogkit._support import PathName, write_whole

if TYPE_CHECKING:
    import pandas as pd

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NOT_TEXT = re.compile(
    r"\s*[=+\-@'＝＋－＠]|[\t\r]"  # a formula, or the guard itself
    r"|(?=\D*\d)[\s\d.,:/%$€£()e+-]+([ap]m)?\Z"  # a number, a date or a time
    rf"|(?=\D*\d)\d*[-/ ]?{_MONTH}[-/ ]?\d*\Z|(true|false)\Z",
    re.IGNORECASE,
)


def guarded(cell: Any) -> Any:
    """Text that a spreadsheet would take for something else gets an apostrophe in front.

    >>> [guarded(cell) for cell in ("=1+1", "007", "4_00057", "Hello", -2)]
    ["'=1+1", "'007", '4_00057', 'Hello', -2]
    """
    return f"'{cell}" if isinstance(cell, str) and _NOT_TEXT.match(cell) else cell


def unguarded(cell: str) -> str:
    """The inverse of `guarded`."""
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell[1:]) else cell


def write_csv(table: pd.DataFrame, path: PathName) -> None:
    """Write a table, with its index if that means something, for any spreadsheet to open.

    The byte-order mark is what makes Excel read other scripts and emoji.
    """
    if any(table.index.names) or table.index.dtype.kind not in "iu":
        table = table.reset_index(allow_duplicates=True)
    safe = table.astype(object).map(guarded).rename(columns=guarded)
    # The semicolon is a delimiter to some spreadsheets, so every text is quoted.
    text = safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    write_whole(path, text.encode("utf-8-sig", "replace"))
