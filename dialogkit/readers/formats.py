"""`read`: from a path or a DataFrame to a corpus, or to an error with a call that would work."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from dialogkit._support import PathName, check_choice
from dialogkit.dialogs import Corpus, Dialog
from dialogkit.readers import ntcir, research
from dialogkit.readers.source import PACKED, ReadError, read_text, unix, unpack
from dialogkit.readers.vocabulary import Columns, folded

if TYPE_CHECKING:
    import pandas as pd

    from dialogkit.readers.build import Options

_RESEARCH = {
    "sgd": research.read_sgd, "iard": research.read_iard, "uss": research.read_uss,
    "msdialog": research.read_msdialog, "stc3": ntcir.read_stc3,
}  # fmt: skip
FORMATS = ("table", "chat", "transcript", "convokit", *_RESEARCH)
_BY_SUFFIX = dict.fromkeys(("csv", "tsv", "xlsx", "parquet"), "table") | {"txt": "transcript"}
_BY_SUFFIX |= dict.fromkeys(("json", "jsonl", "sharegpt"), "chat") | {"dch2": "stc3"}


def read(
    path_or_dataframe: PathName | pd.DataFrame,
    *,
    format: str | None = None,
    columns: Columns | None = None,
    roles: Mapping[str, str] | None = None,
    ratings: str | Iterable[str] | Mapping[str, Sequence[str]] | None = None,
    scale: Iterable[float] | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Returns the dialogs in `path_or_dataframe`: a file, a folder, an archive or a DataFrame.

    format: one of `FORMATS`, where the content does not tell.
    columns: the names of "id", "role", "text", "turn", "time" or "acts", where they are not the
        usual ones: {"role": "author.kind"}. A row for each exchange has "customer" and "agent".
        Replies have "message_id" and "parent". None ignores a field.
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
        format = _BY_SUFFIX.get(folded(format), folded(format))
        check_choice("format", format, FORMATS)
    given: dict[str, Any] = {"format": format, "columns": columns, "roles": roles}
    given |= {
        "ratings": ratings,
        "scale": None if scale is None else tuple(scale),
        "encoding": encoding,
    }
    try:
        return _read(path_or_dataframe, **given)
    except ReadError as error:
        if error.arguments:
            error.arguments = _remedy(path_or_dataframe, given, error.arguments)
            is_path = isinstance(path_or_dataframe, str | PathLike)
            listed = [_literal(str(path_or_dataframe)) if is_path else "frame"]
            listed += [f"{name}={_literal(value)}" for name, value in error.arguments.items()]
            error.args = (f"{error.problem} Try:\n    dk.read({', '.join(listed)})",)
        raise


def _remedy(source: Any, given: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """Try the suggested arguments, and add whatever else they turn out to need."""
    for _ in range(4):
        columns = {**(given["columns"] or {}), **more.get("columns", {})} or None
        given = given | more | {"columns": columns}
        try:
            _read(source, **given)
            break
        except ReadError as error:
            if error.arguments in ({}, more):
                break
            more = error.arguments
    return {name: value for name, value in given.items() if value is not None}


def _literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(x)}" for k, x in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _read(source: Any, format: str | None, **given: Any) -> Corpus:
    import pandas as pd

    from dialogkit.readers import build, fields, frames, ratings, roles, sheets

    own = getattr(source, "attrs", {}).get("dialogkit", {})
    options = build.Options(
        fields.checked(given["columns"]),
        roles.checked(given["roles"]),
        ratings.by_score(given["ratings"]),
        Corpus([], scale=given["scale"]).scale,
        given["encoding"],
    )
    if isinstance(source, str | PathLike):
        return _read_path(Path(source).expanduser(), format, options)
    if not isinstance(source, pd.DataFrame):
        raise TypeError(f"read takes a path or a DataFrame, not {type(source).__name__}.")
    if not options.columns and frames.is_own(source):
        return build.rebuilt(frames.from_own(source), "DataFrame", options)
    corpus = build.build(sheets.from_frame(source, "DataFrame"), options)
    return Corpus(corpus, corpus.name, corpus.scale or own.get("scale"), corpus.notes)


def _read_path(path: Path, format: str | None, options: Options) -> Corpus:
    from dialogkit.readers import build, files

    if not path.exists():
        raise FileNotFoundError(f"There is no {path} (looked from {Path.cwd()}). Check the path.")
    if path.suffix.lower() not in PACKED or path.is_dir():
        found = format if format in _RESEARCH else files.load(path, format, options)
        if isinstance(found, str):
            return build.rebuilt(_RESEARCH[found](path, options.encoding), str(path), options)
        return build.build(found, options)
    with TemporaryDirectory() as folder:  # which only its owner can read
        inside = unpack(path, Path(folder))
        try:
            if inside.suffix.lower() in PACKED:
                raise ReadError(f"{path} holds another archive. Unpack it first.")
            corpus = _read_path(inside, format, options)
        except ReadError as error:
            raise ReadError(error.problem.replace(folder, str(path)), **error.arguments) from None
    corpus.name = Path(path.stem).stem
    return corpus


def read_table(
    path: PathName, *headers: Iterable[str], encoding: str | None = None
) -> pd.DataFrame:
    """Returns the cells of the CSV file or workbook at `path`, indexed by their row numbers.

    headers: the header is the first row that has all the names in any one of these.
    encoding: as for `read`.
    """
    from dialogkit.readers import sheets

    def is_header(row: set[str]) -> int:
        return any(row >= set(map(folded, names)) for names in headers)

    if Path(path).suffix.lower() in sheets.WORKBOOKS:
        return sheets.from_file(Path(path), is_header).frame
    return sheets.from_text(read_text(path, encoding), str(path), is_header).frame


def typed(text: str) -> Dialog:
    """Returns one dialog, with the id "query", from a transcript typed into `text`.

    >>> [turn.text for turn in typed("Customer: Can you call at\\n10:30 tomorrow?\\nAgent: Yes.")]
    ['Can you call at\\n10:30 tomorrow?', 'Yes.']
    """
    from dialogkit.readers import build, table, transcripts

    texts = [(table.Record("query", {}, "as typed"), unix(text))]
    found = transcripts.from_texts(texts, "The typed transcript", (), whole=True)
    return Dialog(
        "query", tuple(t for dialog in build.build(found, build.Options({})) for t in dialog)
    )
