"""Run each notebook from a copy in an empty folder, and fail if one peaks above Binder's memory."""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

LIMIT = 1.8  # GB: Binder gives 2, and JupyterLab needs the rest
PEAK = f"import resource; resource.getrusage({resource.RUSAGE_SELF}).ru_maxrss * 1024 / 1e9"

over = []
for path in map(Path, sys.argv[1:]):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PEAK))
    began = time.monotonic()
    with TemporaryDirectory() as folder:
        NotebookClient(notebook, timeout=None).execute(cwd=folder)
    peak = float(notebook.cells[-1].outputs[-1].data["text/plain"])
    shown = (
        o.get("data", {}).get("text/plain", "")
        for c in notebook.cells
        for o in c.get("outputs", ())
    )
    corpora = [line.split()[1].rstrip(",") for line in shown if line.startswith("Corpus: ")]
    print(f"{path.name}: {time.monotonic() - began:.0f} s, {peak:.2f} GB", *corpora, flush=True)
    over += [path.name] * (peak >= LIMIT)
if over:
    sys.exit(f"Over {LIMIT} GB: {', '.join(over)}")
