"""Copy the exercises, without their answers, from notebooks/solutions/ into the notebooks.

A solutions notebook is the one source. Its cells tagged "exercise" are copied, with the lines
between BEGIN SOLUTION and END SOLUTION, or the value before SOLUTION, replaced by "...".
"""

import re
import sys
from pathlib import Path
from typing import Any

import nbformat

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


def load(path: Path) -> Any:
    """A notebook."""
    return nbformat.read(path, as_version=4)


def is_exercise(cell: Any) -> bool:
    """Whether the cell is a question, an answer or a check."""
    return "exercise" in cell.metadata.get("tags", ())


def blanked(source: str) -> str:
    """A cell's source as the student gets it."""
    blank = r"\1# Your code here.\n\1..."
    source = re.sub(r"( *)# BEGIN SOLUTION.*?# END SOLUTION", blank, source, flags=re.DOTALL)
    return re.sub(r"= .*  # SOLUTION", "= ...", source)


def derived(name: str) -> list[Any]:
    """The cells that end the notebook of that name."""
    heading = (
        "## Exercises\n\nReplace each `...`, then run the check below it. Only this notebook's "
        f"first code cell needs to have run. [Worked solutions](solutions/{name})."
    )
    found = [("markdown", heading)]
    for cell in filter(is_exercise, load(NOTEBOOKS / "solutions" / name).cells):
        found.append((cell.cell_type, blanked(cell.source)))
        if re.match(r"### \d+\. Open", cell.source):
            found.append(("code", "# Your experiment here."))
    make = {"markdown": nbformat.v4.new_markdown_cell, "code": nbformat.v4.new_code_cell}
    return [
        make[kind](source, id=f"exercise-{number}", metadata={"tags": ["exercise"]})
        for number, (kind, source) in enumerate(found)
    ]


if __name__ == "__main__":
    for name in sys.argv[1:] or [path.name for path in NOTEBOOKS.glob("solutions/*.ipynb")]:
        notebook = load(NOTEBOOKS / name)
        notebook.cells = [cell for cell in notebook.cells if not is_exercise(cell)] + derived(name)
        nbformat.write(notebook, NOTEBOOKS / name)
