"""The command line: dialogkit report tickets.csv"""

import argparse
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dialogkit as dk
from dialogkit._support import unused


def parser() -> argparse.ArgumentParser:
    """The options are those of `read` and `analyze`."""
    top = argparse.ArgumentParser("dialogkit", description="Analyse an export of conversations.")
    about = "Write one HTML file: what people ask about, how each kind goes, and what to read."
    add = (
        top.add_subparsers(required=True)
        .add_parser("report", help=about, description=about)
        .add_argument
    )
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add("path", type=Path, help="a file, a folder or an archive")
    add("-o", "--output", type=Path, help="the report; by default a new file, NAME-report.html")
    add("--csv", nargs="?", const="", help="also write each dialog's kind, ending and reasons")
    add("--group", metavar="COLUMN", help="compare the dialogs by its values")
    add("--outcome", metavar="COLUMN", help="what tells how a dialog went; by default its rating")
    add("--bad", metavar="VALUE", help="the outcome's bad values", **several)
    add("--encoder", choices=dk.encoders.NAMES, help="by default chosen by size and language")
    add("--no-mask", action="store_true", help="show personal details")
    add("--columns", metavar="FIELD=NAME", type=_pair, help="text=Body; id= for none", **several)
    add("--roles", metavar="NAME=ROLE", type=_pair, help="Dana=agent '*=customer'", **several)
    add("--ratings", metavar="COLUMN", help="the columns that hold ratings", **several)
    add("--scale", metavar="VOTE", type=float, help="every possible rating: 1 2 3 4 5", **several)
    add("--format", help="table, chat, transcript and so on, where the content does not tell")
    add("--encoding", help="for text that is not UTF-8, such as cp1252")
    return top


def _pair(text: str) -> tuple[str, str | None]:
    name, sign, value = text.rpartition("=")
    if not sign:
        raise argparse.ArgumentTypeError(f"{text!r} needs an = sign")
    return name, value or None


def as_flags(message: str) -> str:
    """A message that names arguments, with flags in their place.

    >>> as_flags('Pass encoding="cp1252", or columns={"text": "Body"}, or roles=.')
    'Pass --encoding cp1252, or --columns text=Body, or --roles.'
    """

    def flag(match: re.Match[str]) -> str:
        values = re.findall(r"""["']([^"']*)["'](?:: "([^"]*)")?""", match[2] or "")
        return shlex.join([f"--{match[1]}", *("=".join(filter(None, pair)) for pair in values)])

    names = "columns|roles|ratings|scale|encoding|encoder|format|outcome|bad"
    return re.sub(rf"""\b({names})=(\{{.*?\}}|\[.*?\]|"[^"]*"|'[^']*')?""", flag, message)


def _suggestion(path: Path, arguments: dict[str, Any]) -> str:
    words = ["dialogkit", "report", str(path)]
    for name, value in arguments.items():
        listed = [f"{k}={x or ''}" for k, x in value.items()] if isinstance(value, dict) else value
        words += [f"--{name}", *([listed] if isinstance(listed, str) else map(str, listed))]
    return shlex.join(words)


def main(arguments: Sequence[str] | None = None) -> None:
    """Read, analyse and write. Only the paths of what was written go to standard output."""
    given = parser().parse_args(arguments)
    options = {n: getattr(given, n) for n in ("ratings", "scale", "format", "encoding")}
    options |= {n: dict(getattr(given, n)) for n in ("columns", "roles") if getattr(given, n)}
    try:
        table = Path(given.csv) if given.csv else None
        if any(p and p.exists() and p.samefile(given.path) for p in (given.output, table)):
            raise ValueError(f"That would overwrite {given.path}. Choose another name.")
        corpus = dk.read(given.path, **options)
        print(f"Read {repr(corpus)[1:-1]}. Analysing…", file=sys.stderr)
        found = dk.analyze(
            corpus, group=given.group, outcome=given.outcome, bad=given.bad, encoder=given.encoder,
            mask=not given.no_mask,
        )  # fmt: skip
        for part, why in found.skipped.items():
            print(f"{part} is left out. {as_flags(why)}", file=sys.stderr)
        print(report := found.write(given.output))
        if given.csv is not None:
            dk.write_csv(found.dialogs, table := table or unused(report.with_suffix(".csv")))
            print(table)
    except dk.ReadError as error:
        remedy = f" Try:\n    {_suggestion(given.path, error.arguments)}" * bool(error.arguments)
        sys.exit(f"dialogkit: {as_flags(error.problem)}{remedy}")
    except (ValueError, LookupError, OSError, MemoryError, ImportError) as error:
        sys.exit(f"dialogkit: {as_flags(str(error))}")
    except KeyboardInterrupt:
        sys.exit("dialogkit: stopped. What was encoded is kept for the next run.")


if __name__ == "__main__":
    main()
