"""`read`: tell what a file or folder holds, and hand it to that format's reader."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialogkit._support import check_choice
from dialogkit.dialogs import Corpus
from dialogkit.readers import chatlog, convokit, jsonfiles, sheetfiles, sheets, transcript
from dialogkit.readers.columns import Columns, Layout
from dialogkit.readers.iard import read_iard
from dialogkit.readers.msdialog import read_msdialog
from dialogkit.readers.ntcir import read_stc3
from dialogkit.readers.options import Draft, Options, Ratings
from dialogkit.readers.sgd import read_sgd
from dialogkit.readers.source import PathName, ReadError, folded, json_values, numbered, read_text
from dialogkit.readers.uss import read_uss

if TYPE_CHECKING:
    import pandas as pd

_RESEARCH = {
    "sgd": read_sgd, "iard": read_iard, "uss": read_uss, "msdialog": read_msdialog,
    "stc3": read_stc3,
}  # fmt: skip
FORMATS = ("table", "chat", "transcript", "convokit", *_RESEARCH)
_SYNONYMS = dict.fromkeys(("csv", "tsv", "xlsx", "parquet"), "table") | {"dch2": "stc3"}
_SYNONYMS |= dict.fromkeys(("json", "jsonl", "sharegpt"), "chat") | {"txt": "transcript"}
_TEXTS, _LOGS = (".txt", ".md", ".log"), (".json", ".jsonl", ".ndjson")
_UNREAD = (".xls", ".ods", ".zip", ".gz", ".pdf", ".doc", ".docx", ".pkl", ".p", ".png", ".jpg")


def read(
    path_or_dataframe: PathName | pd.DataFrame,
    *,
    format: str | None = None,
    columns: Columns | None = None,
    roles: Mapping[str, str] | None = None,
    ratings: Ratings | None = None,
    scale: Iterable[float] | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Read a table, chat log, transcript, ConvoKit folder or research corpus.

    format: one of `FORMATS`, where the content does not tell.
    columns: a table's headers for "id", "role", "text", "turn", "time" or "acts", where they are
        not the usual ones: {"text": "Body"}. None ignores a field.
    roles: speakers' roles: {"Dana": "agent", "*": "customer"}, where "*" is every other name.
    ratings: the columns or fields that hold votes: ["csat"], or {"A": ["rater 1", "rater 2"]}.
    scale: the values that a vote can take: (1, 2, 3, 4, 5).
    encoding: for text that is not UTF-8 and has no byte-order mark, such as "cp1252".

    Whatever is dropped or merged is counted in `corpus.notes`. See docs/your-data.md.

    >>> from dialogkit import datasets
    >>> read(datasets.sample("transcript.txt"))
    <Corpus 'transcript': 2 dialogs; 7 turns; lines joined to the turn above: 2>
    """
    if format is not None:
        format = _SYNONYMS.get(folded(format), folded(format))
        check_choice("format", format, FORMATS)
    layout, options = Layout(columns), Options(roles, ratings, scale)
    if not isinstance(path_or_dataframe, str | PathLike):
        return _frame(path_or_dataframe, layout, options)
    path = Path(path_or_dataframe).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no {path} (looked from {Path.cwd()}). Check the path.")
    format = format or (_folder_format(path) if path.is_dir() else None)
    if format in _RESEARCH:
        return options.applied(_RESEARCH[format](path, encoding), str(path))
    if format == "convokit" or path.name.lower() == "utterances.jsonl":
        return options.corpus(convokit.drafts(path, options, encoding), str(path))
    if path.is_dir():
        return _folder(path, format, options, encoding)
    return _file(path, format, layout, options, encoding)


def _frame(frame: Any, layout: Layout, options: Options) -> Corpus:
    import pandas as pd

    from dialogkit.readers import frames

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"read takes a path or a DataFrame, not {type(frame).__name__}.")
    if not layout.given and frames.is_own(frame):
        return options.applied(frames.from_own(frame), "DataFrame")
    options.scale = options.scale or frame.attrs.get("dialogkit", {}).get("scale")
    return _table(sheets.from_frame(frame, "DataFrame"), layout, options)


def _table(sheet: sheets.Sheet, layout: Layout, options: Options) -> Corpus:
    from dialogkit.readers.table import read_table

    lists = (sheet.columns[name].values[:1] for name in chatlog.LISTS if name in sheet.columns)
    if not any(isinstance(cell, tuple) for cells in lists for cell in cells):
        return read_table(sheet, layout, options)
    rows = zip(
        sheet.rows, *(column.cells for column in sheet.columns.values()), strict=True
    )  # a chat log, one dialog to a row
    records = ((f"row {n}", dict(zip(sheet.columns, cells, strict=True))) for n, *cells in rows)
    return _chats(chatlog.drafts(records, sheet.source, options), sheet.source, options)


def _file(
    path: Path, format: str | None, layout: Layout, options: Options, encoding: str | None
) -> Corpus:
    source, suffix = str(path), path.suffix.lower()
    if suffix in _UNREAD:
        raise ReadError(f"{path}: {suffix} files are not read. Save it as CSV, XLSX, JSON or text.")
    if suffix in sheetfiles.BINARY:
        return _table(sheetfiles.read_sheet(path, layout.mark), layout, options)
    text = read_text(path, encoding)
    format = format or _text_format(text, suffix, layout)
    if format == "table":
        return _table(sheetfiles.from_text(text, source, layout.mark), layout, options)
    if format == "transcript":
        return options.corpus(transcript.drafts(text, source, options), source)
    if format == "chat":
        values = json_values(text, path)
        if (format := jsonfiles.research_format(values[0][1])) is None:
            return _json(jsonfiles.records(values), source, layout, options)
    return options.applied(_RESEARCH[format](path, encoding), source)


def _text_format(text: str, suffix: str, layout: Layout) -> str:
    if suffix in _LOGS or re.match(r"\s*(\{\s*[\"}]|\[\s*[\[{\]])", text):
        return "chat"
    if re.match(r"\s*(USER|SYSTEM)\t", text) and "\tOVERALL\t" in text:
        return "uss"
    if suffix in (".csv", ".tsv") or sheetfiles.find_header(text, layout.mark)[0] == 3:
        return "table"
    return "transcript"


def _json(records: list[tuple[str, Any]], source: str, layout: Layout, options: Options) -> Corpus:
    import pandas as pd

    items = [record for _, record in records]
    if not layout.given and jsonfiles.is_one_dialog(items):
        records = [("its lines", items)]
    elif jsonfiles.is_table(items, layout):
        return _table(sheets.from_frame(pd.DataFrame(items, dtype=object), source), layout, options)
    return _chats(chatlog.drafts(records, source, options), source, options)


def _chats(drafts: Iterable[Draft], source: str, options: Options) -> Corpus:
    """A log may use an id twice. Both dialogs are kept, the second as "id (2)"."""
    found = list(drafts)
    for k, name in enumerate(numbered([draft.id for draft in found])):
        if name != found[k].id:
            options.notes["repeated ids, numbered"] += 1
            found[k] = found[k]._replace(id=name)
    return options.corpus(found, source)


def _folder_format(folder: Path) -> str | None:
    if (folder / "utterances.jsonl").exists():
        return "convokit"
    return "sgd" if any(folder.rglob("dialogues_*.json")) else None


def _folder(folder: Path, format: str | None, options: Options, encoding: str | None) -> Corpus:
    """Transcripts or chat logs, whichever the folder has more of. Ids come from file names."""
    names = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    files = sorted(name for name in names if not any(p.startswith(".") for p in name.parts))
    usable = [name for name in files if name.stem.lower() not in ("readme", "license", "licence")]
    texts, logs = ([n for n in usable if n.suffix.lower() in kind] for kind in (_TEXTS, _LOGS))
    chosen = {"transcript": texts, "chat": logs, None: max(texts, logs, key=len)}.get(format)
    if not chosen:
        raise ReadError(
            f"{folder} holds no transcripts (.txt), chat logs (.json, .jsonl) or ConvoKit "
            "utterances.jsonl. For a table, pass the path of the file itself."
        )
    options.notes["other files, not read"] += len(files) - len(chosen)
    found: list[Draft] = []
    for name in chosen:
        file, stem = folder / name, name.with_suffix("").as_posix()
        text = read_text(file, encoding)
        if chosen is texts:
            found += transcript.drafts(text, str(file), options, stem)
        else:
            found += chatlog.drafts(
                jsonfiles.records(json_values(text, file)), str(file), options, f"{stem}/"
            )
    return _chats(found, str(folder), options)
