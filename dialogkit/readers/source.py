"""What all readers share: a file's text, errors that say where, and the names of roles."""

import codecs
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dialogkit._support import PathName

_CUSTOMER = "customer user client human seeker enduser visitor caller 客户 顾客 用户"
_AGENT = (
    "agent assistant bot gpt helpdesk support recommender system chatbot operator 客服 "
    "supportagent supportbot humanagent liveagent virtualagent customersupport customerservice"
)
_ROLES = dict.fromkeys(_CUSTOMER.split(), "customer") | dict.fromkeys(_AGENT.split(), "agent")
_ROLES["tool"] = "tool"
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_TITLED = re.compile(r"(agent)\s+[^\W\d_]{2}.*|(\w+)\s*\(.+\)", re.IGNORECASE)


class ReadError(ValueError):
    """A file that cannot be read as it is. The message says where, why, and what to do."""


def folded(name: object) -> str:
    """A name without its case, spaces and punctuation.

    >>> folded(" Ticket_ID: ")
    'ticketid'
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def numbered(names: Iterable[str]) -> Iterator[str]:
    """The names, with a repeated one as "name (2)", so that nothing is lost under it."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def usual_role(name: str) -> str:
    """Either "customer" or "agent" if the name means one of those, else the name itself.

    >>> [usual_role(name) for name in ("USER", "Agent Smith", "Client (Ana)", "Dana")]
    ['customer', 'agent', 'customer', 'Dana']
    """
    titled = _TITLED.fullmatch(name.strip())
    return _ROLES.get(folded(titled[1] or titled[2] if titled else name), name.strip())


def read_text(path: PathName, encoding: str | None = None) -> str:
    """The file's text: UTF-8, unless a byte-order mark or `encoding` says otherwise."""
    import webencodings

    codec = webencodings.Encoding(encoding or "utf-8", codecs.lookup(encoding or "utf-8"))
    try:
        text: str = webencodings.decode(Path(path).read_bytes(), codec, errors="strict")[0]
    except UnicodeError as error:
        raise ReadError(
            f"{path} is not {codec.name} text ({error}). Save it as UTF-8, or name its "
            'encoding, such as encoding="cp1252" for a CSV from Excel on Western Windows.'
        ) from error
    if not text or text.isspace():
        raise ReadError(f"{path} is empty. Export it again.")
    if text.count("\0", 0, 200) > 10:
        raise ReadError(f"{path} is not text in {codec.name}. Check the file, or pass encoding=.")
    return text


def lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves U+2028 and its like inside the line."""
    return unix(text).split("\n")


def unix(text: str) -> str:
    """The text with the line ends of Windows and old Macs as plain ones."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_json(path: PathName, encoding: str | None = None) -> Any:
    """The file's one JSON value."""
    (_, value), *more = json_values(read_text(path, encoding), path)
    if more:
        raise ReadError(f"{path}, {more[0][0]}: a second JSON value. Pass the right format=.")
    return value


def json_values(text: str, path: PathName) -> list[tuple[str, Any]]:
    """The one value of JSON, or the many of JSON Lines, each with the line where it begins."""
    decoder, values = json.JSONDecoder(), []
    line, counted, end = 1, 0, 0
    while start := _NOT_SPACE.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            raise ReadError(
                f"{path}, line {getattr(error, 'lineno', line)}: not valid JSON "
                f"({getattr(error, 'msg', error)}). If the file was cut short, get it again; "
                "if it is not JSON, pass the right format=."
            ) from error
        values.append((f"line {line}", value))
    if not values:
        raise ReadError(f"{path} is empty. Export it again.")
    return values


@contextmanager
def located(path: PathName, where: str, kind: str) -> Iterator[None]:
    """Turn whatever goes wrong inside one record into a `ReadError` that names it."""
    try:
        yield
    except ReadError:
        raise
    except (KeyError, IndexError, TypeError, AttributeError, OverflowError) as error:
        found = f"no field {error}" if isinstance(error, KeyError) else str(error)
        raise ReadError(
            f"{path}, {where}: not in the {kind} format ({found}). "
            "Correct it, or pass the right format=."
        ) from error
    except ValueError as error:
        raise ReadError(f"{path}, {where}: {error}") from error


def entries(data: Any, shape: type, path: PathName, kind: str) -> Iterator[tuple[str, Any]]:
    """The keys and values of a JSON object, or the numbers (from 1) and items of a list."""
    if not isinstance(data, shape) or not data:
        expected = "an object keyed by dialog id" if shape is dict else "a list of dialogs"
        raise ReadError(
            f"{path} holds no {kind} dialogs: expected {expected}, found {data!r:.40}. "
            "Check the file, or pass the right format=."
        )
    items: Any = data
    return iter(items.items()) if shape is dict else ((str(n), x) for n, x in enumerate(items, 1))


def as_text(cell: object) -> str:
    """Returns a `cell` as its spreadsheet shows it: the number 7.0 is "7", and None is ""."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)
