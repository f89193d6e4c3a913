"""The cells of a CSV, TSV, XLSX or Parquet file, below its header and exactly as typed."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dialogkit.readers.source import PathName, ReadError, folded, read_text

if TYPE_CHECKING:
    import pandas as pd

# How well a row would do as the header: 0 for not at all. It gets the row's cells, folded.
HeaderTest = Callable[[set[str]], int]

_DELIMITERS = ",;\t|"
_TOP = 50  # rows in which the header is looked for


@dataclass
class Sheet:
    """Columns of Python objects by name. `rows` holds each row's number in the file."""

    source: str
    columns: dict[str, np.ndarray]
    rows: np.ndarray
    notes: Counter[str] = field(default_factory=Counter)
    decimal_comma: bool = False

    def drop(self, mask: np.ndarray, why: str) -> None:
        """Leave out the marked rows, and count them."""
        if mask.any():
            self.columns = {name: cells[~mask] for name, cells in self.columns.items()}
            self.rows = self.rows[~mask]
            self.notes[why] += int(mask.sum())

    def error(self, position: int, problem: str) -> ReadError:
        """An error that names the file and the row."""
        return ReadError(f"{self.source}, row {self.rows[position]}: {problem}")


def read_sheet(path: PathName, is_header: HeaderTest, encoding: str | None = None) -> Sheet:
    """The table in the file. If no row passes `is_header`, the widest one at the top stands in."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".xlsx", ".xlsm", ".parquet", ".pq"):
        return from_text(read_text(path, encoding), str(path), is_header)
    kind = "an Excel workbook" if "xls" in suffix else "a Parquet file"
    with Path(path).open("rb") as file:
        try:
            if "xls" not in suffix:
                import pandas as pd

                return from_frame(pd.read_parquet(file, dtype_backend="numpy_nullable"), str(path))
            import openpyxl

            pages = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for page in pages:
                page.reset_dimensions()  # some exporters state a size that hides rows
            grids = {page.title: [list(row) for row in page.values] for page in pages}
        except Exception as error:
            raise ReadError(
                f"{path} cannot be opened as {kind} ({error}). Export it again, or as CSV."
            ) from error
    return _from_workbook(grids, str(path), is_header)


def from_frame(frame: pd.DataFrame, source: str) -> Sheet:
    """A named index counts as columns. A missing value becomes ""."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    cells = (np.where(c.isna(), "", c.to_numpy(object)) for _, c in frame.items())
    columns = dict(zip(_distinct(frame.columns), cells, strict=True))
    return Sheet(source, columns, np.arange(1, len(frame) + 1))


def find_header(text: str, is_header: HeaderTest) -> tuple[int, int, str]:
    """The best header's mark from `is_header`, its line (from 0), and its delimiter."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # a turn has its own limit
    top = text[:200_000].replace("\r\n", "\n").replace("\r", "\n").split("\n")[:_TOP]
    found = []
    for delimiter in _DELIMITERS:
        rows = [next(csv.reader([line], delimiter=delimiter), []) for line in top]
        found.append((*_best_row(rows, is_header), delimiter))
    mark, _, line, delimiter = max(found, key=lambda best: best[:3])
    return mark, -line, delimiter


def from_text(text: str, source: str, is_header: HeaderTest) -> Sheet:
    """Delimited text. A quotation or a last row that stops short is an error, never a guess."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    _, top, delimiter = find_header(text, is_header)
    body = text.split("\n", top)[-1]
    padded = f"{delimiter} " in body[: body.find("\n")]
    rows: list[list[Any]] = []
    try:
        lines = io.StringIO(body, newline="\n")
        rows.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True))
    except csv.Error as error:
        plain = [line.split("\t") for line in body.split("\n")]
        if delimiter != "\t" or len({len(row) for row in plain if row != [""]}) > 1:
            raise ReadError(
                f"{source}, row {top + len(rows) + 1}: a quotation mark is never closed ({error})."
                ' If the file was cut short, export it again; inside quotes, write " as "".'
            ) from error
        rows = plain  # tab-separated text often has no quoting at all
    if len(rows) > 1 and not text.endswith("\n") and 0 < len(rows[-1]) < len(rows[-2]):
        raise ReadError(
            f"{source}, row {top + len(rows)}: the file ends in the middle of a row, at "
            f"{rows[-1][-1]!r:.40}. Export it again, or delete that row."
        )
    sheet = _from_rows(rows, top, source, is_header)
    sheet.decimal_comma = delimiter == ";"
    return sheet


def _from_workbook(grids: dict[str, list[list[Any]]], source: str, is_header: HeaderTest) -> Sheet:
    """The sheets that hold the table: one, or several with the same header."""
    best = {name: _best_row(rows[:_TOP], is_header) for name, rows in grids.items() if rows}
    if not best:
        raise ReadError(f"{source} is empty. Export it again.")
    highest = max(found[0] for found in best.values())
    names = [name for name, found in best.items() if found[0] == highest]
    if highest and len(names) > 1:
        raise ReadError(
            f"{source} has such a table on each of the sheets {names}. Save one by itself, or "
            "pass pandas.read_excel(path, sheet_name=..., dtype=str, keep_default_na=False)."
        )
    top = -best[names[0]][2]
    width = max(map(len, grids[names[0]]))
    rows = [["" if x is None else x for x in row] for row in grids[names[0]][top:]]
    rows[0] += [""] * (width - len(rows[0]))
    sheet = _from_rows(rows, top, source, is_header)
    sheet.notes["other sheets, not read"] = len(best) - 1
    return sheet


def _best_row(rows: Sequence[Sequence[Any]], is_header: HeaderTest) -> tuple[int, int, int]:
    """The highest of (mark, width if it has no mark, minus the row's number)."""
    names = ({folded(cell) for cell in row if cell is not None} - {""} for row in rows)
    marks = ((is_header(row), len(row)) for row in names)
    return max((mark, 0 if mark else width, -n) for n, (mark, width) in enumerate(marks))


def _from_rows(rows: list[list[Any]], top: int, source: str, is_header: HeaderTest) -> Sheet:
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
    grid = np.array(body, object).reshape(len(body), width)
    columns = dict(zip(_distinct(header), grid.T, strict=True))
    sheet = Sheet(source, columns, np.arange(len(body)) + top + 2)
    sheet.notes["lines above the header"] = top
    sheet.drop(np.array([row == header for row in body], bool), "repeated headers")
    filled = [any(str(cell).strip() for cell in row) for row in body if row != header]
    sheet.drop(~np.array(filled, bool), "blank rows")
    return sheet


def _distinct(names: Iterable[object]) -> list[str]:
    """Names without outer spaces. A repeated one is numbered, so that no column is lost."""
    seen: Counter[str] = Counter()
    found = []
    for name in (str(name).strip() for name in names):
        seen[name] += 1
        found.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return found


def as_text(cell: object) -> str:
    """A cell as its spreadsheet shows it: the number 7.0 is "7"."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
