"""From a changed setting to new rows over HTTP, and from `headrace ui` to its first page."""

import itertools
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.data import tpch
from benchmarks.server import Server, running
from benchmarks.timing import ROUNDS, medians, report

# Half of the 5.4 s that Flowfile takes.
START_SECONDS = 2.7
_thresholds = itertools.count(1000)


def flow(path: Path, threshold: int) -> dict:
    total = {"column": "net", "func": "sum", "alias": "net"}
    steps = [
        ("read_file", {"path": str(path)}),
        ("filter", {"expr": f"price > {threshold}"}),
        ("compute", {"columns": [{"name": "net", "expr": "price * 0.8"}]}),
        ("group_by", {"by": ["priority"], "aggregations": [total]}),
    ]
    ids = [type for type, _ in steps]
    return {
        "nodes": [
            {"id": type, "type": type, "inputs": ids[:at][-1:], "params": params}
            for at, (type, params) in enumerate(steps)
        ]
    }


def over_http(server: Server, path: Path, threshold: int | None = None) -> dict:
    document = flow(path, threshold or next(_thresholds))
    answer = server.http.post("/api/preview", json={"flow": document, "node": "group_by"}).json()
    assert answer["row_count"] == 5, answer
    assert threshold or not answer["cached"]
    return answer


def bare(path: Path) -> None:
    rows = pl.scan_parquet(path).filter(pl.col("price") > next(_thresholds))
    totals = rows.with_columns(net=pl.col("price") * 0.8).group_by("priority")
    totals.agg(pl.col("net").sum()).sort("priority").head(101).collect().to_dicts()


def milliseconds(title: str, taken: float, target: float, detail: str = "") -> None:
    verdict = "met" if taken <= target else "MISSED"
    print(f"{title}: {taken * 1000:,.1f} ms (target {target * 1000:,.0f}: {verdict}){detail}")


def median(work: Callable[[], object]) -> float:
    def timed() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(timed() for _ in range(ROUNDS))


def changed_setting(server: Server, small: Path, large: Path) -> None:
    def times(path: Path) -> dict[str, float]:
        return medians({"HTTP": partial(over_http, server, path), "bare": partial(bare, path)})

    taken = times(small)
    detail = f"\n    HTTP {taken['HTTP'] * 1000:.1f} ms, bare {taken['bare'] * 1000:.1f} ms"
    extra = taken["HTTP"] - taken["bare"]
    milliseconds("A changed setting on 1,000 rows, over the bare query", extra, 0.020, detail)
    taken = times(large)
    report("A changed setting on 1.5 million rows", taken, taken["HTTP"] / taken["bare"], 2)


def cached_step(server: Server, path: Path) -> None:
    over_http(server, path, 1)
    assert over_http(server, path, 1)["cached"]
    milliseconds("A cached step", median(partial(over_http, server, path, 1)), 0.020)


def during_a_run(server: Server, path: Path) -> None:
    numbers = {"rows": [{"a": a} for a in range(5000)]}
    nodes = [
        ("n", "manual_input", [], numbers),
        ("pairs", "join", ["n", "n"], {"how": "cross"}),
        ("triples", "join", ["pairs", "n"], {"how": "cross"}),
        ("none", "filter", ["triples"], {"expr": "sin(a * a_right * a_right_right) = 0.5"}),
        ("out", "write_file", ["none"], {"path": "none.csv"}),
    ]
    keys = ("id", "type", "inputs", "params")
    endless = {"nodes": [dict(zip(keys, node, strict=True)) for node in nodes]}
    flow_id = server.http.post("/api/flows", json={"document": endless}).json()["id"]
    times = {"idle": median(partial(over_http, server, path))}
    run = server.http.post("/api/runs", json={"flow_id": flow_id}).json()
    time.sleep(2)
    times["during a run"] = median(partial(over_http, server, path))
    assert server.http.post(f"/api/runs/{run['id']}/cancel").json()["status"] == "cancelled"
    report(f"Previews of {path.name} during a run", times, times["during a run"] / times["idle"], 3)


def start_up(home: Path) -> None:
    def first_page() -> float:
        start = time.perf_counter()
        with running(home) as server:
            server.http.get(server.link, follow_redirects=True).raise_for_status()
            return time.perf_counter() - start

    taken = statistics.median(first_page() for _ in range(7))
    milliseconds("Start to first page", taken, START_SECONDS)


def main() -> None:
    folder = Path("data").absolute()
    folder.mkdir()
    small, large = folder / "thousand.parquet", folder / "million.parquet"
    orders = pl.read_parquet(tpch() / "orders.parquet").rename({"o_orderpriority": "priority"})
    orders = orders.with_columns(price=pl.col("o_totalprice").cast(pl.Float64))
    orders.head(1000).write_parquet(small)
    orders.write_parquet(large)
    with running(folder / "home") as server:
        while {worker["lane"] for worker in server.http.get("/api/workers").json()}.isdisjoint(
            ["run"]
        ):
            time.sleep(0.2)
        changed_setting(server, small, large)
        cached_step(server, large)
        during_a_run(server, small)
        during_a_run(server, large)
    start_up(folder / "home")
