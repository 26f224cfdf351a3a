import polars as pl
import pytest

from headrace.delta import writing
from headrace.delta.changes import changes
from headrace.delta.orders import Stamp, WriteOrder
from headrace.delta.rules import KEYED
from headrace.delta.snapshot import find


class Table:
    """A place for a table, keyed on "id" unless a write says otherwise."""

    def __init__(self, folder):
        self.path = folder / "table"
        self.location = str(self.path)
        self.locks = folder / "locks"
        self.stamp = Stamp("ada", "nightly")

    def write(self, mode, rows, stamp=None, **settings):
        keys = {"merge_keys": ("id",)} if mode in KEYED else {}
        order = WriteOrder(mode, **keys | settings)
        return writing.write(
            self.location, pl.DataFrame(rows), order, stamp or self.stamp, self.locks
        )

    @property
    def live(self):
        return find(self.location)

    def frame(self, version=None):
        snapshot = self.live if version is None else self.live.at_version(version)
        return snapshot.source().scan().collect()

    def rows(self, version=None):
        return sorted(self.frame(version).rows(), key=lambda row: [(v is None, v) for v in row])

    def feed(self, after, preimages=False):
        return changes(self.live, after, self.live.version, preimages).scan().collect()


@pytest.fixture
def table(tmp_path):
    return Table(tmp_path)


@pytest.fixture
def other(tmp_path):
    return Table(tmp_path / "other")
