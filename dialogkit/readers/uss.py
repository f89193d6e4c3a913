"""User Satisfaction Simulation (Sun et al., 2021): tab-separated role, text, act and votes."""

from pathlib import Path

from dialogkit.dialogs import Corpus, Dialog, Turn, check_votes
from dialogkit.readers.source import PathName, ReadError, lines, located, read_text, usual_role

SCALE = (1, 2, 3, 4, 5)


def read_uss(path: PathName, encoding: str | None = None) -> Corpus:
    """Dialogs are numbered from "1". The one score, "overall", is the closing OVERALL line's.

    Votes on single turns go into each turn's `meta`, where no model reads them.
    """
    dialogs: list[Dialog] = []
    turns: list[Turn] = []
    for number, line in enumerate([*lines(read_text(path, encoding)), ""], 1):
        if not line.strip():
            if turns:
                raise ReadError(
                    f"{path}, line {number}: a dialog ends without its OVERALL line. If the file "
                    "was cut short, get it again; if it is not USS, pass the right format=."
                )
            continue
        with located(path, f"line {number}", "USS"):
            if "\t" not in line:
                raise TypeError(f"no tab in {line!r:.40}")
            role, text, act, cast = [*line.split("\t"), "", ""][:4]
            votes = tuple(int(vote) for vote in cast.split(",") if vote.strip())
            if text.strip() == "OVERALL":
                dialogs.append(Dialog(str(len(dialogs) + 1), tuple(turns), {"overall": votes}))
                check_votes(dialogs[-1], SCALE)
                turns = []
            else:
                acts = (act.strip(),) if act.strip() else ()
                turns.append(Turn(usual_role(role), text, acts, {"votes": votes} if votes else {}))
    return Corpus(dialogs, Path(path).stem, SCALE)
