import ast
import importlib.util
from pathlib import Path

import pytest

from dialogkit.display import check

spec = importlib.util.spec_from_file_location(
    "tool", Path(__file__).parents[1] / "tools/exercises.py"
)
spec.loader.exec_module(tool := importlib.util.module_from_spec(spec))
NAMES = sorted(path.name for path in tool.NOTEBOOKS.glob("0[1-9]*.ipynb"))


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def run(source, names):
    """Run a cell, and return the value of its last line."""
    *body, last = ast.parse(source).body
    exec(compile(ast.Module(body, []), "cell", "exec"), names)
    return eval(ast.unparse(last), names)


@pytest.mark.parametrize("name", NAMES)
def test_the_notebook_ends_with_the_exercises_of_its_solutions(name):
    expected = [cell.source for cell in tool.derived(name)]
    cells = tool.load(tool.NOTEBOOKS / name).cells
    assert [cell.source for cell in cells[-len(expected) :]] == expected, "run: make outputs"
    assert sum(source.startswith("### ") for source in expected) >= 3
    assert not any("SOLUTION" in source for source in expected)


@pytest.mark.parametrize("name", NAMES)
def test_each_solution_passes_and_each_blank_does_not(name):
    first = {}
    exec(code(tool.load(tool.NOTEBOOKS / name))[0].source, first)
    cells = [
        c.source
        for c in code(tool.load(tool.NOTEBOOKS / "solutions" / name))
        if tool.is_exercise(c)
    ]
    assert len(cells) >= 4
    for answer, checker in zip(cells[::2], cells[1::2], strict=True):
        for source, solved in (answer, True), (tool.blanked(answer), False):
            exec(source, names := dict(first))
            verdict = run(checker, names)
            assert verdict.passed == solved and (solved or "Not solved yet" in verdict.message)


@pytest.mark.parametrize(
    ("verdict", "message"),
    [
        (check(4, 3, hint="Recount."), "4 is too high. Recount."),
        (check("3", 3), "'3' is not it."),
        (check([3, 3], 3), "[3, 3] is not it."),
        (check(int, [1], on=[("x",)]), "int('x') raised ValueError"),
    ],
)
def test_a_wrong_answer_is_explained(verdict, message):
    assert not verdict.passed and message in verdict.message
