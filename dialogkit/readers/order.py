"""The order of a table's turns: by their numbers, else by their times, else as they stand."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from dialogkit.readers.sheets import Column, Sheet, as_text

_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?(\s*[ap]m)?", re.IGNORECASE)
_NUMBER = re.compile(r"(?:[a-z]+[ _-]?|#)?(-?\d+(?:[.,]\d*)?(?:e\+?\d+)?)", re.IGNORECASE)
_DAY = 86_400


def by_number(sheet: Sheet, name: str, dialog: np.ndarray) -> np.ndarray:
    """Row positions, dialog by dialog, sorted on a column of turn numbers."""
    codes, texts = _distinct(sheet.columns[name])
    numbers = _numbers(texts)
    _refuse_unread(sheet, name, codes, texts, numbers, "a turn number", '{"turn": None}')
    return _sorted(numbers[codes], dialog)


def by_time(sheet: Sheet, name: str, dialog: np.ndarray, date: str | None = None) -> np.ndarray:
    """The same for a column of times. Clock times take their day from the column `date`."""
    codes, texts = _distinct(sheet.columns[name])
    clock = all(_CLOCK.fullmatch(text) for text in texts if text)
    if clock and date:
        days = sheet.columns[date].map(lambda day: str(day).removesuffix(" 00:00:00") + " ").cells
        joined = np.where(texts[codes] == "", "", days + texts[codes])
        (codes, texts), clock = _distinct(Column.of(joined)), False
    readings = _readings(texts)
    unread = min(readings, key=lambda seconds: np.isnan(seconds).sum())
    _refuse_unread(sheet, name, codes, texts, unread, "a time", '{"time": None}')
    keys = [seconds[codes] for seconds in readings if _complete(seconds, texts)]
    if clock:  # a dialog that seems to span over half a day has passed midnight
        latest = pd.Series(keys[0]).groupby(dialog).transform("max").to_numpy()
        keys = [keys[0] + _DAY * (latest - keys[0] > _DAY / 2)]
    orders = [_sorted(key, dialog) for key in keys]
    if np.array_equal(orders[0], orders[-1]):
        return orders[0]
    if any(np.array_equal(as_filed := np.argsort(dialog, kind="stable"), o) for o in orders):
        return as_filed
    row = orders[0][(orders[0] != orders[-1]).argmax()]
    raise sheet.error(
        row,
        f"{texts[codes[row]]!r} could be day first or month first, and that changes the order of "
        'the turns. Write dates as 2026-03-01, or keep the file\'s order: columns={"time": None}.',
    )


def _distinct(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The codes, and the texts that they stand for."""
    values = (
        column.values if set(map(type, column.values)) == {str} else map(as_text, column.values)
    )
    texts = np.fromiter(map(str.strip, values), object, len(column.values))
    return column.codes, texts


def _numbers(texts: np.ndarray) -> np.ndarray:
    found = map(_NUMBER.fullmatch, texts)
    return np.array([float(match[1].replace(",", ".")) if match else np.nan for match in found])


def _complete(values: np.ndarray, texts: np.ndarray) -> bool:
    return not (texts[np.isnan(values)] != "").any()


def _readings(texts: np.ndarray) -> list[np.ndarray]:
    """The times in seconds. Dates such as 01/02/2026 have two readings."""

    def parsed(style: str, dayfirst: bool = False) -> np.ndarray:
        times = pd.to_datetime(texts, format=style, dayfirst=dayfirst, utc=True, errors="coerce")
        return np.asarray((times - pd.Timestamp(0, tz="UTC")).total_seconds())

    first = next(text for text in texts if text)
    if _NUMBER.fullmatch(first):
        return [_numbers(texts)]
    if _complete(iso := parsed("ISO8601"), texts):
        return [iso]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas points out what we are asking about
        ways = (False,) if re.match(r"\d{4}", first) else (False, True)
        styles = {guess_datetime_format(first, dayfirst=way) for way in ways} - {None}
        found = [seconds for seconds in map(parsed, sorted(styles)) if _complete(seconds, texts)]
        return found or [parsed("mixed", way) for way in ways]


def _refuse_unread(
    sheet: Sheet, name: str, codes: np.ndarray, texts: np.ndarray, values: np.ndarray,
    kind: str, remedy: str,
) -> None:  # fmt: skip
    if not _complete(values, texts):
        row = int((np.isnan(values) & (texts != ""))[codes].argmax())
        raise sheet.error(
            row,
            f"{texts[codes[row]]!r:.40} under {name!r} is not {kind}. "
            f"Correct it, or ignore that column: columns={remedy}.",
        )


def _sorted(key: np.ndarray, dialog: np.ndarray) -> np.ndarray:
    """A row without a key follows the row above. Ties keep the file's direction."""
    if np.isnan(key).any():
        key = pd.Series(key).groupby(dialog).ffill().fillna(-1e300).to_numpy()
    rows = np.argsort(dialog, kind="stable")
    change = np.diff(key[rows])[np.diff(dialog[rows]) == 0]
    if not (change < 0).any():
        return rows
    if not (change > 0).any():  # newest first
        rows = rows[::-1]
    return np.asarray(rows[np.lexsort((key[rows], dialog[rows]))])
