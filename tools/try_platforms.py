"""Ask pip, in a dry run, whether the lab extra has wheels for other machines and Pythons.

pip reads markers as its own machine would, so this project's are applied here first.
"""

import re
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement
from packaging.tags import mac_platforms

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
WANTED = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["lab"]
PINS = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
LINUX = ["manylinux2014_x86_64", *(f"manylinux_2_{n}_x86_64" for n in range(5, 32))]
MACHINES = {
    "Windows": ("win32", "AMD64", ["win_amd64"]),
    "macOS 14, Apple": ("darwin", "arm64", list(mac_platforms((14, 0), "arm64"))),
    "macOS 13, Apple": ("darwin", "arm64", list(mac_platforms((13, 0), "arm64"))),
    "macOS 13, Intel": ("darwin", "x86_64", list(mac_platforms((13, 0), "x86_64"))),
    "Linux": ("linux", "x86_64", LINUX),
}


def applying(lines: Iterable[str], machine: dict[str, str]) -> list[str]:
    """The requirements whose markers hold there, without those markers."""
    marked = ((line, Requirement(line).marker) for line in lines)
    return [line.split(";")[0] for line, marker in marked if not marker or marker.evaluate(machine)]


for name, (system, processor, tags) in MACHINES.items():
    for python in sys.argv[1:] or ("3.11", "3.12", "3.13", "3.14"):
        machine = {"sys_platform": system, "platform_machine": processor, "python_version": python}
        machine["python_full_version"] = f"{python}.0"
        with TemporaryDirectory() as folder:
            (pins := Path(folder, "pins.txt")).write_text("\n".join(applying(PINS, machine)))
            command = [sys.executable, "-m", "pip", "install", "--dry-run", "--only-binary=:all:"]
            command += ["--target", folder, "--python-version", python, "--constraint", str(pins)]
            command += [*(f"--platform={tag}" for tag in tags), *applying(WANTED, machine)]
            run = subprocess.run(command, capture_output=True, text=True)
        problem = "; ".join(re.findall(r"ERROR: (?:No matching|Cannot install).*", run.stderr))
        print(f"{name}, Python {python}: {problem or 'failed' if run.returncode else 'installs'}")
