"""Tables out, as CSV that a spreadsheet opens without running or rewriting anyone's text."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from dialogkit.readers.source import PathName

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


def write_whole(path: PathName, content: bytes) -> None:
    """Replace the file in one step, so that an interruption leaves the old one."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
