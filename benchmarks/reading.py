"""dk.read on a synthetic CSV of a million rows, beside pandas.read_csv alone."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from timing import best_times

import dialogkit as dk

n = np.arange(1_000_000)
table = pd.DataFrame(
    {
        "conversation_id": [f"c{i // 10}" for i in n],
        "timestamp": pd.Timestamp("2026-01-01") + pd.to_timedelta(n, "s"),
        "role": np.where(n % 2, "agent", "customer"),
        "text": [f"This is message {i}, of about the usual length for a helpdesk." for i in n],
        "csat": n // 10 % 5 + 1,
    }
)
layouts = {
    "id, role and text": table[["conversation_id", "role", "text"]],
    "shuffled, with times and ratings": table.sample(frac=1, random_state=0),
}
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "export.csv")
    for name, layout in layouts.items():
        layout.to_csv(path, index=False)
        jobs: dict[str, Callable[[], object]] = {
            "dk.read": lambda: dk.read(path),
            "pandas": lambda: pd.read_csv(path, dtype=str, na_filter=False),
        }
        seconds = best_times(jobs, rounds=2)
        ratio = seconds["dk.read"] / seconds["pandas"]
        print(f"{name}: {seconds['dk.read']:.1f} s, which is {ratio:.0f} times what pandas takes")
