import ast
import importlib
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dialogkit import datasets, prepare

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
LAB = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["lab"]


def conda(path):
    return yaml.safe_load((ROOT / path).read_text())["dependencies"]


def test_binder_lists_what_pyproject_does():
    python, pip, *packages, from_pip = conda("binder/environment.yml")
    packages += from_pip["pip"]
    assert re.fullmatch(r"python=3\.\d+", python) and [python, pip] == conda("environment.yml")[:2]
    wanted = {line.split(";")[0] for line in LAB}
    assert {re.sub("-(base|cpu)", "", x) for x in packages} == {
        x.replace("-cpu", "") for x in wanted
    }


def test_every_dependency_has_a_tested_version_in_its_range():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = (line.split(";")[0].split("==") for line in lines if not line.startswith("#"))
    tested = {canonicalize_name(name): version for name, version in pins}
    for needed in map(Requirement, LAB + PROJECT["optional-dependencies"]["dev"][1:]):
        assert tested[canonicalize_name(needed.name)] in needed.specifier


def test_the_import_is_light():
    code = "import sys, dialogkit; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = "tensorflow keras gensim matplotlib ipywidgets numba onnxruntime sklearn scipy pandas"
    assert not loaded.intersection(heavy.split())


def test_preparing_works_with_fetching_off_and_bakes_in_only_what_may_be_shared(cold, capsys):
    prepare.prepare(["sgd-events"])
    assert "sgd-events: left out" in capsys.readouterr().out
    assert all(re.search("MIT|CC BY-SA", datasets.card(name)) for name in prepare.SHAREABLE)


PARTS = "_support dialogs readers datasets encoders similarity judgements quality explore display"


def test_each_part_imports_only_the_public_names_of_those_above_it():
    rank = {part: number for number, part in enumerate(PARTS.split())}
    for path in (ROOT / "dialogkit").rglob("*.py"):
        part = path.relative_to(ROOT / "dialogkit").parts[0].removesuffix(".py")
        tree = ast.parse(path.read_text("utf-8"))
        for node in ast.walk(tree):
            if not (isinstance(node, ast.ImportFrom) and node.module.startswith("dialogkit")):
                continue
            names, (_, *inside) = {alias.name for alias in node.names}, node.module.split(".")
            for other in (set(inside[:1]) or names) & set(rank) - {part}:
                if other == "display" and node not in tree.body:
                    continue  # a result hands over to its picture
                assert rank[other] < rank.get(part, len(rank)), (path, other)
                public = getattr(importlib.import_module(node.module), "__all__", names)
                assert len(inside) < 2 and names <= set(public), (path, node.module)
                assert not any(name.startswith("_") for name in names), (path, names)
