"""Timing contestants fairly, and printing how they compare."""

import gc
import os
import random
import statistics
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from pathlib import Path

import psutil

ROUNDS = 21


def medians(work: Mapping[str, Callable[[], object]], rounds: int = ROUNDS) -> dict[str, float]:
    """Seconds for each, after a round to warm up.

    Each round is shuffled, because whoever follows the other engine finds its memory cold.
    """
    names = list(work)
    times: dict[str, list[float]] = {name: [] for name in names}
    chance = random.Random(1)
    for _ in range(rounds + 1):
        for name in chance.sample(names, len(names)):
            # Nobody pays for what the one before left to be cleared or written.
            for written in Path().glob("*.parquet"):
                written.unlink()
            gc.collect()
            os.sync()
            start = time.perf_counter()
            work[name]()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def in_new_process(work: Callable[[str], object], argument: str) -> tuple[float, float, object]:
    """Seconds, the most megabytes held apart from mapped files, and the result.

    The memory is sampled, because the system's own peak for a child starts at its parent's.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        child, most = psutil.Process(pool.submit(os.getpid).result()), 0
        job = pool.submit(_timed, work, argument)
        while not wait([job], 0.01).done:
            memory = child.memory_info()
            most = max(most, memory.rss - getattr(memory, "shared", 0))
        seconds, result = job.result()
    return seconds, most / 1e6, result


def _timed(work: Callable[[str], object], argument: str) -> tuple[float, object]:
    start = time.perf_counter()
    result = work(argument)
    return time.perf_counter() - start, result


def report(title: str, times: Mapping[str, float], ratio: float, target: float | None) -> None:
    figures = ", ".join(f"{name} {seconds * 1000:,.1f} ms" for name, seconds in times.items())
    verdict = f" (target {target}: {'met' if ratio <= target else 'MISSED'})" if target else ""
    print(f"{title}: {ratio:.2f} times{verdict}\n    {figures}", flush=True)
