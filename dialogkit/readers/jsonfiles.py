"""What a JSON file holds: a research corpus, dialogs, one dialog, or the rows of a table."""

from typing import Any

from dialogkit.readers import chatlog
from dialogkit.readers.columns import Layout
from dialogkit.readers.source import folded


def research_format(data: Any) -> str | None:
    """By the fields of the first dialog."""
    items = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    first = next(iter(items), None)
    if not isinstance(first, dict):
        return None
    if isinstance(data, dict):
        return "iard" if "dialogue_info" in first else "msdialog" if "utterances" in first else None
    turns = first.get("turns")
    if isinstance(turns, list) and turns and isinstance(turns[0], dict):
        return "sgd" if "utterance" in turns[0] else "stc3" if "utterances" in turns[0] else None
    return None


def records(values: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """The lines of JSON Lines; or the items of a JSON file's list, also inside a wrapper."""
    data = values[0][1]
    if len(values) > 1:
        return values
    if isinstance(data, dict):
        lists = [value for value in data.values() if isinstance(value, list) and value]
        if len(lists) != 1 or not isinstance(lists[0][0], dict) or is_one_dialog(lists[0]):
            return values
        data = lists[0]
    if not isinstance(data, list) or is_one_dialog(data):
        return values
    return [(f"record {number}", record) for number, record in enumerate(data, 1)]


def is_one_dialog(items: list[Any]) -> bool:
    """Messages that do not each name their conversation are one dialog."""
    if not items or not chatlog.is_message(items[0]):
        return False
    return not Layout().names("id", {folded(key) for key in items[0]} - {"id"})


def is_table(items: list[Any], layout: Layout) -> bool:
    """Whether each record is one message, with the id of its dialog."""
    flat = all(isinstance(item, dict) and not chatlog.list_key(item) for item in items)
    return bool(items and flat and layout.mark({folded(key) for key in items[0]}))
