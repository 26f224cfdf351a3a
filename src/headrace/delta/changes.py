"""The change feed of a tracked table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from headrace.delta import storage
from headrace.delta.failures import explained
from headrace.delta.snapshot import Snapshot
from headrace.engines.frames import dtype_of
from headrace.errors import HeadraceError
from headrace.plan.protocols import Source
from headrace.plan.schema import Schema, distinct
from headrace.plan.types import INT, STRING, zoned

KIND, VERSION, MOMENT = "_change_type", "_commit_version", "_commit_timestamp"
FEED = Schema({KIND: STRING, VERSION: INT, MOMENT: zoned("UTC")})
# In their order within a commit.
KINDS = ("delete", "update_preimage", "update_postimage", "insert")


@dataclass(frozen=True)
class _Feed:
    schema: Schema
    version: object
    scan: Callable[[], pl.LazyFrame]
    parquet_file: Path | None = None


def changes(snapshot: Snapshot, after: int, until: int, preimages: bool) -> Source:
    """The changes of the versions above `after`, up to and including `until`."""
    if (floor := snapshot.tracked_since) is None:
        raise HeadraceError(
            "the table does not track its changes", "Write to it with track_changes first."
        )
    if after < floor:
        raise HeadraceError(
            f"the changes of version {floor} and before were not recorded",
            f"Tracking was turned on at version {floor}. Start there or later.",
        )
    until = min(until, snapshot.version)
    for version in range(until, after, -1):
        if (needed := files_of(snapshot.location, version)) is None or not storage.all_exist(
            needed
        ):
            raise HeadraceError(
                f"the changes of version {version} can no longer be read",
                f"They were removed, as a vacuum does. Start at version {version} or later.",
            )
    schema = _with_feed(snapshot)
    scan = partial(_read, snapshot, schema, after, until, preimages)
    return _Feed(schema, (snapshot.id, after, until, preimages, repr(schema)), scan)


def as_inserts(snapshot: Snapshot) -> Source:
    """The present rows, as if this version had inserted them all."""

    def scan() -> pl.LazyFrame:
        values = ("insert", snapshot.version, snapshot.updated_at)
        return snapshot.scan().with_columns(
            pl.lit(value, dtype_of(type)).alias(name)
            for value, (name, type) in zip(values, FEED.items(), strict=True)
        )

    snapshot.check_whole()
    return _Feed(_with_feed(snapshot), (snapshot.id, snapshot.version, "inserts"), scan)


def files_of(location: str, version: int) -> list[Path] | None:
    """The files from which a version's changes are read. None if the log has lost the version."""
    if (actions := storage.actions(location, version)) is None:
        return None
    recorded = [file for kind, file in actions if kind == "cdc"]
    whole = (file for kind, file in actions if kind in ("add", "remove") and file["dataChange"])
    return [storage.path_of(location, file["path"]) for file in recorded or whole]


def _with_feed(snapshot: Snapshot) -> Schema:
    distinct([*snapshot.schema, *FEED])
    return Schema(snapshot.schema | FEED)


def _read(
    snapshot: Snapshot, schema: Schema, after: int, until: int, preimages: bool
) -> pl.LazyFrame:
    if after >= until:
        return pl.LazyFrame(schema={name: dtype_of(type) for name, type in schema.items()})
    with explained("read the changes of", snapshot.location):
        found = pl.DataFrame(snapshot.table.load_cdf(after + 1, until))
    rows = pl.DataFrame({name: found[name] for name in schema}).lazy()
    if not preimages:
        rows = rows.filter(pl.col(KIND) != "update_preimage")
    place = pl.col(VERSION) * len(KINDS) + pl.col(KIND).cast(pl.Enum(KINDS)).to_physical()
    return rows.sort(place, maintain_order=True).with_columns(
        pl.col(VERSION).cast(pl.Int64), pl.col(MOMENT).cast(dtype_of(FEED[MOMENT]))
    )
