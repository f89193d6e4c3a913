"""Which dialog each message is in: by its record, its id, or the message that it answers."""

from typing import Any

import numpy as np

from dialogkit.readers.fields import Fields, candidates, parent_rows
from dialogkit.readers.records import flat
from dialogkit.readers.source import as_text
from dialogkit.readers.table import DIALOG, EXCHANGE, RECORD, Record, Table, codes, objects, varies
from dialogkit.readers.vocabulary import Columns, called, folded, ranked


def rough_groups(table: Table, fields: Fields) -> np.ndarray:
    """A number for each row's dialog, before blank ids and replies are looked into."""
    if table.records and not (fields.id and len(varies(table.texts(fields.id), table[RECORD]))):
        return codes(table[RECORD])
    table.records = []  # they were only pages of one table
    return codes(table.texts(fields.id)) if fields.id else np.zeros(len(table), int)


def group(table: Table, fields: Fields, columns: Columns) -> list[Record]:
    """The dialogs, to which DIALOG then points. A reply gets a row below what it answers."""
    parents = parent_rows(table, columns)
    if table.records:
        ids = dict(zip(table[RECORD], table.texts(fields.id), strict=True)) if fields.id else {}
        dialogs = [_named(r, columns, ids.get(n, "")) for n, r in enumerate(table.records)]
        table[DIALOG] = table[RECORD].astype(int)
        for name in called("threads", table.names):  # a thread in a channel is a dialog of its own
            numbers, threads = table[DIALOG].copy(), dict[Any, int]()
            for i, thread in enumerate(table.texts(name)):
                if thread and (key := (numbers[i], thread)) not in threads:
                    threads[key] = len(dialogs)
                    dialogs.append(
                        dialogs[key[0]]._replace(name=f"{dialogs[key[0]].name}/{thread}")
                    )
                numbers[i] = threads.get((numbers[i], thread), numbers[i])
            table[DIALOG] = numbers
    else:
        names = _filled_ids(table, fields.id) if fields.id else _no_ids(table, parents, columns)
        table[DIALOG] = codes(names)
        firsts = np.unique(table[DIALOG], return_index=True)[1]
        places = table.frame.index.to_numpy()
        dialogs = [Record(names[i], {}, f"{table.unit} {places[i]}") for i in firsts]
    if (parents >= 0).any():
        table.frame = table.frame.iloc[_parents_first(parents)].copy()
    return dialogs


def _named(record: Record, columns: Columns, inner_id: str) -> Record:
    """The record under its own id, which leaves its metadata."""
    about = {
        k: x for k, x in flat(record.about).items() if isinstance(x, str | int | float) and x != ""
    }
    keys = [key for keys in ranked("id", about) for key in keys] + called("dialog_ids", about)
    if "id" in columns:
        keys = [key for key in about if columns["id"] and folded(key) == folded(columns["id"])]
    if not keys:
        return record._replace(name=inner_id or record.name)
    rest = {key: value for key, value in record.about.items() if key != keys[0]}
    return Record(as_text(about[keys[0]]).strip(), rest, record.where)


def _filled_ids(table: Table, name: str) -> np.ndarray:
    ids = table.texts(name)
    if (blank := ids == "").any():  # as under merged cells, where each id is written once
        if blank[0] or len(set(ids[~blank])) < np.sum(~blank):
            raise table.error(blank.argmax(), f"nothing under {name!r}. Fill in the id.")
        table.notes["ids taken from the row above"] = int(blank.sum())
    return np.asarray(ids[~blank][np.cumsum(~blank) - 1])


def _no_ids(table: Table, parents: np.ndarray, columns: Columns) -> np.ndarray:
    if np.mean(parents >= 0) >= 0.2:
        roots = np.arange(len(table))
        for row in _parents_first(parents):
            roots[row] = roots[parents[row]] if parents[row] >= 0 else row
        table.notes["dialogs put together from replies"] = len(set(roots))
        return np.asarray(table.texts(candidates(table, "message_id", columns)[0][0])[roots])
    if EXCHANGE in table.frame:
        table.notes["exchanges with no id, each read as a dialog"] = len(set(table[EXCHANGE]))
        return objects(str(number + 1) for number in table[EXCHANGE])
    table.notes["messages with no id, read as one conversation"] = len(table)
    return objects(["1"] * len(table))


def _parents_first(parents: np.ndarray) -> list[int]:
    order: dict[int, None] = {}
    for row in range(len(parents)):
        chain: dict[int, None] = {}
        while row >= 0 and row not in order and row not in chain:
            chain[row], row = None, parents[row]
        order.update(dict.fromkeys(reversed(chain)))
    return list(order)
