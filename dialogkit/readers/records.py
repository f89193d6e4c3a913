"""JSON as a table. The messages are found by structure: they are the list that looks the part."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from dialogkit.readers.source import ReadError, as_text
from dialogkit.readers.table import PAIR, RECORD, Record, Table, from_rows
from dialogkit.readers.vocabulary import NAMES, Columns, folded, is_role_word, ranked

Route = tuple[Any, ...]  # the keys that lead to a list
EACH = ...  # in a route: every item
_WHOLE = {"content", "text", "arguments", "input", "output", *NAMES["calls"]}  # never flattened
_LOOKED_AT = 100  # items of a list
_DEEPEST = 8


def flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested fields under dotted names. What is under "meta" needs no prefix.

    >>> flat({"author": {"type": "user"}, "meta": {"mood": 2}})
    {'author.type': 'user', 'mood': 2}
    """
    found: dict[str, Any] = {}
    for key, value in record.items():
        if (
            type(value) is not dict
            or folded(key) in _WHOLE
            or prefix.count(".") > 2
            or _is_tree(value)
        ):
            found[f"{prefix}{key}"] = value
        else:
            plain = not prefix and key in ("meta", "metadata")
            inner = flat(value, "" if plain else f"{prefix}{key}.")
            found |= {name: x for name, x in inner.items() if name not in found}
    return found


def holds_messages(data: Any, columns: Columns) -> bool:
    """Whether some list in there surely is one of messages."""
    return any(mark[0] == 3 for mark in _marks(data, columns).values())


def _marks(data: Any, columns: Columns) -> dict[Route, tuple[int, bool, int]]:
    lists: dict[Route, list[Any]] = {}
    _collect(data, (), lists)
    return {route: _mark(route, items, columns) for route, items in lists.items()}


def from_json(
    values: list[tuple[str, Any]], source: str, columns: Columns, under: str | None = None
) -> Table:
    """`values` are JSON values with their places: one, JSON Lines, or rows with a list `under`."""
    data = values[0][1] if len(values) == 1 and not under else [value for _, value in values]
    marks = {
        r: mark for r, mark in _marks(data, columns).items() if not under or r[1:2] == (under,)
    }
    if not marks or not max(marks.values())[0]:
        if len(values) == 1 and isinstance(data, dict) and data:  # perhaps a single exchange
            return from_rows([flat(data)], source, unit="record")
        raise ReadError(f"{source} holds no dialogs: it begins {data!r:.60}. Export it again.")
    route = max(marks, key=marks.__getitem__)
    notes, rows, records = Counter[str](), list[dict[str, Any]](), list[Record]()
    if not route:  # the file is itself the list of messages
        rows = [row for item in data for row in _rows(item)]
        return from_rows(rows, source, unit="line" if len(values) > 1 else "record")
    last = max((i + 1 for i, key in enumerate(route) if key is EACH), default=0)
    is_history = folded(route[-1]).endswith("history")
    sample = next((x for _, x in _follow(data, (*route, EACH))), None) if is_history else None
    for number, (key, record) in enumerate(_follow(data, route[:last]), 1):
        items, about = _split(record, route[last:])
        if items is None:
            notes["records with no messages, left out"] += 1
            continue
        if isinstance(items, dict):
            items = _branch(items, about, notes)
        if is_history:
            items = [*items, *_latest(about, sample)]
        own = _with_outsiders([row for item in items for row in _rows(item)], about)
        rows += ({**row, RECORD: len(records)} for row in own)
        for nested in ("meta", "metadata"):
            about = about.pop(nested) | about if isinstance(about.get(nested), dict) else about
        where = values[key][0] if last == 1 and (len(values) > 1 or under) else f"record {number}"
        records.append(Record(key if isinstance(key, str) else str(number), about, where))
    return from_rows(rows, source, records=records, notes=notes)


def _is_tree(value: Any) -> bool:
    """Messages under their ids, each pointing to its parent."""
    nodes = list(islice(value.values(), 5)) if isinstance(value, dict) else []
    return bool(nodes) and all(isinstance(node, dict) and "parent" in node for node in nodes)


def _collect(value: Any, route: Route, lists: dict[Route, list[Any]]) -> None:
    """Gather a sample of the items of every list, under the route that leads there."""
    if len(route) > _DEEPEST or len(lists) > 500 or len(lists.get(route, ())) > 10 * _LOOKED_AT:
        return
    if isinstance(value, list | tuple) or _is_tree(value):
        items = list(islice(value.values() if isinstance(value, dict) else value, _LOOKED_AT))
        lists.setdefault(route, []).extend(items)
        for item in items:
            _collect(item, (*route, EACH), lists)
    elif isinstance(value, dict):
        keyed = _keyed_by_id(value, EACH not in route)
        for key, inner in islice(value.items(), _LOOKED_AT):
            _collect(inner, (*route, EACH if keyed else key), lists)


def _keyed_by_id(value: dict[str, Any], outside_records: bool) -> bool:
    """Keys are ids if they all lead to containers, and have digits or lead to ones of one shape."""
    if not all(isinstance(x, list | dict) for x in value.values()):
        return False
    shapes = {frozenset(x) if isinstance(x, dict) else list for x in value.values()}
    firsts = [x[0] for x in value.values() if isinstance(x, list) and x and type(x[0]) is dict]
    if firsts and not set(firsts[0]).intersection(*firsts):  # lists of different things
        return False
    named = any(folded(key) in NAMES["lists"] for key in value)
    alike = outside_records and len(value) > 1 and len(shapes) == 1 and not named
    return alike or all(re.search(r"\d", str(key)) for key in value)


def _mark(route: Route, items: list[Any], columns: Columns) -> tuple[int, bool, int]:
    """How much these look like messages; then whether the list has a usual name; a tiebreak."""
    usual = bool(route) and folded(route[-1]) in NAMES["lists"]
    rows = [row for item in items[: 3 * _LOOKED_AT] for row in _rows(item)]
    names = list(dict.fromkeys(name for row in rows for name in row))
    strings = [x for row in rows for x in row.values() if isinstance(x, str)]

    def has(field: str) -> bool:
        if given := columns.get(field):
            parts = set(map(folded, str(given).split(".")))
            return any(parts & {folded(name), folded(name.split(".")[0])} for name in names)
        return bool(ranked(field, names))

    speaks = has("role") or (any(map(is_role_word, strings)) and "role" not in columns)
    words = sum(text.count(" ") for text in strings)
    pairs = PAIR[0] in names and (usual or speaks or not isinstance(items[0], str))
    if (speaks and has("text")) or (has("customer") and has("agent")) or pairs:
        # A list inside a message is its parts or attachments, unless it has a usual name.
        own_text = any("." not in name for group in ranked("text", names) for name in group)
        return 3, usual, 10 * (own_text or pairs) - route.count(EACH)
    return (2 if speaks and words else int(bool(words or has("text")))), usual, words


def _rows(item: Any) -> list[dict[str, Any]]:
    """A message is an object; a pair of speaker and text, or of question and answer; or a line."""
    if isinstance(item, dict):
        return [flat(item)]
    if isinstance(item, str) and (line := re.fullmatch(r"(\w[\w .]{0,24}): (.*)", item, re.DOTALL)):
        item = line.groups()
    if isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str):
        return [dict(zip(PAIR, item, strict=True))] * isinstance(item[1], str | None)
    return []


def _follow(value: Any, route: Route, key: Any = 0) -> Iterator[tuple[Any, Any]]:
    """Everything at the end of a route, each with the key or position that it stands under."""
    if not route:
        yield key, value
    elif route[0] is not EACH:
        if isinstance(value, dict) and route[0] in value:
            yield from _follow(value[route[0]], route[1:], key)
    elif isinstance(value, dict | list | tuple):
        for place, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _follow(item, route[1:], place)


def _split(record: Any, route: Route) -> tuple[Any, dict[str, Any]]:
    """A record's list of messages, or None; and all the rest of it."""
    if not route or isinstance(record, list | tuple):
        return (record if isinstance(record, list | tuple) or _is_tree(record) else None), {}
    if not isinstance(record, dict):
        return None, {}
    others = (key for key in record if folded(key) in NAMES["lists"])
    key = route[0] if route[0] in record else next(others, "")
    items, inner = _split(record.get(key), route[1:])
    return items, {k: x for k, x in record.items() if k != key} | ({key: inner} if inner else {})


def _branch(tree: dict[str, Any], about: dict[str, Any], notes: Counter[str]) -> list[Any]:
    """The messages that lead to the current one. The others were edited or regenerated."""
    key, chain = about.get("current_node") or list(tree)[-1], {}
    while key in tree and key not in chain:
        chain[key], key = tree[key], tree[key]["parent"]
    notes["replaced messages, left out"] += len(tree) - len(chain)
    return [node.get("message", node) for node in reversed(chain.values())]


def _latest(about: dict[str, Any], sample: Any) -> list[Any]:
    """The exchange that follows a "history", in the same shape as the `sample` from it."""
    texts = [key for key, value in about.items() if isinstance(value, str) and value]
    found = [ranked(side, texts) for side in ("customer", "agent")]
    if not all(found):
        return []
    question, answer = (about.pop(groups[0][0]) for groups in found)
    if not isinstance(sample, dict):
        return [[question, answer]]
    names = flat(sample)
    role, text, customer, agent = (
        next(iter(ranked(field, names)), [field])[0]
        for field in ("role", "text", "customer", "agent")
    )
    if agent in sample:
        return [{customer: question, agent: answer}]
    return [{role: "user", text: question}, {role: "assistant", text: answer}]


def _with_outsiders(rows: list[dict[str, Any]], about: dict[str, Any]) -> list[dict[str, Any]]:
    """Add messages kept beside the list: a ticket's opening one before, an API's answer after."""
    if not any(isinstance(value, dict | list) for value in about.values()) and not ranked(
        "text", about
    ):
        return rows
    names = list(dict.fromkeys(name for row in rows for name in row))
    role, text = ([n for group in ranked(f, names) for n in group] for f in ("role", "text"))
    said = {as_text(row.get(name)) for row in rows for name in text}

    def is_new(row: dict[str, Any]) -> bool:
        fits = any(row.get(name) for name in role)
        return fits and any(row.get(name) and as_text(row[name]) not in said for name in text)

    for key, value in list(about.items()):
        if folded(key) in NAMES["answers"]:
            answers = list(_answers(value))
            rows = rows + answers
        elif answers := [flat(value)] if isinstance(value, dict) and is_new(flat(value)) else []:
            rows = answers + rows
        if answers:
            del about[key]
    own = {name: x for name, x in flat(about).items() if name in names}
    return [own, *rows] if is_new(own) else rows


def _answers(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        yield from (row for item in value for row in _answers(item))
    elif isinstance(value, dict) and (
        "role" in value or folded(value.get("type")) in NAMES["call_types"]
    ):
        yield flat(value)
    elif isinstance(value, dict):
        yield from _answers(
            value.get("choices", [])[:1] or value.get("message") or value.get("output")
        )


def from_convokit(values: Sequence[tuple[str, Any]], metas: Any, source: str) -> Table:
    """utterances.jsonl, with what conversations.json says about each dialog."""
    rows, numbers, records = [], dict[str, int](), list[Record]()
    for where, value in values:
        row = flat(value) if isinstance(value, dict) else {}
        if (name := row.pop("root", None) or row.pop("conversation_id", None)) is None:
            raise ReadError(f"{source}, {where}: no conversation_id in {value!r:.60}. Correct it.")
        if (name := as_text(name)) not in numbers:
            numbers[name], about = len(records), metas.get(name, {})
            records.append(Record(name, about.get("meta", about), f"conversation {name!r}"))
        rows.append(row | {"text": row.get("text") or "", RECORD: numbers[name]})
    return from_rows(rows, source, records=records)
