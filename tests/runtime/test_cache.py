import datetime as dt
import os
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

from headrace.errors import HeadraceError
from headrace.flow.document import FlowFile
from headrace.runtime import filling
from headrace.runtime.cache import StepCache
from headrace.runtime.preview import preview
from headrace.runtime.session import Session
from tests.drawing import document, node, numbers


@pytest.fixture
def cache(tmp_path):
    return StepCache(tmp_path / "steps", 2**30, 10**6)


def session(*nodes, top=None, **options):
    return Session(FlowFile.of(document(*nodes, **top or {}), Path.cwd()), **options)


def fingerprint(*nodes, now=None, **options):
    opened = session(*nodes, **options)
    if now:
        opened.planner.parameters = replace(opened.planner.parameters, now=now)
    opened.prepare()
    return opened.fingerprint(opened.planner.steps[nodes[-1]["id"]])


def test_names_and_places_change_no_fingerprint():
    moved = {"layout": {"other": [5, 5]}, "name": "Renamed"}
    assert fingerprint(numbers(3)) == fingerprint(numbers(3, "other"), top=moved)


def test_whatever_changes_rows_changes_the_fingerprint():
    def kept(expr, **options):
        return fingerprint(numbers(3), node("f", "filter", "n", expr=expr), **options)

    declared = {"parameters": [{"name": "p", "type": "int"}]}
    found = [
        *map(kept, ["a > 1", "a >= 1", "a > 1.5", "1 > a"]),
        kept("a > 1", engine="duckdb"),
        *(kept("a > ${p}", top=declared, params={"p": p}) for p in (7, 8)),
        *(kept("a > day(today())", now=dt.datetime(2026, 1, day)) for day in (11, 12)),
        *(fingerprint(numbers(3, sample=n), sample=True) for n in (None, 1, 2)),
    ]
    assert len(set(found)) == len(found)


@pytest.mark.parametrize("value", ["now()", "current_date", "random()", "uuid()"])
def test_sql_that_reads_the_clock_or_throws_dice_is_never_cached(value):
    def twice(value):
        nodes = numbers(1), node("q", "sql", "n", query=f"select {value} as v from input")
        return {fingerprint(*nodes), fingerprint(*nodes)}

    assert (len(twice(value)), len(twice("a"))) == (2, 1)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_file_rewritten_with_its_size_and_date_kept_is_read_again(cache, format):
    path = Path(f"a.{format}")
    for value in range(5):
        getattr(pl.DataFrame({"x": [value]}), f"write_{format}")(path)
        os.utime(path, (0, 0))
        nodes = node("in", "read_file", path=path.name), node("top", "limit", "in", n=1)
        assert preview(session(*nodes, cache=cache), "top").rows() == [{"x": value}]
        filling.fill(session(*nodes, cache=cache), cache, "top")


def test_a_file_that_comes_to_match_a_pattern_is_read(cache):
    for count in (1, 2):
        Path(f"{count}.csv").write_text("x\n1\n")
        opened = session(node("in", "read_file", path="*.csv"), cache=cache)
        assert len(preview(opened, "in").rows()) == count


def test_cached_steps_give_the_same_rows_in_the_same_order(cache, engine):
    count = 300_000
    pl.select(k=pl.int_range(count) * 7919 % count, n=pl.int_range(count)).with_columns(
        pl.lit(Decimal("1.50")).alias("^d.*$"),
        at=pl.lit(dt.datetime(2026, 1, 1)).dt.replace_time_zone("Europe/Rome"),
        none=None,
        pair=pl.concat_list("k", "n"),
    ).write_parquet("a.parquet")
    before = node("in", "read_file", path="a.parquet"), node("j", "join", "in", "in", on=["k"])
    filling.fill(session(*before, cache=cache, engine=engine), cache, "j")
    for last in (
        node("last", "union", "j", "j"),
        node("last", "unique", "j", subset=["^d.*$"], keep="last"),
        node("last", "sql", "j", query="select k, n from input limit 5"),
    ):
        cached = session(*before, last, cache=cache, engine=engine)
        assert preview(cached, "last").rows() == preview(session(*before, last), "last").rows()
        assert cached.used_cache


def test_a_failure_after_a_cached_step_names_its_node(cache):
    before = node("a", "manual_input", rows=[{"x": "one"}]), node("s", "sort", "a", by=["x"])
    filling.fill(session(*before, cache=cache), cache, "s")
    with pytest.raises(HeadraceError, match=r'node "typed".*one'):
        preview(
            session(*before, node("typed", "cast", "s", columns={"x": "int"}), cache=cache), "typed"
        )


def test_a_step_that_fails_is_not_tried_again_and_needs_no_note(cache):
    nodes = (
        node("a", "manual_input", rows=[{"x": "one"}]),
        node("c", "cast", "a", columns={"x": "int"}),
    )
    filling.fill(opened := session(*nodes, cache=cache), cache, "c")
    assert filling.uncached(opened, cache, "c") == filling.notes(opened, cache, "c") == []


def test_a_step_of_too_many_bytes_says_so(cache):
    cache = replace(cache, max_bytes=2**15)
    opened = session(numbers(2000), node("s", "sort", "n", by=["a"]), cache=cache)
    filling.fill(opened, cache, "s")
    assert "MB" in filling.notes(opened, cache, "s")[0]
    assert sum(file.stat().st_size for file in cache.folder.iterdir()) < 100


def test_a_step_whose_caching_was_stopped_says_so(cache):
    opened = session(numbers(2), node("s", "sort", "n", by=["a"]), cache=cache)
    opened.prepare()
    filling.give_up(cache, filling.uncached(opened, cache, "s"))
    assert filling.uncached(opened, cache, "s") == []
    assert "too much time or memory" in filling.notes(opened, cache, "s")[0]


def test_the_least_recently_used_is_evicted(cache):
    cache = replace(cache, max_bytes=250)
    for age, key in enumerate("ab"):
        cache.put_data(key, b"x" * 100)
        os.utime(cache.folder / key, (age, age))
    cache.data("a")
    cache.put_data("c", b"x" * 100)
    assert [key for key in "abc" if cache.data(key)] == ["a", "c"]


def test_a_cache_that_cannot_be_written_fails_no_preview(cache):
    cache.folder.write_text("in the way")
    assert preview(session(numbers(1), cache=cache), "n").rows() == [{"a": 0}]
