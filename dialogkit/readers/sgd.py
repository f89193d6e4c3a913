"""Schema-Guided Dialogue (Rastogi et al., 2020): one file, one split's folder, or all splits."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dialogkit.dialogs import Corpus, Dialog, Turn
from dialogkit.readers.source import PathName, ReadError, entries, located, read_json, usual_role


def read_sgd(path: PathName, encoding: str | None = None) -> Corpus:
    """Ids repeat between SGD's splits, so those in dev/ and test/ become "dev/6_00123"."""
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
