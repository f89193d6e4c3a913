"""IARD (Cai and Chen, 2020): film recommendations, with a label on every turn."""

from pathlib import Path

from dialogkit.dialogs import Corpus, Dialog, Turn
from dialogkit.readers.source import PathName, entries, located, read_json, usual_role


def read_iard(path: PathName, encoding: str | None = None) -> Corpus:
    """The sub-intents are the acts."""
    dialogs = []
    for key, record in entries(read_json(path, encoding), dict, path, "IARD"):
        with located(path, f"dialog {key!r}", "IARD"):
            said = sorted(record["dialogue_info"].values(), key=lambda u: int(u["utterance_pos"]))
            turns = tuple(
                Turn(usual_role(u["role"]), u["utterance_text"], u.get("sub-intent/action") or ())
                for u in said
            )
            accepted = bool(record.get("accepted_recommendation"))
            dialogs.append(Dialog(key, turns, meta={"accepted": accepted}))
    return Corpus(dialogs, Path(path).stem)
