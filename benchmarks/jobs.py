"""Four jobs as flows, against the same jobs written by hand. Each ends in a Parquet file."""

import datetime as dt
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb
import polars as pl
from polars import col
from polars.testing import assert_frame_equal

import headrace as hr
from benchmarks.data import tpch
from benchmarks.timing import medians, report

DATA = tpch()
CSV = DATA / "orders.csv"


class Job(NamedTuple):
    flow: hr.Frame
    polars: Callable[[], pl.LazyFrame]
    sql: str


def read(table: str) -> hr.Frame:
    return hr.read_file(DATA / f"{table}.parquet")


def scan(table: str) -> pl.LazyFrame:
    return pl.scan_parquet(DATA / f"{table}.parquet")


def total(func: str, column: str) -> dict[str, str]:
    return {"func": func, "column": column, "alias": func}


def three_tables() -> Job:
    return Job(
        read("lineitem")
        .join(read("orders"), left_on="l_orderkey", right_on="o_orderkey")
        .filter("o_orderstatus = 'F'")
        .join(read("customer"), left_on="o_custkey", right_on="c_custkey")
        .compute([{"name": "net", "expr": "l_extendedprice * (1 - l_discount)"}])
        .group_by(
            ["c_nationkey", "c_mktsegment"],
            aggregations=[total("sum", "net"), total("n_unique", "l_orderkey")],
        ),
        lambda: (
            scan("lineitem")
            .join(
                scan("orders")
                .filter(col.o_orderstatus == "F")
                .join(scan("customer"), left_on="o_custkey", right_on="c_custkey"),
                left_on="l_orderkey",
                right_on="o_orderkey",
            )
            .group_by("c_nationkey", "c_mktsegment")
            .agg(
                sum=(col.l_extendedprice.cast(pl.Decimal(38, 4)) * (1 - col.l_discount)).sum(),
                n_unique=col.l_orderkey.n_unique(),
            )
        ),
        """select c_nationkey, c_mktsegment, sum(l_extendedprice * (1 - l_discount)) as sum,
        count(distinct l_orderkey) as n_unique from 'lineitem.parquet'
        join 'orders.parquet' on l_orderkey = o_orderkey
        join 'customer.parquet' on o_custkey = c_custkey where o_orderstatus = 'F' group by all""",
    )


def csv_to_parquet() -> Job:
    if not CSV.exists():
        scan("orders").sink_csv(CSV)
    return Job(
        hr.read_file(CSV).filter("o_orderdate >= '1995-01-01'"),
        lambda: pl.scan_csv(CSV, schema_overrides={"o_orderdate": pl.Date}).filter(
            col.o_orderdate >= dt.date(1995, 1, 1)
        ),
        "from 'orders.csv' where o_orderdate >= '1995-01-01'",
    )


def window() -> Job:
    columns = ["o_orderkey", "o_custkey", "o_orderdate", "o_totalprice"]
    order = ["o_orderdate", "o_orderkey"]
    running = {"name": "running", "func": "cum_sum", "column": "o_totalprice"}
    return Job(
        read("orders").select(columns).window([running], partition_by="o_custkey", order_by=order),
        lambda: (
            scan("orders")
            .select(columns)
            .with_columns(running=col.o_totalprice.cum_sum().over("o_custkey", order_by=order))
        ),
        f"""select {", ".join(columns)}, sum(o_totalprice) over (partition by o_custkey
        order by {", ".join(order)} rows unbounded preceding) as running from 'orders.parquet'""",
    )


def many_groups() -> Job:
    totals = [total("sum", "l_extendedprice"), total("max", "l_shipdate"), {"func": "count"}]
    return Job(
        read("lineitem").group_by("l_orderkey", aggregations=totals),
        lambda: (
            scan("lineitem")
            .group_by("l_orderkey")
            .agg(sum=col.l_extendedprice.sum(), max=col.l_shipdate.max(), count=pl.len())
        ),
        """select l_orderkey, sum(l_extendedprice) as sum, max(l_shipdate) as max,
        count(*) as count from 'lineitem.parquet' group by all""",
    )


JOBS = {
    "Three-table join with a distinct count": three_tables,
    "CSV to Parquet with a filter": csv_to_parquet,
    "Running total per customer": window,
    "Group by with 1.5 million groups": many_groups,
}


def saved(frame: hr.Frame, name: str) -> Callable[[], object]:
    """Planning and running the frame's flow file. Like the peers' code, it is parsed already."""
    frame.save_flow(f"{name}.yaml")
    return hr.load_flow(f"{name}.yaml").run


def in_polars(job: Job, engine: str) -> None:
    job.polars().sink_parquet("polars.parquet", engine=engine)


def in_duckdb(job: Job) -> None:
    with duckdb.connect(config={"file_search_path": str(DATA)}) as database:
        database.execute(f"copy ({job.sql}) to '{Path('duckdb.parquet').absolute()}'")


def unseen(run: Callable[[], object]) -> None:
    shutil.rmtree(os.environ["HEADRACE_HOME"], ignore_errors=True)
    run()


def compare(title: str, job: Job) -> None:
    run = saved(job.flow.write_file("headrace.parquet"), "job")
    by_hand = {
        "Polars": partial(in_polars, job, "streaming"),
        "Polars in memory": partial(in_polars, job, "in-memory"),
        "DuckDB": partial(in_duckdb, job),
    }
    first_time = {"Headrace, file not seen before": partial(unseen, run)} if "CSV" in title else {}
    for work in (run, *by_hand.values()):
        work()
    ours = pl.read_parquet("headrace.parquet")
    for peer in ("polars", "duckdb"):
        theirs = pl.read_parquet(f"{peer}.parquet").cast(dict(ours.schema))
        assert_frame_equal(ours, theirs, check_row_order=False)
    times = medians({"Headrace": run} | first_time | by_hand)
    report(title, times, times["Headrace"] / min(times[name] for name in by_hand), 1.1)


def three_outputs() -> None:
    one = three_tables().flow.write_file("1.parquet")
    three = one.filter("c_nationkey < 9").write_file("2.csv").sort("sum").write_file("3.parquet")
    times = medians({"one": saved(one, "one"), "three": saved(three, "three")})
    report("Three outputs of one join", times, times["three"] / times["one"], 1.3)


def main() -> None:
    for title, job in JOBS.items():
        compare(title, job())
    three_outputs()
