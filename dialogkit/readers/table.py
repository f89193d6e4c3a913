"""A table with one row per message, from any source of cells."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from dialogkit.dialogs import MAX_CHARACTERS, MAX_TURNS, Corpus, Turn
from dialogkit.readers import order
from dialogkit.readers.columns import Layout
from dialogkit.readers.metadata import metadata, per_dialog
from dialogkit.readers.options import Draft, Options
from dialogkit.readers.sheets import Column, Sheet, as_text
from dialogkit.readers.source import ReadError, folded


def read_table(sheet: Sheet, layout: Layout, options: Options) -> Corpus:
    """Dialogs come in the order of their first rows."""
    key, role, text = (str(layout.find(field, sheet)) for field in ("id", "role", "text"))
    acts, turn = layout.find("acts", sheet), layout.find("turn", sheet)
    _tidy(sheet, key, role, text, turn)
    columns = sheet.columns
    dialog, codes = pd.factorize(columns[key].codes)
    _check_sizes(sheet, key, text, dialog, guessed="id" not in layout.given)
    rows = _order(sheet, layout, dialog, turn)
    rows = rows[~columns[role].blank[rows]]  # a row with only an id is a dialog with no turns

    others = [name for name in columns if name not in (key, role, text, acts, turn)]
    metas, extras = metadata(sheet, others, dialog, rows, options)
    roles = columns[role].take(rows).map(options.role)
    labels = _acts(columns[acts]).take(rows).cells.tolist() if acts else [()] * len(rows)
    turns = tuple(map(Turn, roles.cells, columns[text].take(rows).cells, labels, extras))

    ids = columns[key].values[codes]
    bounds = pairwise(np.searchsorted(dialog[rows], np.arange(len(ids) + 1)).tolist())
    firsts = sheet.rows[np.flatnonzero(np.diff(np.maximum.accumulate(dialog), prepend=-1))].tolist()
    drafts = [
        Draft(name, turns[start:end], meta, f"row {first}")
        for name, (start, end), meta, first in zip(ids, bounds, metas, firsts, strict=True)
    ]
    options.notes.update(sheet.notes)
    options.decimal_comma = sheet.decimal_comma
    return options.corpus(drafts, sheet.source)


def _tidy(sheet: Sheet, key: str, role: str, text: str, turn: str | None) -> None:
    """Make ids, roles and texts strings; drop rows that are no messages; refuse broken ones."""
    columns = sheet.columns
    for name in key, role:
        columns[name] = columns[name].map(lambda cell: as_text(cell).strip())
    if set(map(type, columns[text].values)) != {str}:
        columns[text] = columns[text].map(as_text)

    nobody, wordless = columns[role].blank, columns[text].blank
    if wordless.all():
        raise ReadError(
            f"{sheet.source} holds no dialogs: there is no text under {text!r}. Export it again, "
            'or name another column: columns={"text": "its header"}.'
        )
    if nobody.any():
        empty = wordless & (columns[turn].map(as_text).cells == "0" if turn else False)
        footer = np.arange(len(nobody)) > np.flatnonzero(~nobody).max(initial=-1)
        known = np.isin(columns[key].codes, columns[key].codes[~nobody]) | columns[key].blank
        if (broken := nobody & ~empty & ~(wordless & (known | footer))).any():
            row = int(broken.argmax())
            found = columns[text].at(row) or columns[key].at(row)
            raise sheet.error(
                row,
                f"nothing under {role!r}, beside {found!r:.40}. Fill it in or delete the row. "
                "A message with a line break in it needs quotes around it.",
            )
        sheet.drop(nobody & ~empty, "rows with no speaker and no text")

    ids = sheet.columns[key]
    if (blank := ids.blank).any():  # as under merged cells, where each id is written once
        if blank[0] or np.bincount(ids.codes[~blank]).max() > 1:
            raise sheet.error(int(blank.argmax()), f"nothing under {key!r}. Fill in the id.")
        sheet.columns[key] = ids.take(~blank).take(np.cumsum(~blank) - 1)
        sheet.notes["ids taken from the row above"] = int(blank.sum())
    if turn:
        codes = {name: sheet.columns[name].codes for name in (key, turn, role, text)}
        repeated = pd.DataFrame(codes).duplicated().to_numpy() & ~sheet.columns[turn].blank
        sheet.drop(repeated, "repeated rows")


def _check_sizes(sheet: Sheet, key: str, text: str, dialog: np.ndarray, guessed: bool) -> None:
    counts = np.bincount(dialog)
    if guessed and folded(key) == "id" and len(counts) == len(dialog) > 1:
        raise ReadError(
            f"{sheet.source}: every row has its own {key!r}, so that numbers messages. Name the "
            f'column of dialogs, from {list(sheet.columns)[:20]}: columns={{"id": "its header"}}.'
        )
    if counts.max() > MAX_TURNS:
        row = int((dialog == counts.argmax()).argmax())
        raise sheet.error(
            row,
            f"dialog {sheet.columns[key].at(row)!r} has {counts.max():,} turns; the limit is "
            f'{MAX_TURNS:,}. Split it, or name another column: columns={{"id": "its header"}}.',
        )
    texts = sheet.columns[text]
    sizes = np.fromiter(map(len, texts.values), int, len(texts.values))[texts.codes]
    if sizes.max() > MAX_CHARACTERS:
        problem = f"a turn has {sizes.max():,} characters; the limit is {MAX_CHARACTERS:,}."
        raise sheet.error(int(sizes.argmax()), f"{problem} Shorten it.")


def _order(sheet: Sheet, layout: Layout, dialog: np.ndarray, turn: str | None) -> np.ndarray:
    if turn and not layout.given.get("time"):
        return order.by_number(sheet, turn, dialog)
    names = [name for group in layout.candidates("time", sheet) for name in group]
    # A column that never changes within a dialog, such as the day it was opened, orders nothing.
    names = [name for name in names if len(per_dialog(sheet.columns[name], dialog)[1])]
    if not names:
        for name, column in sheet.columns.items():
            if "turn" not in layout.given and _numbers_turns(name, column, dialog):
                return order.by_number(sheet, name, dialog)
        return np.argsort(dialog, kind="stable")
    date = next((name for name in names[1:] if folded(name) == "date"), None)
    return order.by_time(sheet, names[0], dialog, date)


def _numbers_turns(name: str, column: Column, dialog: np.ndarray) -> bool:
    """A column "Order" may as well be a purchase. It numbers turns if no dialog repeats a value."""
    return (
        folded(name) in ("order", "step")
        and all(as_text(value).isdigit() for value in column.values)
        and not pd.DataFrame(np.c_[dialog, column.codes]).duplicated().any()
    )


def _acts(column: Column) -> Column:
    """Acts are a list, or a text split at commas, semicolons or bars; failing those, at spaces."""
    texts = (cell for cell in column.values if isinstance(cell, str))
    separator = "[,;|]" if any(re.search("[,;|]", text) for text in texts) else r"\s+"

    def split(cell: Any) -> tuple[str, ...]:
        parts = cell if isinstance(cell, tuple) else re.split(separator, as_text(cell))
        return tuple(act for part in parts if (act := str(part).strip("[]()'\" ")))

    return column.map(split)
