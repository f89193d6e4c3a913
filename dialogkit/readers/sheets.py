"""A table's cells, exactly as typed, and the search for its header."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from dialogkit.readers.source import ReadError, folded, numbered

if TYPE_CHECKING:
    import pandas as pd

# How well a row would do as the header: 0 for not at all. It gets the row's cells, folded.
HeaderTest = Callable[[set[str]], int]
TOP = 50  # rows in which the header is looked for


@dataclass(frozen=True)
class Column:
    """Each distinct value once, and for each row a code, so that work is done once for each."""

    codes: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, cells: Sequence[Any] | np.ndarray) -> Column:
        """From the cells, in order."""
        index: dict[Any, int] = {}
        try:
            codes = [index.setdefault(cell, len(index)) for cell in cells]
        except TypeError:  # such as messages, which cannot be hashed
            return cls(np.arange(len(cells)), np.fromiter(cells, object, len(cells)))
        return cls(np.array(codes, int), np.fromiter(index, object, len(index)))

    @property
    def cells(self) -> np.ndarray:
        """Each row's value."""
        return np.asarray(self.values[self.codes])

    @property
    def blank(self) -> np.ndarray:
        """For each row, whether it is empty."""
        return np.asarray((self.values == "")[self.codes])

    def at(self, row: int) -> Any:
        """One row's value."""
        return self.values[self.codes[row]]

    def take(self, rows: np.ndarray) -> Column:
        """Those rows."""
        return Column(self.codes[rows], self.values)

    def without(self, mask: np.ndarray) -> Column:
        """The other rows, and only the values that they hold."""
        used, codes = np.unique(self.codes[~mask], return_inverse=True)
        return Column(codes, self.values[used])

    def map(self, function: Callable[[Any], Any]) -> Column:
        """The function of each cell."""
        results = Column.of(list(map(function, self.values)))
        return results.take(self.codes)


@dataclass
class Sheet:
    """Columns by name. `rows` holds each row's number in the file."""

    source: str
    columns: dict[str, Column]
    rows: np.ndarray
    notes: Counter[str] = field(default_factory=Counter)
    decimal_comma: bool = False

    def drop(self, mask: np.ndarray, why: str) -> None:
        """Leave out the marked rows, and count them."""
        if mask.any():
            self.columns = {name: column.without(mask) for name, column in self.columns.items()}
            self.rows = self.rows[~mask]
            self.notes[why] += int(mask.sum())

    def error(self, position: int, problem: str) -> ReadError:
        """An error that names the file and the row."""
        return ReadError(f"{self.source}, row {self.rows[position]}: {problem}")


def best_row(rows: Sequence[Sequence[Any]], is_header: HeaderTest) -> tuple[int, int, int]:
    """The highest of (mark, width if it has no mark, minus the row's number).

    So if no row passes `is_header`, the widest stands in, for the error message to quote.
    """
    names = ({folded(cell) for cell in row if cell is not None} - {""} for row in rows)
    marks = ((is_header(row), len(row)) for row in names)
    return max((mark, 0 if mark else width, -n) for n, (mark, width) in enumerate(marks))


def from_rows(rows: list[list[Any]], top: int, source: str, is_header: HeaderTest) -> Sheet:
    """The first row is the header, with `top` lines above it. Short rows are padded."""
    header, *body = rows
    width = len(header)
    known = is_header({folded(name) for name in header})
    for n, row in enumerate(body):
        if len(row) != width:
            if known and any(str(cell).strip() for cell in row[width:]):
                raise ReadError(
                    f"{source}, row {top + n + 2}: {len(row)} cells under {width} headers, ending "
                    f"in {row[-1]!r:.40}. Put quotes around any text that holds the delimiter."
                )
            body[n] = (row + [""] * width)[:width]
    columns = [Column.of([row[k] for row in body]) for k in range(width)]
    return from_columns(header, columns, top, source)


def from_columns(
    header: list[Any], columns: list[Column], top: int, source: str, first_row: int = 2
) -> Sheet:
    """Drops blank rows, and the header where it comes again because two exports were joined."""
    count = len(columns[0].codes) if columns else 0
    named = dict(zip(numbered(str(name).strip() for name in header), columns, strict=True))
    sheet = Sheet(source, named, np.arange(count) + top + first_row)
    sheet.notes["lines above the header"] = top
    repeated, blank = np.ones(count, bool), np.ones(count, bool)
    for name, column in sorted(zip(header, columns, strict=True), key=lambda c: len(c[1].values)):
        if repeated.any():
            repeated &= (column.values == name)[column.codes]
        rows = np.flatnonzero(blank)
        codes, inverse = np.unique(column.codes[rows], return_inverse=True)
        blank[rows] = np.array([not str(x).strip() for x in column.values[codes]], bool)[inverse]
    sheet.drop(repeated, "repeated headers")
    sheet.drop(blank[~repeated], "blank rows")
    return sheet


def from_frame(frame: pd.DataFrame, source: str) -> Sheet:
    """A named index counts as columns. A missing value becomes "", and a list a tuple."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for _, column in frame.items():
        cells = np.where(column.isna(), "", column.to_numpy(object))
        nested = column.dtype == object and {list, np.ndarray} & set(map(type, cells))
        columns.append(Column.of(list(map(_tupled, cells)) if nested else cells))
    return from_columns(list(frame.columns), columns, 0, source, first_row=1)


def _tupled(cell: Any) -> Any:
    """Parquet gives a list as an array, also inside a message."""
    if isinstance(cell, dict):
        return {key: _tupled(value) for key, value in cell.items()}
    cell = cell.tolist() if isinstance(cell, np.ndarray) else cell
    return tuple(map(_tupled, cell)) if isinstance(cell, list) else cell


def as_text(cell: object) -> str:
    """A cell as its spreadsheet shows it: the number 7.0 is "7"."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
