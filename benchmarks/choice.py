"""The same flows on each engine, to show whether `auto` picks the faster one."""

from functools import partial

import headrace as hr
from benchmarks.jobs import JOBS, read, total
from benchmarks.timing import medians, report


def flows() -> dict[str, hr.Frame]:
    lines, orders = read("lineitem"), read("orders")
    count = {"aggregations": [{"func": "count"}]}
    bands = hr.from_dict({"low": range(0, 600_000, 10_000), "high": range(10_000, 610_000, 10_000)})
    in_band = "o_totalprice >= low and o_totalprice < high"
    keys = {"left_on": "o_orderkey", "right_on": "l_orderkey"}
    soon = "l_shipdate < o_orderdate + 30"
    rank = {"name": "rank", "func": "rank"}
    rolling = {"name": "mean", "func": "rolling_mean", "column": "o_totalprice", "size": 3}
    by_customer = {"partition_by": "o_custkey", "order_by": "o_orderdate"}
    few = orders.select("o_custkey", "o_orderdate", "o_totalprice")
    return {title: job().flow for title, job in JOBS.items()} | {
        "Inner join on a range": orders.join(bands, condition=in_band).group_by("low", **count),
        "Left join on a range": orders.join(bands, how="left", condition=in_band).group_by(
            "low", **count
        ),
        "Inner join with a condition": orders.join(lines, condition=soon, **keys).group_by(**count),
        "Anti join with a condition": orders.join(
            lines, how="anti", condition=soon, **keys
        ).group_by(**count),
        "As-of join": few.join(few, how="asof", on="o_orderdate", by="o_custkey", exact=False),
        "Rank": few.window([rank], **by_customer),
        "Rolling mean": few.window([rolling], **by_customer),
        "Median": lines.group_by("l_suppkey", aggregations=[total("median", "l_quantity")]),
        "Sort": orders.sort("o_totalprice"),
        "Unique": orders.unique("o_custkey"),
        "Hash": orders.compute([{"name": "hash", "expr": "md5(o_comment)"}]).select("hash"),
    }


def main() -> None:
    for title, frame in flows().items():
        engines = ("auto", "polars", "duckdb")
        times = medians({engine: partial(frame.collect, engine) for engine in engines}, rounds=3)
        report(f"{title}, auto", times, times["auto"] / min(times.values()), None)
