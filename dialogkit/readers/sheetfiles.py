"""CSV, TSV, XLSX and Parquet files as sheets."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np

from dialogkit.readers import sheets
from dialogkit.readers.sheets import TOP, Column, HeaderTest, Sheet
from dialogkit.readers.source import PathName, ReadError, lines, read_text, unix

BINARY = (".xlsx", ".xlsm", ".parquet", ".pq")
_DELIMITERS = ",;\t|"


def read_sheet(path: PathName, is_header: HeaderTest, encoding: str | None = None) -> Sheet:
    """The table in the file."""
    suffix = Path(path).suffix.lower()
    if suffix not in BINARY:
        return from_text(read_text(path, encoding), str(path), is_header)
    with Path(path).open("rb") as file:
        try:
            if "xls" not in suffix:
                import pandas as pd

                frame = pd.read_parquet(file, dtype_backend="numpy_nullable")
                return sheets.from_frame(frame, str(path))
            import openpyxl

            pages = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for page in pages:
                page.reset_dimensions()  # some exporters state a size that hides rows
            grids = {page.title: [list(row) for row in page.values] for page in pages}
        except Exception as error:
            kind = "an Excel workbook" if "xls" in suffix else "a Parquet file"
            raise ReadError(
                f"{path} cannot be opened as {kind} ({error}). Export it again, or as CSV."
            ) from error
    return _from_workbook(grids, str(path), is_header)


def _from_workbook(grids: dict[str, list[list[Any]]], source: str, is_header: HeaderTest) -> Sheet:
    best = {name: sheets.best_row(rows[:TOP], is_header) for name, rows in grids.items() if rows}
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
    rows = [["" if x is None else x for x in row] for row in grids[names[0]][top:]]
    rows[0] += [""] * (max(map(len, rows)) - len(rows[0]))
    sheet = sheets.from_rows(rows, top, source, is_header)
    sheet.notes["other sheets, not read"] = len(best) - 1
    return sheet


def find_header(text: str, is_header: HeaderTest) -> tuple[int, int, str]:
    """The best header's mark from `is_header`, its line (from 0), and its delimiter."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # a turn has its own limit
    top, found = lines(text[:200_000])[:TOP], []
    for delimiter in _DELIMITERS:
        rows = [next(csv.reader([line], delimiter=delimiter), []) for line in top]
        found.append((*sheets.best_row(rows, is_header), delimiter))
    mark, _, line, delimiter = max(found, key=lambda best: best[:3])
    return mark, -line, delimiter


def from_text(text: str, source: str, is_header: HeaderTest) -> Sheet:
    """Delimited text. A quotation or a last row that stops short is an error, never a guess."""
    _, top, delimiter = find_header(text, is_header)
    body = unix(text).split("\n", top)[-1]
    first = body[: body.find("\n")]
    padded = f"{delimiter} " in first  # typed by hand, with a space after each comma
    header = next(csv.reader([first], delimiter=delimiter), [])
    doubtful = padded or (delimiter == "\t" and '"' in body)
    if not doubtful and (columns := _regular(body, delimiter, len(header))):
        sheet = sheets.from_columns(header, columns, top, source)
    else:
        rows = _rows(body, delimiter, padded, top, source)
        sheet = sheets.from_rows(rows, top, source, is_header)
    sheet.decimal_comma = delimiter == ";"
    return sheet


def _rows(body: str, delimiter: str, padded: bool, top: int, source: str) -> list[list[str]]:
    # Tab-separated text often has no quoting at all. It shows by a whole row on every line.
    tabbed = body.removesuffix("\n").split("\n") if delimiter == "\t" else []
    plain = [line.split("\t") for line in tabbed]
    unquoted = len({len(row) for row in plain if row != [""]}) == 1
    rows: list[list[str]] = []
    try:
        file = io.StringIO(body, newline="\n")
        rows.extend(csv.reader(file, delimiter=delimiter, skipinitialspace=padded, strict=True))
    except csv.Error as error:
        if not unquoted:
            raise ReadError(
                f"{source}, row {top + len(rows) + 1}: a quotation mark is never closed ({error})."
                ' If the file was cut short, export it again; inside quotes, write " as "".'
            ) from error
    if unquoted and len(rows) < len(plain):
        return plain
    if len(rows) > 1 and not body.endswith("\n") and 0 < len(rows[-1]) < len(rows[-2]):
        raise ReadError(
            f"{source}, row {top + len(rows)}: the file ends in the middle of a row, at "
            f"{rows[-1][-1]!r:.40}. Export it again, or delete that row."
        )
    return rows


def _regular(body: str, delimiter: str, width: int) -> list[Column] | None:
    """What `_rows` would give, many times faster; or None if any row is out of the ordinary.

    Arrow lets a stray quotation mark swallow the rows after it, so the marks are checked first.
    """
    import pyarrow as pa
    from pyarrow import csv as arrow

    data = body.encode("utf-8", "surrogatepass")
    signs = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(signs == ord('"'))
    outside = signs.take(np.r_[quotes[::2] - 1, quotes[1::2] + 1], mode="clip")
    if len(quotes) % 2 or not np.isin(outside, list(f'{delimiter}\n"'.encode())).all():
        return None
    if body[: body.find("\n")].count('"') % 2:  # a header with a line break in it
        return None
    names = [str(k) for k in range(width)]
    try:
        table = arrow.read_csv(
            pa.BufferReader(data),
            arrow.ReadOptions(column_names=names, skip_rows=1, block_size=2**23),
            arrow.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    coded = (column.dictionary_encode().combine_chunks() for column in table.columns)
    return [
        Column(c.indices.to_numpy(), c.dictionary.to_numpy(zero_copy_only=False)) for c in coded
    ]
