"""Tables whose rows are not messages yet: a row for each dialog, or for each exchange."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from dialogkit.readers import cleaning, fields, records, transcripts
from dialogkit.readers.source import as_text, unix
from dialogkit.readers.table import EXCHANGE, PAIR, SPEAKER, TEXT, Record, Table, objects
from dialogkit.readers.vocabulary import NAMES, Columns, folded, is_role_word, ranked

_INLINE = re.compile(r"\s+(?=(\w+): )")


def one_message_a_row(table: Table, columns: Columns, named: Collection[str]) -> Table:
    """The table as it is, or remade. `named` are known to be speakers."""
    if PAIR[0] in table.frame:
        firsts = table.texts(PAIR[0])
        named_speakers = np.mean([len(x.split()) < 4 for x in firsts]) > 0.9
        if named_speakers and (len(set(firsts)) <= 0.7 * len(firsts) or is_role_word(firsts[0])):
            table.frame = table.frame.rename(columns=dict(zip(PAIR, ("role", "text"), strict=True)))
            return table
        return _exchanges(table, *PAIR)
    if not table.records:
        speaks = columns.get("role") or fields.sided(table, table.names)
        for name in [columns["text"]] if columns.get("text") in table.names else table.names:
            if not speaks and (inner := _dialogs_in(table, str(name), columns, named)):
                return replace(one_message_a_row(inner, {}, named), notes=inner.notes + table.notes)
    if pair := fields.exchange(table, columns):
        return _exchanges(table, *pair)
    return table


def _dialogs_in(table: Table, name: str, columns: Columns, named: Collection[str]) -> Table | None:
    """The messages in this column's cells, if those are JSON or transcripts."""
    some = [_loaded(cell) for cell in table[name][:20] if as_text(cell).strip()]
    nested = [cell for cell in some if isinstance(cell, list | tuple | dict)]
    lined = [
        _lined(cell) for cell in some if isinstance(cell, str) and ":" in cell.replace("：", ":")
    ]
    has_speakers = bool(ranked("role", table.names)[:1] and ranked("text", table.names))
    if 2 * len(nested) > len(some) and records.holds_messages(nested, columns):
        rows = table.frame.to_numpy().tolist()
        values = [dict(zip(table.frame, row, strict=True)) for row in rows]
        places = (f"{table.unit} {number}" for number in table.frame.index)
        cells = ({**value, name: _loaded(value[name])} for value in values)
        return records.from_json(list(zip(places, cells, strict=True)), table.source, columns, name)
    labelled = sum(transcripts.count_speakers(text, named) > 1 for text in lined)
    if 2 * labelled > len(some) and (folded(name) in NAMES["lists"] or not has_speakers):
        others = table.frame.drop(columns=name)
        texts = []
        for n, (row, cell) in enumerate(zip(others.to_numpy().tolist(), table[name], strict=True)):
            about = {key: x for key, x in zip(others, row, strict=True) if x not in ("", None)}
            where = f"{table.unit} {table.frame.index[n]}"
            texts.append((Record(str(n + 1), about, where), _lined(as_text(cell))))
        return transcripts.from_texts(texts, table.source, named, whole=True)
    return None


def _loaded(cell: Any) -> Any:
    """JSON in a cell, also as Python prints it."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        printed = cell.strip().replace("}\n {", "}, {")  # NumPy leaves out the commas
        for load in json.loads, ast.literal_eval:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return load(printed)
    return cell


def _lined(text: str) -> str:
    """A transcript that was run together on one line gets a line for each speaker."""
    if "\n" not in text and re.search("<br ?/?>|</p>", text):
        text = cleaning.from_html(text, Counter()).replace("\n\n", "\n")
    if "\n" in (text := unix(text).strip()):
        return text
    return _INLINE.sub(lambda gap: "\n" if is_role_word(gap[1]) else gap[0], text)


def _exchanges(table: Table, question: str, answer: str) -> Table:
    """Two rows for each. EXCHANGE says which row they came from."""
    said = objects(
        cell for pair in zip(table[question], table[answer], strict=True) for cell in pair
    )
    origin = np.repeat(np.arange(len(table)), 2)
    both = replace(table, frame=table.frame.drop(columns=[question, answer]).iloc[origin].copy())
    both[SPEAKER], both[TEXT] = objects(["customer", "agent"] * len(table)), said
    both[EXCHANGE] = origin
    both.drop(both.texts(TEXT) == "", "messages with no text, left out")
    return both
