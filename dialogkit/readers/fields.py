"""Which column is which: as `columns=` says, by its usual names, or by what it holds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dialogkit._support import caseless, check_choice
from dialogkit.readers.records import flat
from dialogkit.readers.source import ReadError, as_text
from dialogkit.readers.table import (
    EXCHANGE,
    RECORD,
    SPEAKER,
    TEXT,
    Table,
    codes,
    each,
    objects,
    varies,
)
from dialogkit.readers.vocabulary import (
    FIELDS,
    NAMES,
    Columns,
    called,
    folded,
    is_role_word,
    ranked,
    usual_role,
)

_YES, _NO = {"true", "1", "yes", "y"}, {"false", "0", "no", "n"}
_LOOKED_AT = 2_000  # rows


@dataclass(frozen=True)
class Fields:
    """Names of columns. Of several for the role or the text, a row's first filled one counts."""

    id: str | None
    role: list[str]
    text: list[str]
    turn: str | None
    times: list[str]
    acts: str | None


def checked(columns: Columns | None) -> dict[str, str | None]:
    """`columns=`, in whose keys "dialog_id" is as good as "id"."""
    if columns is not None and not isinstance(columns, Mapping):
        raise TypeError('columns= maps a field to its header, such as {"text": "Body"}.')
    found = {}
    for key, name in (columns or {}).items():
        field = key if key in FIELDS else next((f for f in FIELDS if ranked(f, [key])), key)
        check_choice("a key of columns", field, FIELDS)
        found[field] = None if name is None else str(name)
    return found


def header_mark(row: set[str], columns: Columns) -> int:
    """How many of id, role and text a row of folded cells names, if that is two or more."""

    def names(field: str) -> bool:
        given = columns.get(field)
        return folded(given) in row if given else bool(ranked(field, row))

    found = names("id") + max(
        names("role") + names("text"), 2 * (names("customer") and names("agent"))
    )
    return found if found > 1 else 0


def is_yes(cell: Any) -> bool | None:
    """True or False for a cell that means one of those."""
    word = as_text(cell).strip().lower()
    return True if word in _YES else False if word in _NO else None


def dig(value: Any, dotted: str) -> Any:
    """What lies under a dotted name in nested objects, or None."""
    for part in dotted.split("."):
        keys = {folded(key): key for key in value} if isinstance(value, dict) else {}
        value = value[keys[folded(part)]] if folded(part) in keys else None
    return value


def candidates(table: Table, field: str, columns: Columns) -> list[list[str]]:
    """The columns that may hold the field, in groups, the surest first."""
    if field not in columns:
        taken = {folded(name) for name in columns.values() if name}
        return ranked(field, [name for name in table.names if folded(name) not in taken])
    parts = (columns[field] or "").split(".")
    for start in range(len(parts) if columns[field] else 0):  # the name may begin with its list's
        name = ".".join(parts[start:])
        if same := [n for n in table.names if n == name] or [
            n for n in table.names if folded(n) == folded(name)
        ]:
            return [same[:1]]
        if parts[start] in table.names and parts[start + 1 :]:
            inside = ".".join(parts[start + 1 :])
            table[name] = objects(dig(cell, inside) for cell in table[parts[start]])
            return [[name]]
    return []


def sided(table: Table, names: Iterable[str], least: float = 0.8) -> str | None:
    """The first of these columns whose values name both sides, as "user" and "bot" do."""
    for name in names:
        roles = [usual_role(x[:100]) for x in table[name][:_LOOKED_AT] if isinstance(x, str) and x]
        known = np.isin(roles, ["customer", "agent", "tool", "action"])
        if {"customer", "agent"} <= set(roles) and known.mean() >= least:
            return name
    return None


def exchange(table: Table, columns: Columns) -> tuple[str, str] | None:
    """The columns of the question and of the answer, if each row has both."""
    question, answer = (candidates(table, field, columns) for field in ("customer", "agent"))
    if not (question and answer):
        return None
    pair = question[0][0], answer[0][0]
    if "customer" in columns or "agent" in columns:
        return pair
    texts = {name for group in ranked("text", table.names)[:2] for name in group}
    roles = [name for group in ranked("role", table.names)[:1] for name in group]
    speaks = "role" in columns or sided(table, table.names) or (roles and "text" in columns)
    # Beside a message, a column "agent" is more likely to hold a name.
    replies = _words(table, pair[1]) >= 1.5 or not texts
    return pair if replies and not speaks and not texts - set(pair) else None


def find(table: Table, columns: Columns, roles: Mapping[str, str] | None) -> Fields:
    """Every field's column; or an error with a guess at each one that is missing."""
    groups = {field: candidates(table, field, columns) for field in FIELDS}
    every = {field: [name for group in found for name in group] for field, found in groups.items()}
    role = [SPEAKER] if SPEAKER in table.frame else _role(table, groups["role"], columns, roles)
    text = [TEXT] if TEXT in table.frame else _only(table, "text", groups["text"])
    ids = [[n for n in group if _is_id(table, n) or "id" in columns] for group in groups["id"]]
    named = [name for group in ids for name in group if folded(name) != "id"]
    if named[1:] and folded(named[0]) == "sessionid" and len(set(table.texts(named[0]))) == 1:
        ids = [[n for n in group if n != named[0]] for group in ids]  # its threads are the dialogs
    key, turn, acts = (
        next(iter(_only(table, field, [group for group in found if group])), None)
        for field, found in (("id", ids), ("turn", groups["turn"]), ("acts", groups["acts"]))
    )
    found = Fields(key, role, text, turn, every["time"], acts)

    about = (flat(record.about) for record in table.records[:_LOOKED_AT])
    given_above = {folded(columns.get("id"))} & {folded(name) for own in about for name in own}
    missing = [
        f for f, name in columns.items() if name and not every[f] and f not in ("customer", "agent")
    ]
    missing = [field for field in missing if not (field == "id" and given_above)]
    missing += [field for field in ("text", "role") if not getattr(found, field)]
    if guesses := _guesses(table, found, list(dict.fromkeys(missing)), columns):
        problems = [
            f"no {f} column" + f" {columns.get(f)!r}" * bool(columns.get(f)) for f in guesses
        ]
        first = {name: as_text(table[name][0])[:40] for name in table.names[:20]}
        problem = (
            f"{table.source} has {' and '.join(problems)} that is known by its name. Its fields, "
            f"as in the first {table.unit}: {first}."
        )
        if "text" in guesses and not guesses["text"]:
            raise ReadError(f"{problem} Export it again, with the messages.")
        problem += " If no column is the id, make it None." * bool(guesses.get("id"))
        raise ReadError(problem, columns=guesses)
    return found


def _only(table: Table, field: str, groups: list[list[str]]) -> list[str]:
    """The surest column; and for the rows in which that is absent, the others."""
    first, *rivals = groups[0] if groups else [""]
    for rival in rivals if not table.records else ():
        both = np.array([None not in pair for pair in zip(table[first], table[rival], strict=True)])
        if (table.texts(first) != table.texts(rival))[both].any():
            problem = f"{table.source}: any of the columns {groups[0]} could be the {field}."
            raise ReadError(problem, columns={field: first})
    gaps = bool(groups) and any(cell is None for cell in table[first])
    return [name for group in groups for name in group][: None if gaps else 1]


def _is_id(table: Table, name: str) -> bool:
    """A bare "id" that is new in every row numbers the messages, and so does any in a record."""
    cells = table.texts(name)
    if folded(name) != "id":
        return bool((cells != "").any()) and _words(table, name) < 5
    own = len(set(cells[cells != ""])) > 0.6 * np.sum(cells != "") and len(cells) > 1
    return not table.records and (EXCHANGE in table.frame or not own or _is_shared(table, cells))


def _is_shared(table: Table, cells: np.ndarray) -> bool:
    """Whether some id has two different texts, which an id of a message never would."""
    texts = [name for group in ranked("text", table.names) for name in group] or table.names
    return any(len(varies(table.texts(name), codes(cells))) for name in texts[:1])


def _role(table: Table, groups: list[list[str]], columns: Columns, roles: Any) -> list[str]:
    """A column of roles beats one of names, unless `roles=` is about those names."""
    names = [name for group in groups for name in group]
    if "role" in columns:
        if columns["role"] is not None:
            return _from_flag(table, names) or names
        table[SPEAKER] = objects(["customer"] * len(table))
        return [SPEAKER]
    if best := sided(table, names, 0):
        return _only(table, "role", [[best], [name for name in names if name != best]])
    for name in names[:-1]:  # "contact" and "user" would both be the customer, so try the names
        words = set(table.texts(name)[:_LOOKED_AT]) - {""}
        if len(set(map(folded, words))) > 1 and set(map(usual_role, words)) == {"customer"}:
            groups = [kept for group in groups if (kept := [n for n in group if n != name])]
    for name in names if roles else ():
        if set(roles) & {caseless(text).strip(".:") for text in set(table.texts(name))}:
            return _only(table, "role", [[name], [other for other in names if other != name]])
    if roles == {} and names:
        return names[:1]
    if other := sided(table, table.names):
        return [other]
    lone = [n for n in table.names if all(map(is_role_word, table[n][:_LOOKED_AT]))]
    return _from_flag(table, table.names) or _only(table, "role", groups) or lone[:1]


def _from_flag(table: Table, names: list[str]) -> list[str]:
    """A column such as "incoming" says which side speaks."""
    for name in called("from_customer", names) + called("from_agent", names):
        flags = each(is_yes, table[name])
        if np.mean([flag is not None for flag in flags]) > 0.8:
            customers = flags == (folded(name) in NAMES["from_customer"])
            sides = np.where(customers, "customer", "agent")
            table[SPEAKER] = np.where([flag is None for flag in flags], "", sides).astype(object)
            return [SPEAKER]
    return []


def _words(table: Table, name: str) -> float:
    """About how many spaces a filled cell has. Text without spaces counts by its length."""
    texts = [as_text(cell)[:300] for cell in table[name][:_LOOKED_AT] if cell not in ("", None)]
    sizes = [text.count(" ") + (not text.isascii()) * len(text) / 8 for text in texts]
    return float(np.mean(sizes or [0]))


def _guesses(table: Table, found: Fields, missing: list[str], columns: Columns) -> dict[str, Any]:
    """For each missing field the likeliest column. An id is missing if some column could be it."""
    guesses: dict[str, Any] = dict.fromkeys(missing)
    used = {found.id, found.turn, found.acts, *found.role, *found.text, *found.times}
    ask_id = "id" in missing or not ("id" in columns or found.id or _is_parted(table, columns))
    free = [name for name in table.names if name not in used] if missing or ask_id else []
    free.sort(key=lambda name: -_words(table, name))
    if "text" in missing and free and any(map(str.isalpha, "".join(table.texts(free[0])[:100]))):
        guesses["text"] = free.pop(0)
    cells = {name: table.texts(name) for name in free}
    if "role" in missing:
        # Speakers recur, and take turns.
        recurring = [n for n in free if 1 < len(set(cells[n])) <= max(0.7 * len(table), 2)]
        recurring = [name for name in recurring if _words(table, name) < 3]
        digits = {n: all(map(str.isdigit, cells[n])) for n in recurring}
        changes = {n: np.mean(cells[n][1:] != cells[n][:-1]) - 0.4 * digits[n] for n in recurring}
        guesses["role"] = max(changes, key=changes.__getitem__, default=None)
        if "text" in missing and free and not changes and _words(table, free[0]) >= 1.5:
            pair = sorted([guesses.pop("text"), free.pop(0)], key=table.names.index)
            del guesses["role"]
            guesses |= dict(zip(("customer", "agent"), pair, strict=True))
    if ask_id:
        role = guesses.get("role") or next(iter(found.role), None)
        voices = table[EXCHANGE] if EXCHANGE in table.frame else table.texts(role) if role else None
        known = {*guesses.values(), *called("types", free), *called("threads", free)}
        free = [n for n in free if n not in known and not _is_flag(cells[n], bool(table.records))]
        marks = {name: _groups_rows(cells[name], voices) for name in free}
        if any(marks.values()):
            likely = [name for name in free if marks[name] and folded(name).endswith("id")]
            guesses["id"] = max(likely or free, key=marks.__getitem__)
    return guesses


def _is_parted(table: Table, columns: Columns) -> bool:
    """Whether its records or its replies show the dialogs. One record may be a mere wrapper."""
    if len(table.records) == 1 and not table.ordered:
        about = flat(table.records[0].about)
        return bool(ranked("id", about) or called("dialog_ids", about))
    return bool(table.records) or bool(np.mean(parent_rows(table, columns) >= 0) >= 0.2)


def parent_rows(table: Table, columns: Columns) -> np.ndarray:
    """For each row, the position of the message that it answers, or -1."""
    own, parent = (candidates(table, field, columns) for field in ("message_id", "parent"))
    if not (own and parent):
        return np.full(len(table), -1)
    within = table[RECORD] if table.records else np.zeros(len(table), int)
    # A column of numbers with blanks in it is often saved as 901.0.
    ids, answered = ([x.removesuffix(".0") for x in table.texts(n[0][0])] for n in (own, parent))
    keys = list(zip(within, ids, strict=True))
    place = {key: i for i, key in reversed(list(enumerate(keys))) if key[1]}
    return np.array([place.get(key, -1) for key in zip(within, answered, strict=True)])


def _is_flag(cells: np.ndarray, in_record: bool) -> bool:
    """True and false are no ids. Nor, in a record, are a few values that come and go."""
    values, runs = {cell.lower() for cell in cells}, 1 + np.sum(cells[1:] != cells[:-1])
    return values <= {"true", "false", "yes", "no", ""} or (
        in_record and len(values) < min(runs, 5)
    )


def _groups_rows(cells: np.ndarray, voices: np.ndarray | None) -> float:
    """Above 0 if the values part the rows into groups with several voices; more if in runs."""
    voices = np.arange(len(cells)) if voices is None else voices
    group = codes(cells)
    shared = np.isin(group, group[varies(voices.astype(object), group)]) & (cells != "")
    if len(set(cells) - {""}) < 2 or shared.mean() < 0.3:
        return 0
    return float(np.mean(cells[1:] == cells[:-1]) + shared.mean() + 0.1 * np.log(group.max() + 1))
