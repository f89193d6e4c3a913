"""Install the package in a clean environment outside the checkout, and run the README's example.

python tools/try_install.py        from a wheel, built from the source distribution
python tools/try_install.py git    from the last commit, by a git URL
"""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[0]
CHECKS = """
import importlib.util, subprocess, sys
assert dk.__file__.startswith(sys.prefix), "the checkout was imported"
assert not any(map(importlib.util.find_spec, ["tensorflow", "torch", "matplotlib", "ipywidgets"]))
assert len(dk.datasets.load("practice")) >= 600 and len(dk.judgements.load_votes("practice"))
export = dk.read(dk.datasets.sample("helpdesk.csv"), scale=range(1, 6))[:60]
dk.write_report("report.html", dk.cluster(export, 3))
command = [f"{sys.prefix}/{'Scripts' if sys.platform == 'win32' else 'bin'}/dialogkit", "report"]
subprocess.run([*command, dk.datasets.sample("table.xlsx")], check=True)
assert dk.quality.Predictor().fit(export.rated()).predict(export).shape == (60, 1, 5)
print("Installed and working.")
"""

with TemporaryDirectory() as folder:
    source = f"git+{ROOT.as_uri()}"
    if sys.argv[1:] != ["git"]:
        subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
        source = str(next(Path(folder).glob("*.whl")))
    venv.create(Path(folder, "env"), with_pip=True)
    python = Path(folder, "env", "Scripts" if os.name == "nt" else "bin", "python")
    install = ["-m", "pip", "install", "--quiet", "--constraint", str(ROOT / "constraints.txt")]
    subprocess.run([python, "-I", *install, source], check=True, cwd=folder)
    subprocess.run([python, "-I", "-c", EXAMPLE + CHECKS], check=True, cwd=folder)
