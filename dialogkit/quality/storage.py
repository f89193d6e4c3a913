"""A saved model: NumPy's .npz (a zip of arrays) with a JSON header. Nothing in it is pickled."""

import json
import os
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from dialogkit.quality.model import Model

VERSION = 1  # raise it with any change of meaning, and keep reading the earlier ones
Arrays = dict[str, np.ndarray]


def write(
    path: str | os.PathLike[str], model: Model, header: dict[str, Any], arrays: Arrays
) -> None:
    """Write beside the target and then move, so that a failure leaves an earlier file whole."""
    header = header | {"format": VERSION, "model": type(model).__name__}
    header |= {"scores": model.scores, "scale": model.scale}
    text = json.dumps(header, default=lambda number: number.item())
    contents: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as folder:
        np.savez(Path(folder, "model.npz"), **contents)
        os.replace(Path(folder, "model.npz"), path)


def read(path: str | os.PathLike[str], kind: str) -> tuple[dict[str, Any], Arrays]:
    """The header and the arrays of a saved model of that kind."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        version, found = header["format"], header["model"]
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError) as error:
        raise ValueError(
            f"{path} is not a model saved by dialogkit, or is damaged ({error}). Save it again."
        ) from error
    if version > VERSION:
        raise ValueError(
            f"{path} has format {version}, from a later dialogkit. Upgrade to open it."
        )
    if found != kind:
        raise ValueError(f"{path} holds a {found}. Open it with quality.{found}.load.")
    return header, arrays
