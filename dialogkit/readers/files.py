"""What a file or a folder holds, and the table of its messages."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from dialogkit.readers import captions, fields, records, research, sheets, transcripts
from dialogkit.readers.build import Options
from dialogkit.readers.source import ReadError, json_values, numbered, read_json, read_text
from dialogkit.readers.table import OWN, RECORD, Record, Table, each, objects
from dialogkit.readers.vocabulary import folded, ranked

_SUFFIXES = {
    "transcript": (".txt", ".md", ".log", ".vtt", ".srt"),
    "chat": (".json", ".jsonl", ".ndjson"),
    "table": (".csv", ".tsv", *sheets.WORKBOOKS, *sheets.PARQUET),
}
_UNREAD = {".pdf", ".doc", ".docx", ".numbers", ".pkl", ".p", ".png", ".jpg", ".tar", ".zip"}
_UNREAD |= {".eml", ".mbox", ".msg", ".html", ".htm", ".xml", ".rtf"}


def load(path: Path, format: str | None, options: Options) -> Table | str:
    """The table of messages; or the name of a research format, which has a reader of its own."""
    utterances = path / "utterances.jsonl" if path.is_dir() else path
    if utterances.exists() and (format == "convokit" or utterances.name == "utterances.jsonl"):
        about = utterances.with_name("conversations.json")  # its pickles could run code
        metas = read_json(about, options.encoding) if about.exists() else {}
        values = json_values(read_text(utterances, options.encoding), utterances)
        return records.from_convokit(values, metas, str(path))
    if not path.is_dir():
        return _file(path, format, options)
    return (
        "sgd"
        if not format and any(path.rglob("dialogues_*.json"))
        else _folder(path, format, options)
    )


def _file(path: Path, format: str | None, options: Options, name: str = "") -> Table | str:
    source, suffix = str(path), path.suffix.lower()
    is_header = partial(fields.header_mark, columns=options.columns)
    if suffix in _UNREAD:
        raise ReadError(f"{path}: {suffix} files are not read. Save it as CSV, XLSX, JSON or text.")
    if suffix in sheets.WORKBOOKS + sheets.PARQUET:
        return sheets.from_file(path, is_header)
    text = read_text(path, options.encoding)
    is_json = suffix in _SUFFIXES["chat"] or re.match(r"\s*(\{\s*[\"}]|\[\s*[\[{\]])", text)
    if is_json and format != "transcript":
        values = json_values(text, path)
        known = None if options.columns or name else research.recognised(values[0][1])
        return known or records.from_json(values, source, options.columns)
    if not format and re.match(r"\s*(USER|SYSTEM)\t", text) and "\tOVERALL\t" in text:
        return "uss"
    mark, line, _ = sheets.find_header(text, is_header)
    if format == "table" or (
        not format and (suffix in (".csv", ".tsv") or mark > 2 or (mark and not line))
    ):
        return sheets.from_text(text, source, is_header)
    record = Record(name or "1", {}, name or "its cues")
    if captions.CUE.search(text[:5_000]):
        return captions.from_captions(text, record, source)
    return transcripts.from_texts([(record, text)], source, set(options.roles or ()), bool(name))


def _folder(folder: Path, format: str | None, options: Options) -> Table | str:
    """The files of whichever kind it has most of. Missing ids come from file names."""
    inside = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    files = sorted(
        n for n in inside if not any(p.startswith((".", "__MACOSX", "~$")) for p in n.parts)
    )
    usable = [name for name in files if name.stem.lower() not in ("readme", "license", "licence")]
    kinds = {
        kind: [n for n in usable if n.suffix.lower() in own] for kind, own in _SUFFIXES.items()
    }
    chosen = kinds.get(format, []) if format else max(kinds.values(), key=len)
    if not chosen:
        raise ReadError(f"{folder} holds no transcripts, chat logs or tables. Check the path.")
    tables: dict[Path, Table] = {}
    people: dict[Any, Any] = {}
    for name in chosen:
        stem = name.with_suffix("").as_posix()
        if chosen is kinds["chat"]:  # an export also lists its users, its settings and so on
            data = [
                value for _, value in json_values(read_text(folder / name, options.encoding), name)
            ]
            if stem == "users" and isinstance(data[0], list):
                people = {
                    user.get("id"): user.get("name") for user in data[0] if type(user) is dict
                }
            if not records.holds_messages(data, options.columns):
                continue
        if isinstance(table := _file(folder / name, format, options, stem), Table):
            tables[name] = table
    if not tables:  # the largest file will show what fields there are
        file = max((folder / name for name in chosen), key=lambda file: file.stat().st_size)
        return _file(file, format, options)
    joined = _joined(tables, str(folder), chosen is kinds["chat"], options)
    joined.notes["other files, not read"] += len(files) - len(tables)
    if people and "user" in joined.frame:
        joined["user name"] = each(people.get, joined.texts("user"))
    return joined


def _joined(tables: dict[Path, Table], source: str, is_json: bool, options: Options) -> Table:
    """A file with no ids is one dialog, and so are a channel's files of each day."""
    frames, places, found = [], dict[str, int](), list[Record]()
    has_ids = (options.columns.get("id") or ranked("id", t.names) for t in tables.values())
    sheets_with_ids = not is_json and all(has_ids)
    spelling: dict[str, str] = {}  # "Ticket ID" in one file is ticket_id in another
    for name, table in tables.items():
        stem = name.with_suffix("").as_posix()
        if table.records:
            table[RECORD] = table[RECORD] + len(found) if len(table) else objects([])
            prefix = f"{stem}/" * is_json
            found += (Record(prefix + r.name, r.about, f"{name}, {r.where}") for r in table.records)
        elif not sheets_with_ids:
            dated = re.fullmatch(r"\d{4}-\d\d-\d\d", name.stem) and name.parent.name
            key = name.parent.as_posix() if dated else stem + "/1" * is_json
            if places.setdefault(key, len(found)) == len(found):
                found.append(Record(key, {}, str(name)))
            table[RECORD] = objects([places[key]] * len(table))
        renamed = [spelling.setdefault(n if n in OWN else folded(n), n) for n in table.frame]
        frames.append(table.frame.set_axis(list(numbered(renamed)), axis=1))
    frame = pd.concat(frames).astype(object)
    notes = sum((table.notes for table in tables.values()), Counter[str]())
    ordered = all(table.ordered for table in tables.values())
    return Table(frame.where(frame.notna(), None), source, found, notes, ordered)
