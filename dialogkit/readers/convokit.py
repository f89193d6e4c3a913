"""A ConvoKit folder. Only its JSON is read: its pickles could run code."""

from pathlib import Path
from typing import Any

from dialogkit.dialogs import Turn
from dialogkit.readers.options import Draft, Options
from dialogkit.readers.sheets import as_text
from dialogkit.readers.source import json_values, located, read_json, read_text


def drafts(path: Path, options: Options, encoding: str | None = None) -> list[Draft]:
    """Turns are in order of time; where a time is missing, each reply follows what it answers."""
    file = path / "utterances.jsonl" if path.is_dir() else path
    threads: dict[str, list[tuple[dict[str, Any], Turn]]] = {}
    for where, record in json_values(read_text(file, encoding), file):
        with located(file, where, "ConvoKit"):
            speaker = as_text(record["user"] if "user" in record else record["speaker"])
            text = "" if record["text"] is None else as_text(record["text"])
            turn = Turn(options.role(speaker), text, meta={"speaker": speaker})
            name = record["root"] if "root" in record else record["conversation_id"]
            threads.setdefault(as_text(name), []).append((record, turn))

    about = file.with_name("conversations.json")
    metas = read_json(about, encoding) if about.exists() else {}
    found = []
    for name, thread in threads.items():
        with located(file, f"conversation {name!r}", "ConvoKit"):
            meta = metas.get(name, {})
            turns = [thread[i][1] for i in _order([record for record, _ in thread])]
            found.append(Draft(name, turns, meta.get("meta", meta), f"conversation {name!r}"))
    return found


def _order(records: list[dict[str, Any]]) -> list[int]:
    position = {record["id"]: i for i, record in enumerate(records)}
    parents = [position.get(r.get("reply-to", r.get("reply_to"))) for r in records]
    order: dict[int, None] = {}
    for start in range(len(records)):
        chain: dict[int, None] = {}
        i: int | None = start
        while i is not None and i not in order and i not in chain:
            chain[i], i = None, parents[i]
        order.update(dict.fromkeys(reversed(chain)))
    times = [record.get("timestamp") for record in records]
    if any(time in (None, "") for time in times):
        return list(order)
    numeric = all(str(time).replace(".", "", 1).isdigit() for time in times)
    return sorted(order, key=lambda i: float(str(times[i])) if numeric else str(times[i]))
