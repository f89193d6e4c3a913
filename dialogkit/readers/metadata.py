"""A table's other columns: the dialog's where they are constant within it, else the turn's."""

import unicodedata
from typing import Any

import numpy as np

from dialogkit.dialogs import META, TURN
from dialogkit.readers.options import Options
from dialogkit.readers.sheets import Column, Sheet, as_text
from dialogkit.readers.source import folded


def metadata(
    sheet: Sheet, names: list[str], dialog: np.ndarray, rows: np.ndarray, options: Options
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The metadata of each dialog, and of each turn in the order of `rows`."""
    metas: list[dict[str, Any]] = [{} for _ in range(dialog.max() + 1)]
    extras: list[dict[str, Any]] = [{} for _ in range(len(rows))]
    rated = {folded(name) for columns in (options.ratings or {}).values() for name in columns}
    for name in names:
        column = sheet.columns[name]
        firsts, clashes = per_dialog(column, dialog)
        shared = len(clashes) <= np.sum(~column.blank) / 3 and not name.startswith(TURN)
        if shared and len(clashes):  # "chat" and "Chat " are one value
            clashes = per_dialog(column.map(_loose), dialog)[1]
        if len(clashes) and folded(name) in rated:
            raise sheet.error(
                clashes[0],
                f"{column.at(clashes[0])!r} under {name!r}, and "
                f"{column.at(firsts[dialog[clashes[0]]])!r} in another row of that dialog. A "
                "column in ratings= rates whole dialogs; put several votes in one cell, as 4; 5.",
            )
        varies = np.bincount(dialog[clashes], minlength=len(metas)) > 0
        if shared and varies.mean() < 0.5:
            sheet.notes[f"dialogs in which {name} varies"] = int(varies.sum())
        else:
            varies[:] = True
        constant = np.flatnonzero((firsts >= 0) & ~varies)
        _fill(metas, constant, name.removeprefix(META), column.take(firsts[constant]))
        detailed = np.flatnonzero(varies[dialog[rows]] & ~column.blank[rows])
        _fill(extras, detailed, name.removeprefix(TURN), column.take(rows[detailed]))
    return metas, extras


def _fill(targets: list[dict[str, Any]], places: np.ndarray, key: str, column: Column) -> None:
    for place, cell in zip(places.tolist(), column.cells.tolist(), strict=True):
        targets[place][key] = cell


def _loose(cell: Any) -> str:
    return unicodedata.normalize("NFKC", as_text(cell)).casefold().strip().removesuffix(".")


def per_dialog(column: Column, dialog: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each dialog's first row that is not blank (or -1), and the rows that differ from theirs."""
    filled = np.flatnonzero(~column.blank)
    firsts = np.full(dialog.max() + 1, len(dialog))
    np.minimum.at(firsts, dialog[filled], filled)
    clashes = filled[column.codes[filled] != column.codes[firsts[dialog[filled]]]]
    return np.where(firsts < len(dialog), firsts, -1), clashes
