"""A public corpus's files: from `DIALOGKIT_DATA`, the cache, or their owner, always verified."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from dialogkit._support import cache_folder

_TIMEOUT = 20  # seconds of silence, after which a classroom gets on without the corpus


class CorpusUnavailable(OSError):
    """A corpus is not on this machine, and could not or may not be downloaded."""


def flag(name: str, default: bool) -> bool:
    """An environment variable that switches something on or off."""
    value = os.environ.get(name, "").strip().lower()
    return value not in ("0", "false", "no", "off") if value else default


def fetch(file: str, url: str, sha256: str, digest: Callable[[Path], str] | None = None) -> Path:
    """The path of `file`, such as "uss/MWOZ.txt". A download is moved into place once verified.

    `digest` gives a file's SHA-256, where that is not simply of its bytes.
    """
    digest = digest or _sha256
    if folder := os.environ.get("DIALOGKIT_DATA"):
        local = Path(folder).expanduser() / file
        if local.is_file():
            if digest(local) != sha256:
                raise ValueError(
                    f"{local} differs from its owner's file (wrong SHA-256 checksum). "
                    f"Replace it with {url}, or read it as it is with dk.read."
                )
            return local
    cached = cache_folder("corpora") / file
    if cached.is_file() and digest(cached) == sha256:
        return cached
    remedy = f"Save {url} as {file} in a folder that DIALOGKIT_DATA names"
    if not flag("DIALOGKIT_FETCH_CORPORA", default=True):
        raise CorpusUnavailable(
            f"{file} is not on this machine, and DIALOGKIT_FETCH_CORPORA=0 forbids downloads. "
            f'{remedy}, allow downloads, or load "practice".'
        )

    import pooch

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT)
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cached.parent) as waiting:
            arrived = Path(pooch.retrieve(url, None, cached.name, waiting, downloader=downloader))
            if digest(arrived) != sha256:
                raise ValueError("its SHA256 checksum is not that of the owner's file.")
            arrived.replace(cached)
    except (OSError, ValueError) as error:  # the transfer failed, or the checksum did
        raise CorpusUnavailable(
            f'Could not download {file}: {error} {remedy}, try again, or load "practice".'
        ) from error
    return cached


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
