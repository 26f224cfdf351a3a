"""Reading files: how time and memory grow with the rows, and what each format costs."""

import gzip
import os
import shutil
import time
from functools import partial
from pathlib import Path

import polars as pl

import headrace as hr
from benchmarks.data import tpch
from benchmarks.timing import in_new_process, medians, report


def row_wise(file: str) -> None:
    rows = hr.read_file(file).filter("o_orderdate >= '1995-01-01'")
    rows.compute([{"name": "net", "expr": "o_totalprice * 0.8"}]).write_file("out.csv")


def forget() -> None:
    shutil.rmtree(os.environ["HEADRACE_HOME"], ignore_errors=True)


def growth(orders: pl.DataFrame) -> None:
    orders.write_csv("1.csv")
    pl.concat([orders.lazy()] * 10).sink_csv("10.csv")
    forget()
    for title in ("first run", "later runs"):
        short, little, _ = in_new_process(row_wise, "1.csv")
        long, much, _ = in_new_process(row_wise, "10.csv")
        report(
            f"Ten times the rows, {title}", {"once": short, "ten times": long}, long / short, None
        )
        print(f"    memory: {little:.0f} MB and {much:.0f} MB")
    for name in ("1.csv", "10.csv", "out.csv"):
        Path(name).unlink()


def read(name: str, first_time: bool) -> None:
    if first_time:
        forget()
    hr.read_file(name).collect()


def formats(orders: pl.DataFrame) -> None:
    orders.write_csv("clean.csv")
    Path("utf-16.csv").write_text(orders.write_csv(), "utf-16")
    Path("untidy.csv").write_text(orders.write_csv().replace("Clerk#", 'Clerk 5"'), "utf-8")
    copies = ["a.csv.gz", "a.xlsx", "a.ndjson", "a.json"]
    for name in copies:
        hr.read_file("clean.csv").write_file(name)
    for name in ("clean.csv", "utf-16.csv", "untidy.csv", *copies):
        times = medians({"first": partial(read, name, True)}, 3)
        times |= medians({"later": partial(read, name, False)}, 3)
        report(f"{orders.height:,} rows of {name}", times, times["first"] / times["later"], None)


def refusal() -> None:
    Path("huge.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 25_000_000) * 200)
    start = time.perf_counter()
    [problem] = hr.read_file("huge.csv.gz").check()
    print(
        f"Refusing gzip that expands to 20 GB: {time.perf_counter() - start:.1f} s\n    {problem}"
    )


def main() -> None:
    orders = pl.read_parquet(tpch() / "orders.parquet")
    growth(orders)
    formats(orders.head(100_000))
    refusal()
