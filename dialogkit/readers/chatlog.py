"""Chat logs: `messages` with a role and content, or ShareGPT's `conversations`."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from dialogkit.dialogs import Turn
from dialogkit.readers.options import Draft, Options
from dialogkit.readers.sheets import as_text
from dialogkit.readers.source import folded, located

LISTS = ("messages", "conversations", "conversation", "turns")
_IDS = ("conversationid", "dialogid", "chatid", "ticketid", "threadid", "sessionid", "id")
_SPEAKERS, _CONTENTS = ("role", "from", "speaker", "sender"), ("content", "value", "text", "parts")
_SPECIAL = {"model": "agent", "functioncall": "agent", "function": "tool", "observation": "tool"}


def is_message(item: Any) -> bool:
    """Whether a JSON value is one message, as against a dialog."""
    return isinstance(item, dict) and any(key in item for key in _SPEAKERS) and not list_key(item)


def list_key(record: dict[str, Any]) -> str | None:
    """The field that holds a dialog's messages."""
    return next((key for key in LISTS if isinstance(record.get(key), list | tuple)), None)


def drafts(
    records: Iterable[tuple[str, Any]], source: str, options: Options, prefix: str = ""
) -> Iterator[Draft]:
    """A record is a dialog or a bare list of messages. One with no id is numbered from 1."""
    for number, (where, record) in enumerate(records, 1):
        with located(source, where, "chat log"):
            record = {"messages": record} if isinstance(record, list) else record
            if (key := list_key(record)) is None:
                raise TypeError(f"no list of messages among {list(record)[:8]}")
            turns = [turn for message in record[key] for turn in _turns(message, options)]
            meta = {name: value for name, value in record.items() if name != key}
            for nested in ("meta", "metadata"):
                if isinstance(meta.get(nested), dict):
                    meta = meta.pop(nested) | meta
            named = {folded(name): name for name, value in meta.items() if value not in (None, "")}
            ids = (as_text(meta.pop(named[name])) for name in _IDS if name in named)
            yield Draft(next(ids, f"{prefix}{number}"), turns, meta, where)


def _turns(message: dict[str, Any], options: Options) -> list[Turn]:
    speaker = next((message[key] for key in _SPEAKERS if message.get(key)), None)
    if not isinstance(speaker, str):
        raise TypeError(f"a message has no role: {message!r:.60}")
    if folded(speaker) in ("system", "developer") and speaker.casefold() not in options.roles:
        options.notes["system prompts, left out"] += 1
        return []
    calls = [call.get("function") or call for call in message.get("tool_calls") or ()]
    calls += [message["function_call"]] if message.get("function_call") else []
    if not calls and not any(key in message for key in _CONTENTS):
        raise TypeError(f"a message has no content: {message!r:.60}")
    role = options.role(_SPECIAL.get(folded(speaker), speaker))
    said = (message[key] for key in (*_CONTENTS, "refusal") if message.get(key) is not None)
    content: Any = next(said, [])

    texts, others = [], []
    for part in content if isinstance(content, list | tuple) else [content]:
        if not isinstance(part, dict):
            texts.append(as_text(part))
        elif part.get("type") == "tool_use":
            calls.append(part)
        elif part.get("type") == "tool_result":
            others += _turns({"role": "tool", "content": part.get("content")}, options)
        elif isinstance(text := part.get("text") or part.get("refusal"), str):
            texts.append(text)
        elif role == "tool":
            texts.append(_spelled(part))
        else:
            options.notes["parts that are not text, left out"] += 1
    text = "\n".join(texts)
    if not (texts or calls or others):
        options.notes["messages with no text, left out"] += 1
    spoken = [Turn(role, text)] if text or (texts and not calls and not others) else []
    called = [f"{c['name']}({_spelled(c.get('arguments') or c.get('input') or '')})" for c in calls]
    return others + spoken + [Turn(role, call, meta={"tool_call": True}) for call in called]


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
