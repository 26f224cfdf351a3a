"""What Headrace costs before any row is computed: starting, and checking a flow."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import headrace as hr
from benchmarks.timing import medians, report


def start_up() -> None:
    # An installed package has its bytecode cached.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    run = partial(subprocess.run, check=True, capture_output=True, env=environment)
    commands = {
        "import polars": [sys.executable, "-c", "import polars"],
        "import headrace": [sys.executable, "-c", "import headrace"],
        "headrace --help": [Path(sys.executable).with_name("headrace"), "--help"],
        "first use of headrace": [sys.executable, "-c", "from headrace import load_flow"],
    }
    times = medians({name: partial(run, command) for name, command in commands.items()})
    for name, target in zip(list(commands)[1:], (1.5, 1.5, None), strict=True):
        pair = {key: times[key] for key in (name, "import polars")}
        report(name, pair, times[name] / times["import polars"], target)


def checking() -> None:
    def check(nodes: int) -> None:
        assert hr.load_flow(f"{nodes}.yaml").check() == []

    for nodes in (100, 1000):
        frame = hr.from_dict({"key": ["a"], "n": [1]})
        for step in range(nodes // 3):
            frame = (
                frame.compute([{"name": "n", "expr": f"n + {step}"}]).filter("n > 0").sort("key")
            )
        frame.save_flow(f"{nodes}.yaml")
    times = medians({"100 nodes": partial(check, 100), "1,000 nodes": partial(check, 1000)}, 9)
    report("Opening and checking 1,000 nodes", times, times["1,000 nodes"] / times["100 nodes"], 12)


def main() -> None:
    start_up()
    checking()
