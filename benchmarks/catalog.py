"""Tables of the catalog, beside hand-written Polars and deltalake making the same key checks."""

import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from itertools import count, cycle
from pathlib import Path

import polars as pl
from deltalake import DeltaTable, write_deltalake

import headrace as hr
from benchmarks.data import tpch
from benchmarks.timing import medians, report

KEY = "o_orderkey"
MOMENT = pl.Datetime("us", "UTC")
# A write takes seconds.
WRITE_ROUNDS = 7
BEFORE, AFTER = "inputs/before.parquet", "inputs/after.parquet"


def write_inputs(orders: pl.DataFrame) -> None:
    """The orders twice, with one in a hundred changed. Writing them in turn always changes 1%."""
    Path("inputs").mkdir()
    changed = pl.int_range(pl.len()) % 100 == 0
    after = orders.with_columns(
        o_orderstatus=pl.when(changed).then(pl.lit("X")).otherwise("o_orderstatus")
    )
    for rows, path in ((orders, BEFORE), (after, AFTER)):
        rows.write_parquet(path)
        rows.filter(changed).write_parquet(only_changed(path))


def only_changed(path: str) -> str:
    return path.replace(".parquet", "_changed.parquet")


def ours(mode: str, table: str, path: str, **settings: object) -> None:
    hr.write_catalog_table(hr.read_file(path), table, write_mode=mode, merge_keys=[KEY], **settings)


def checked(path: str) -> pl.DataFrame:
    rows = pl.read_parquet(path)
    assert not rows[KEY].has_nulls()
    assert rows[KEY].n_unique() == len(rows)
    return rows


def upsert_by_hand(table: str, path: str) -> None:
    rows = checked(path)
    if not Path(table).exists():
        write_deltalake(table, rows)
        return
    differs = " OR ".join(f"(t.{n} IS DISTINCT FROM s.{n})" for n in rows.columns if n != KEY)
    merge = DeltaTable(table).merge(rows, f"t.{KEY} = s.{KEY}", "s", "t")
    merge.when_matched_update_all(differs).when_not_matched_insert_all().execute()


def scd2_by_hand(table: str, path: str) -> None:
    rows, now = checked(path), datetime.now(UTC)

    def opened(rows: pl.DataFrame) -> pl.DataFrame:
        start = now.isoformat()
        hashes = [sha256(f"{key}|{start}".encode()).hexdigest() for key in rows[KEY].to_list()]
        return rows.with_columns(
            sk=pl.Series(hashes, dtype=pl.String),
            valid_from=pl.lit(now, MOMENT),
            valid_to=pl.lit(None, MOMENT),
            is_current=True,
        )

    if not Path(table).exists():
        write_deltalake(table, opened(rows))
        return
    delta = DeltaTable(table)
    current = pl.scan_delta(delta).filter("is_current").select(*rows.columns, "is_current")
    differs = [pl.col(n).ne_missing(pl.col(f"{n}_right")) for n in rows.columns if n != KEY]
    fresh = (
        rows.lazy()
        .join(current, KEY, how="left")
        .filter(pl.any_horizontal(pl.col("is_current").is_null(), *differs))
        .select(*rows.columns, "is_current")
        .collect()
    )
    if fresh.is_empty():
        return
    closing = fresh.filter("is_current").select(closes=KEY, valid_from=pl.lit(now, MOMENT))
    source = pl.concat([opened(fresh.drop("is_current")), closing], how="diagonal")
    merge = delta.merge(source, f"t.{KEY} = s.closes AND t.is_current", "s", "t")
    merge.when_matched_update({"valid_to": "s.valid_from", "is_current": "false"})
    merge.when_not_matched_insert_all(except_cols=["closes"]).execute()


def compare(
    title: str, work: dict[str, Callable[[], object]], target: float, **rounds: int
) -> None:
    times = medians(work, **rounds)
    first, second = times.values()
    report(title, times, first / second, target)


def writes(
    title: str, mode: str, tables: Callable[[], str], paths: list[str], rounds: int = WRITE_ROUNDS
) -> None:
    """Each contestant goes through the paths in turn."""

    def contestant(write: Callable[[str, str], None]) -> Callable[[], None]:
        turns = cycle(paths)
        return lambda: write(tables(), next(turns))

    by_hand = scd2_by_hand if mode == "scd2" else upsert_by_hand
    work = {"Headrace": contestant(partial(ours, mode)), "by hand": contestant(by_hand)}
    compare(title, work, 1.1, rounds=rounds)


def merges() -> None:
    ours("upsert", "orders", BEFORE)
    upsert_by_hand("orders", BEFORE)
    # By hand, this takes a minute.
    writes("Upsert of every row", "upsert", lambda: "orders", [AFTER, BEFORE], rounds=1)
    changed = [only_changed(AFTER), only_changed(BEFORE)]
    writes("Upsert of the changed rows", "upsert", lambda: "orders", changed)
    numbers = count()
    writes("SCD2 first load", "scd2", lambda: f"first_{next(numbers)}", [BEFORE])
    for folder in Path().glob("first_*"):
        shutil.rmtree(folder)
    ours("scd2", "history", BEFORE)
    scd2_by_hand("history", BEFORE)
    writes("Unchanged SCD2", "scd2", lambda: "history", [BEFORE])
    writes("SCD2 update", "scd2", lambda: "history", [AFTER, BEFORE])
    assert hr.read_catalog_table("history").collect().height == DeltaTable("history").count()


def feeds() -> None:
    """The same changes, in the whole table and in a tenth of it."""
    pl.read_parquet(BEFORE).gather_every(10).write_parquet("inputs/tenth.parquet")
    for table, path in (("whole", BEFORE), ("tenth", "inputs/tenth.parquet")):
        ours("upsert", table, path, track_changes=True)
        ours("upsert", table, only_changed(AFTER))
    location = hr.catalog_table("whole").location

    def read(table: str) -> pl.DataFrame:
        return hr.read_catalog_table(table, changes_since=0, include_preimage=True).collect()

    def bare() -> pl.DataFrame:
        return pl.DataFrame(DeltaTable(location).load_cdf(1))

    whole, tenth = partial(read, "whole"), partial(read, "tenth")
    assert len(whole()) == len(tenth()) == len(bare())
    compare("Change feed", {"Headrace": whole, "load_cdf": bare}, 1.2)
    compare("Change feed of a table ten times the size", {"whole": whole, "tenth": tenth}, 1.2)


def virtual_table() -> None:
    def producer() -> hr.Frame:
        orders = hr.read_catalog_table("orders").filter("o_orderstatus != 'F'")
        return orders.compute([{"name": "year", "expr": "year(o_orderdate)"}])

    def consume(rows: hr.Frame) -> pl.DataFrame:
        urgent = rows.filter("o_orderpriority = '1-URGENT'")
        return urgent.select(["o_custkey", "year", "o_totalprice"]).collect()

    hr.write_catalog_table(producer(), "open_orders", write_mode="virtual")
    work = {
        "virtual": lambda: consume(hr.read_catalog_table("open_orders")),
        "inlined": lambda: consume(producer()),
    }
    compare("Virtual table", work, 1.1)


def main() -> None:
    write_inputs(pl.read_parquet(tpch() / "orders.parquet"))
    merges()
    feeds()
    virtual_table()
