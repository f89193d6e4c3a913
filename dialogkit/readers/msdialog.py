"""MSDialog (Qu et al., 2018): forum threads. Written from the format's description alone."""

from pathlib import Path

from dialogkit.dialogs import Corpus, Dialog, Turn
from dialogkit.readers.source import PathName, entries, located, read_json, usual_role


def read_msdialog(path: PathName, encoding: str | None = None) -> Corpus:
    """The Intent file's tags are the acts; the Complete file has none."""
    dialogs = []
    for key, record in entries(read_json(path, encoding), dict, path, "MSDialog"):
        with located(path, f"dialog {key!r}", "MSDialog"):
            turns = tuple(
                Turn(
                    usual_role(u["actor_type"]),
                    u["utterance"] or "",
                    tuple((u.get("tags") or "").split()),
                )
                for u in sorted(record["utterances"], key=lambda u: int(u["utterance_pos"]))
            )
            meta = {name: record[name] for name in ("title", "category") if name in record}
            dialogs.append(Dialog(key, turns, meta=meta))
    return Corpus(dialogs, Path(path).stem)
