"""From a CSV of TwACS threads to the report, with an empty cache, beside MiniLM and BERTopic."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from labelled import bertopic
from timing import report

import dialogkit as dk
from dialogkit.dialogs import sample
from dialogkit.encoders import Encoder, minilm

corpus = dk.datasets.load("twacs")
seconds = {}
for part in corpus[::10], corpus:
    with TemporaryDirectory() as folder:
        part.to_frame()[["dialog_id", "role", "text"]].to_csv(Path(folder, "t.csv"), index=False)
        command, start = [sys.executable, "-m", "dialogkit", "report", "t.csv"], time.perf_counter()
        subprocess.run(
            command, cwd=folder, env=os.environ | {"DIALOGKIT_CACHE": folder}, check=True
        )
        seconds[len(part)] = time.perf_counter() - start
        size = Path(folder, "t-report.html").stat().st_size
        print(f"{len(part):,} dialogs: {seconds[len(part)]:.0f} s, a report of {size / 1e6:.1f} MB")
report("peak memory, GB", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6, at_most=2)
report("ten times the dialogs / a tenth", seconds[len(corpus)] / seconds[min(seconds)], at_most=12)

# MiniLM is timed on one text in twenty, and BERTopic on a tenth of the dialogs.
texts = list(dict.fromkeys(turn.text for dialog in corpus for turn in dialog))
rates = {}
for name, encode, some in (
    ("minilm", Encoder(minilm.minilm), texts[::20]),
    ("fast", dk.encoders.get("fast"), texts),
):
    encode(["warm up"])
    start = time.perf_counter()
    encode(some)
    rates[name] = len(some) / (time.perf_counter() - start)
    print(f"{name}: {rates[name]:,.0f} turns a second")
report("fast / MiniLM", rates["fast"] / rates["minilm"], at_least=40)
encoding = len(texts) / rates["minilm"]
report("MiniLM on every turn / the report", encoding / seconds[len(corpus)], at_least=5)
start = time.perf_counter()
bertopic(dk.Corpus(tenth := sample(corpus, len(corpus) / 10)), encoder=Encoder(minilm.minilm))
print(f"BERTopic on {len(tenth):,} dialogs: {time.perf_counter() - start:.0f} s")
