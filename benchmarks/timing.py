"""Timing for the benchmarks: contenders take turns, so that they share the machine's moods."""

import time
from collections.abc import Callable


def best_times(jobs: dict[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Each job's shortest time in seconds."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            time.sleep(0.3)  # lets the last job's worker threads stop spinning
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def report(label: str, ratio: float, at_least: float = 0, at_most: float = float("inf")) -> None:
    """Print a figure beside its target."""
    target = f"at least {at_least:g}" if at_least else f"at most {at_most:g}"
    print(f"{label}: {ratio:.4g} ({target}: {'met' if at_least <= ratio <= at_most else 'MISSED'})")
