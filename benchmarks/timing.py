"""Timing contestants fairly, and printing how they compare."""

import gc
import statistics
import time
from collections.abc import Callable, Mapping

ROUNDS = 21


def medians(work: Mapping[str, Callable[[], object]], rounds: int = ROUNDS) -> dict[str, float]:
    """Seconds for each. One round warms up, and every round starts with another contestant."""
    names = list(work)
    times: dict[str, list[float]] = {name: [] for name in names}
    for round in range(rounds + 1):
        first = round % len(names)
        for name in names[first:] + names[:first]:
            gc.collect()
            start = time.perf_counter()
            work[name]()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def report(title: str, times: Mapping[str, float], ratio: float, target: float | None) -> None:
    figures = ", ".join(f"{name} {seconds * 1000:,.1f} ms" for name, seconds in times.items())
    verdict = f" (target {target}: {'met' if ratio <= target else 'MISSED'})" if target else ""
    print(f"{title}: {ratio:.2f} times{verdict}\n    {figures}", flush=True)
