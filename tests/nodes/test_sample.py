"""Samples and random splits."""

import hashlib
from collections import Counter
from itertools import combinations, pairwise

import polars as pl
import pytest

import headrace as hr
from headrace.flow.document import FlowFile
from headrace.plan.fingerprint import is_volatile
from headrace.plan.graph import walk
from headrace.runtime.session import Session
from tests.drawing import document, node, numbers
from tests.tables import rows

PORTS = ("main", "test", "validation")
ONE = hr.from_dict({"n": [1]})


def counting(count):
    pl.select(n=pl.int_range(count)).write_parquet(f"{count}.parquet")
    return hr.read_file(f"{count}.parquet")


def kept(frame, engine="polars"):
    return frame.collect(engine)["n"].to_list()


def shuffled(count, seed):
    """The order that a seed stands for, in Python's integers, which cannot overflow."""
    keys = hashlib.sha256(str(seed).encode()).digest()
    lots = range(1, count + 1)
    for at, multiplier in enumerate((0x7FEB352D, 0x21F0AAAD, 0x735A2D97, 0x2C1B3C6D)):
        key = int.from_bytes(keys[4 * at : 4 * at + 4])
        lots = [(lot ^ lot >> 16 ^ key) * multiplier % 2**32 for lot in lots]
    return sorted(range(count), key=lots.__getitem__)


def chi_squared(counts, cells):
    expected = sum(counts.values()) / cells
    return sum(count**2 / expected for count in counts.values()) - expected * cells


def test_a_seed_picks_these_rows_for_ever(engine):
    assert kept(counting(100).sample(5, seed=1), engine) == [40, 60, 64, 67, 83]


@pytest.mark.parametrize("seed", [0, -1, 2**80])
def test_a_number_a_percent_and_a_split_follow_the_seeds_one_order(seed, engine):
    frame, expected = counting(1000), sorted(shuffled(1000, seed)[:125])
    assert kept(frame.sample(125, seed=seed), engine) == expected
    assert kept(frame.sample(percent=12.5, seed=seed), engine) == expected
    assert kept(frame.random_split(12.5, seed=seed).port("test"), engine) == expected


def test_over_many_seeds_every_order_of_a_few_rows_is_as_likely():
    orders = Counter(tuple(shuffled(5, seed)) for seed in range(12_000))
    assert len(orders) == 120
    # With 119 degrees of freedom, chance is outside these bounds one time in a thousand.
    assert 74 < chi_squared(orders, 120) < 177


def test_a_sample_favours_no_part_of_a_table_and_no_rhythm():
    frame = counting(100_000).sample(10_000, seed=7)
    picked = kept(frame)
    assert chi_squared(Counter(n // 1000 for n in picked), 100) < 149
    assert chi_squared(Counter(n % 128 for n in picked), 128) < 182
    assert 900 < sum(b - a == 1 for a, b in pairwise(picked)) < 1100


def test_neighbouring_seeds_share_as_many_rows_as_chance_would():
    frame = counting(10_000)
    samples = [set(kept(frame.sample(percent=50, seed=seed))) for seed in range(6)]
    # The standard deviation is 25.
    assert all(2400 < len(a & b) < 2600 for a, b in combinations(samples, 2))


@pytest.mark.parametrize(
    ("count", "settings", "size"),
    [
        (10, {"n": 0}, 0),
        (10, {"n": 10**18}, 10),
        (10, {"percent": 25}, 3),
        (10, {"percent": 100}, 10),
        (500, {"percent": 0.7}, 4),
        (0, {"n": 3}, 0),
        (0, {"percent": 50}, 0),
    ],
)
def test_the_number_of_rows_is_exact(count, settings, size, engine):
    assert len(kept(counting(count).sample(**settings), engine)) == size
    assert kept(counting(count).sample(method="first", **settings), engine) == list(range(size))


def test_each_group_gives_its_share(engine):
    frame = hr.from_dict({"g": ["a", None, "a"] * 10})
    picked = rows(frame.sample(percent=20, partition_by="g"), engine)
    assert Counter(picked) == {("a",): 4, (None,): 2}
    first = rows(frame.sample(1, method="first", partition_by="g"), engine)
    assert first == [("a",), (None,)]
    tested = rows(frame.random_split(50, partition_by="g").port("test"), engine)
    assert Counter(tested) == {("a",): 10, (None,): 5}


def test_without_a_seed_runs_differ_but_one_run_agrees_with_itself(engine):
    sample = counting(1000).sample(20)
    twice = kept(sample.union(sample), engine)
    assert twice[:20] == twice[20:] != kept(sample, engine)


@pytest.mark.parametrize("seed", [None, 3])
def test_only_a_seeded_sample_is_cached(seed, tmp_path):
    flow = FlowFile.of(document(numbers(9), node("s", "sample", "n", n=2, seed=seed)), tmp_path)
    sessions = [Session(flow), Session(flow)]
    tables = [session.table("s")[0] for session in sessions]
    assert (sessions[0].key(tables[0]) == sessions[1].key(tables[1])) == (seed is not None)
    assert any(map(is_volatile, walk(tables))) == (seed is None)


@pytest.mark.parametrize(("count", "sizes"), [(101, [66, 20, 15]), (1, [1, 0, 0]), (0, [0, 0, 0])])
def test_a_split_has_every_row_once_and_in_order(count, sizes, engine):
    split = counting(count).random_split(validation_percent=15)
    parts = [kept(split.port(port), engine) for port in PORTS]
    assert list(map(len, parts)) == sizes
    assert sorted(n for part in parts for n in part) == list(range(count))
    assert all(part == sorted(part) for part in parts)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (ONE.sample(), "enter a number of rows or a percent"),
        (ONE.sample(1, percent=5), "not both"),
        (ONE.sample(1, method="first", seed=1), "need no seed"),
        (ONE.random_split(60, validation_percent=41), "more than 100"),
    ],
)
def test_unclear_settings_are_refused(frame, message):
    [problem] = frame.check()
    assert message in problem.message
