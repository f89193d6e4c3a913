"""The research corpora with a fixed format of their own. ntcir.py has STC-3 and DCH-2."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogkit._support import PathName
from dialogkit.dialogs import Corpus, Dialog, Turn, check_votes
from dialogkit.readers.source import ReadError, entries, located, read_json, read_text
from dialogkit.readers.vocabulary import usual_role

USS_SCALE = (1, 2, 3, 4, 5)


def recognised(data: Any) -> str | None:
    """The format that a file's JSON is in, by the fields of its first dialog's first turn."""
    items = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    if not isinstance(first := next(iter(items), None), dict):
        return None
    turns = first.get("utterances" if isinstance(data, dict) else "turns")
    has = {
        *first,
        *(turns[0] if isinstance(turns, list) and isinstance([*turns, 0][0], dict) else ()),
    }
    marks = {
        "iard": {"dialogue_info"},
        "msdialog": {"actor_type", "utterance_pos"},
        "sgd": {"dialogue_id", "speaker", "utterance"},
        "stc3": {"id", "sender", "utterances"},
    }
    return next((name for name, needed in marks.items() if needed <= has), None)


def read_sgd(path: PathName, encoding: str | None = None) -> Corpus:
    """Returns the SGD dialogs at `path`: a file, a split's folder or all. `encoding` is `read`'s.

    Ids repeat between the splits, so those in dev/ and test/ become "dev/6_00123".
    """
    path = Path(path)
    files = sorted(path.rglob("dialogues_*.json")) if path.is_dir() else [path]
    if not files:
        raise ReadError(f"{path} holds no dialogues_*.json files. Pass SGD's folder or a file.")
    return Corpus((dialog for file in files for dialog in _dialogs(file, encoding)), path.stem)


def _dialogs(file: Path, encoding: str | None) -> Iterator[Dialog]:
    split = file.absolute().parent.name
    prefix = f"{split}/" if split in ("dev", "test") else ""
    for number, record in entries(read_json(file, encoding), list, file, "SGD"):
        with located(file, f"dialog {number}", "SGD"):
            turns = tuple(
                Turn(usual_role(turn["speaker"]), turn["utterance"], _acts(turn))
                for turn in record["turns"]
            )
            services = record.get("services", [])
            domain = "+".join(sorted({service.split("_")[0] for service in services}))
            meta = {"domain": domain, "services": " ".join(services)}
            yield Dialog(prefix + record["dialogue_id"], turns, meta=meta)


def _acts(turn: dict[str, Any]) -> tuple[str, ...]:
    return tuple(
        f"{action['act']}_{action['slot']}" if action.get("slot") else action["act"]
        for frame in turn.get("frames", [])
        for action in frame.get("actions", [])
    )


def read_iard(path: PathName, encoding: str | None = None) -> Corpus:
    """Returns the IARD file at `path`, with sub-intents as acts. `encoding` is `read`'s."""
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


def read_msdialog(path: PathName, encoding: str | None = None) -> Corpus:
    """Returns the MSDialog file at `path`, with any tags as acts. `encoding` is `read`'s."""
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


def read_uss(path: PathName, encoding: str | None = None) -> Corpus:
    """Returns the USS file at `path`, with dialogs numbered from "1". `encoding` is `read`'s.

    The one score, "overall", is the closing OVERALL line's.
    Votes on single turns go into each turn's `meta`, where no model reads them.
    """
    dialogs: list[Dialog] = []
    turns: list[Turn] = []
    for number, line in enumerate([*read_text(path, encoding).split("\n"), ""], 1):
        if not line.strip():
            if turns:
                raise ReadError(
                    f"{path}, line {number}: a dialog ends without its OVERALL line. If the file "
                    "was cut short, get it again."
                )
            continue
        with located(path, f"line {number}", "USS"):
            if "\t" not in line:
                raise TypeError(f"no tab in {line!r:.40}")
            role, text, act, cast = [*line.split("\t"), "", ""][:4]
            votes = tuple(int(vote) for vote in cast.split(",") if vote.strip())
            if text.strip() == "OVERALL":
                dialogs.append(Dialog(str(len(dialogs) + 1), tuple(turns), {"overall": votes}))
                check_votes(dialogs[-1], USS_SCALE)
                turns = []
            else:
                acts = (act.strip(),) if act.strip() else ()
                turns.append(Turn(usual_role(role), text, acts, {"votes": votes} if votes else {}))
    return Corpus(dialogs, Path(path).stem, USS_SCALE)
