"""Does L_diff help? Baseline, Diff+ and only Diff, five seeds each, until early stopping."""

import sys

from scipy.stats import t

import dialogkit as dk
from dialogkit import quality

SEEDS = range(5)

for name in sys.argv[1:] or ("dbdc3", "practice"):
    found = quality.run_experiment(dk.datasets.load(name), seeds=SEEDS, patience=3)
    print(f"{name}: {len(found.test)} test dialogs", found.errors.round(4).to_string(), sep="\n")
    margins = found.by_seed.groupby("model").sem() * t.ppf(0.975, len(SEEDS) - 1)
    print("Half the 95% interval over seeds", margins.round(4).to_string(), sep="\n")
    print(found.significance.round(4).to_string())
